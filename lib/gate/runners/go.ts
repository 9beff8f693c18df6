import { posix } from 'node:path';
import { z } from 'zod';
import type { Report, ReportedTest } from './report';

const GoEvent = z.object({
  Action: z.string(),
  Package: z.string().default(''),
  Test: z.string().default(''),
  Output: z.string().default(''),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
});
type GoEvent = z.infer<typeof GoEvent>;

const STATUSES: Record<string, ReportedTest['status']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };

/** Reads the output of `go test -json`. */
export function readGoTest(text: string, fileOfTest: (pack: string, test: string) => string | undefined): Report {
  const tests: ReportedTest[] = [];
  const running = new Map<string, ReportedTest>();
  const output = new Map<string, string>();
  const failedPackages = new Set<string>();
  let log = '';

  for (const event of text.split('\n').map(parseLine)) {
    const key = event.ImportPath ?? `${event.Package} ${event.Test}`;
    const status = STATUSES[event.Action];
    if (!/^\s*(=== |--- PASS)/.test(event.Output)) {
      log += event.Output;
      output.set(key, (output.get(key) ?? '') + event.Output);
    }
    if (event.Action === 'run' && !event.Test.startsWith('Benchmark')) {
      const titles = event.Test.split('/');
      // A test that starts and never ends took the process down with it.
      const test: ReportedTest = { group: event.Package, titles, status: 'failed' };
      tests.push({ ...test, file: fileOfTest(event.Package, titles[0]!) });
      running.set(key, tests.at(-1)!);
    } else if (status && running.has(key)) {
      Object.assign(running.get(key)!, { status, message: output.get(key) });
      running.delete(key);
      if (status === 'failed') failedPackages.add(event.Package);
    } else if (status === 'failed' && !event.Test && !failedPackages.has(event.Package)) {
      const message = output.get(event.FailedBuild ?? key);
      tests.push({ group: event.Package, titles: [], status, message, container: true });
    }
  }
  for (const [key, test] of running) test.message = `The test did not end.\n${output.get(key) ?? ''}`;
  return { tests, complete: true, log };
}

/** The compiler and the go command also write plain text. */
function parseLine(line: string): GoEvent {
  const isEvent = line.startsWith('{"') && line.endsWith('}');
  return GoEvent.parse(isEvent ? JSON.parse(line) : { Action: 'output', Output: `${line}\n` });
}

/** Go names no files, so a test's file is the one in its package that declares it. `sources` also holds each go.mod. */
export function goTestFinder(sources: Map<string, string>): (pack: string, test: string) => string | undefined {
  const packageIn = (folder: string): string => {
    const module = /^module\s+"?([^\s"]+)/m.exec(sources.get(posix.join(folder, 'go.mod')) ?? '')?.[1];
    return module ?? (folder === '.' ? '' : `${packageIn(posix.dirname(folder))}/${posix.basename(folder)}`);
  };
  const declared = new Map<string, { pack: string; file: string }[]>();
  for (const [file, source] of sources) {
    const pack = packageIn(posix.dirname(file));
    for (const [, name] of source.matchAll(/^func ((?:Test|Example|Fuzz)[^\s(]*)\(/gm)) {
      declared.set(name!, [...(declared.get(name!) ?? []), { pack, file }]);
    }
  }
  return (pack, test) => {
    const candidates = declared.get(test) ?? [];
    return (candidates.find((each) => each.pack === pack) ?? candidates[0])?.file;
  };
}
