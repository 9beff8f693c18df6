import { stripVTControlCharacters } from 'node:util';
import type { Report, ReportedTest } from './report';

const STATUSES: Record<string, ReportedTest['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

/** Reads the output of `cargo test`, which has no other format on stable Rust. */
export function readCargoTest(text: string, files: string[]): Report {
  const [, ...binaries] = stripVTControlCharacters(text).split(/^(?= +(?:Running .*\(.*\)|Doc-tests \S+)$)/m);
  const reports = binaries.map((output) => readBinary(output, files));
  return { tests: reports.flatMap(({ tests }) => tests), complete: reports.every(({ complete }) => complete) };
}

function readBinary(output: string, files: string[]): Report {
  const [, root, binary] = /^ +Running (?:unittests )?(.*) \(.*\/(.+)-\w+\)/.exec(output) ?? [];
  const [results = '', ...failures] = output.split(/^---- (?=.* stdout ----$)/m);
  const messages = new Map(
    failures.map((failure) => failure.split(/ stdout ----\n|\n+failures:\n/, 2) as [string, string]),
  );
  // What a test prints past the harness lands between its name and its result.
  const lines = results.matchAll(/^test (?!result: )(.+?) \.\.\. [^]*?(ok|FAILED|ignored)(?:, .*)?$/gm);
  const tests = [...lines].map(([, name = '', result]): ReportedTest => {
    const message = messages.get(name.replace(/ - should panic$/, ''));
    const outcome = { status: STATUSES[result!]!, message };
    if (root) return { ...outcome, ...placeOf(name, root, binary!, files), titles: [name] };
    const [, file, item] = /^(.*?) - (.*?) ?\(line \d+\)/.exec(name) ?? [];
    const mode = / - compile.*$/.exec(name)?.[0] ?? '';
    return { ...outcome, file, titles: [`${item || 'crate'} (example)${mode}`] };
  });
  const started = /^running \d+ tests?$/m.test(output);
  return { tests, complete: !started || /^test result: /m.test(output) };
}

/** Cargo names a target's root file relative to its crate, and a test by its module path. */
function placeOf(test: string, root: string, binary: string, files: string[]): { file?: string; group: string } {
  const roots = files.filter((file) => `/${file}`.endsWith(`/${root}`));
  const ofCrate = roots.find((file) => `/${file}`.replaceAll('-', '_').includes(`/${binary}/`));
  const rootFile = ofCrate ?? (roots.length === 1 ? roots[0] : roots.find((file) => file === root));
  const folder = rootFile?.replace(/[^/]+$/, '');
  const modules = test.split('::').slice(0, -1);
  const moduleFiles = modules.flatMap((_, depth) => {
    const path = `${folder}${modules.slice(0, modules.length - depth).join('/')}`;
    return [`${path}.rs`, `${path}/mod.rs`];
  });
  return { file: moduleFiles.find((file) => files.includes(file)) ?? rootFile, group: `${binary} ${root}` };
}
