import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { onHost } from '../../sandbox/paths';
import type { Report, ReportedTest } from './report';

const STATUSES: Record<string, ReportedTest['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

const Artifact = z.object({ executable: z.string(), target: z.object({ src_path: z.string() }) });

/** Where Cargo ran: a checkout, its files, and a folder in it. */
interface Place {
  dir: string;
  folder: string;
  files: string[];
}

/** Reads the output of `cargo test`, which has no other format on stable Rust. */
export function readCargoTest(text: string, place: Place): Report {
  const [build = '', ...binaries] = stripVTControlCharacters(text).split(/^(?= +(?:Running .*\(.*\)|Doc-tests \S+)$)/m);
  const roots = new Map<string, string>();
  for (const [line] of build.matchAll(/^\{"reason":"compiler-artifact".*\}$/gm)) {
    const { data } = Artifact.safeParse(JSON.parse(line));
    if (data)
      roots.set(posix.basename(data.executable), posix.relative(place.dir, onHost(place.dir, data.target.src_path)));
  }
  const reports = binaries.map((output) => readBinary(output, roots, place));
  return { tests: reports.flatMap(({ tests }) => tests), complete: reports.every(({ complete }) => complete) };
}

function readBinary(output: string, roots: Map<string, string>, place: Place): Report {
  const [, root, binary = ''] = /^ +Running (?:unittests )?(.*) \(.*\/(.+)\)/.exec(output) ?? [];
  const rootFile = root && (roots.get(binary) ?? nearestFile(root, place));
  const group = `${binary.replace(/-\w+$/, '')} ${root}`;
  const [results = '', ...failures] = output.split(/^---- (?=.* stdout ----$)/m);
  const messages = new Map(
    failures.map((failure) => failure.split(/ stdout ----\n|\n+failures:\n/, 2) as [string, string]),
  );
  // What a test prints past the harness lands between its name and its result.
  const lines = results.matchAll(/^test (?!result: )(.+?) \.\.\. [^]*?(ok|FAILED|ignored)(?:, .*)?$/gm);
  const tests = [...lines].map(([, name = '', result]): ReportedTest => {
    const message = messages.get(name.replace(/ - should panic$/, ''));
    const outcome = { status: STATUSES[result!]!, message };
    if (root) return { ...outcome, file: rootFile && fileOf(name, rootFile, place.files), group, titles: [name] };
    const [, file, item] = /^(.*?) - (.*?) ?\(line \d+\)/.exec(name) ?? [];
    const mode = / - compile.*$/.exec(name)?.[0] ?? '';
    return {
      ...outcome,
      file: file && (nearestFile(file, place) ?? file),
      titles: [`${item || 'crate'} (example)${mode}`],
    };
  });
  const started = /^running \d+ tests?$/m.test(output);
  return { tests, complete: !started || /^test result: /m.test(output) };
}

/** Cargo names some files relative to the workspace, which may lie above the folder in which it ran. */
function nearestFile(file: string, { folder, ...place }: Place): string | undefined {
  const path = posix.join(folder, file);
  if (place.files.includes(path)) return path;
  return /^\.*$/.test(folder) ? undefined : nearestFile(file, { ...place, folder: posix.dirname(folder) });
}

/** Cargo names a test by its module path. */
function fileOf(test: string, rootFile: string, files: string[]): string {
  const modules = test.split('::').slice(0, -1);
  const moduleFiles = modules.flatMap((_, depth) => {
    const path = posix.join(posix.dirname(rootFile), ...modules.slice(0, modules.length - depth));
    return [`${path}.rs`, `${path}/mod.rs`];
  });
  return moduleFiles.find((file) => files.includes(file)) ?? rootFile;
}
