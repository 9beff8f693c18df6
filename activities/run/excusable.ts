// What a person needs to decide on an excuse: why each test is objected to, and the lines that changed it.
import type { GateObservation, Protection, TestObjection } from '../../domain/gate/gate';
import { NAME_SEPARATOR } from '../../domain/gate/tests';
import { describeObjection } from '../../domain/gate/verdict';
import type { Red } from '../../domain/run/journal';
import { clip } from '../../domain/text/text';
import type { Judged } from '../../lib/gate/judge';
import type { WorkArea } from '../../lib/workspace/types';

const MAX_DIFF_LENGTH = 60_000;
const MAX_MESSAGES = 50;
const MESSAGE_LENGTH = 600;

export async function describeExcusable(
  area: WorkArea,
  { observation, verdict, protections }: Judged,
): Promise<NonNullable<Red['excusable']>> {
  const known = protections.flatMap(({ tests }) => tests);
  const knownIds = new Set(known.map(({ id }) => id));
  const newTitles = observation.tests
    .filter(({ id }) => !knownIds.has(id))
    .map(({ name }) => name.split(NAME_SEPARATOR).at(-1)!);

  const diffs: string[] = [];
  for (const [since, files] of filesToShow(verdict.excusable, observation, protections)) {
    diffs.push(withoutNewTests(await area.repository.diff(since, verdict.commit, [...files]), newTitles));
  }
  const whole = area.redact(diffs.join(''));
  return {
    tests: verdict.excusable.map((objection, at) => ({
      ...objection.test,
      message: at < MAX_MESSAGES && objection.test.message ? clip(objection.test.message, MESSAGE_LENGTH) : undefined,
      why: describeObjection(objection),
    })),
    diff: whole.slice(0, MAX_DIFF_LENGTH) + (whole.length > MAX_DIFF_LENGTH ? '\n[The rest is in septet diff.]' : ''),
  };
}

/** By the commit of the latest version that objects: the tests' own files, and the helpers and settings that changed. */
function filesToShow(
  objections: TestObjection[],
  { earlier = [], tests }: GateObservation,
  protections: Protection[],
): Map<string, Set<string>> {
  const testFiles = new Set([...protections.flatMap((each) => each.tests), ...tests].map(({ file }) => file));
  const versions = protections.map(({ commit, tests: held, released }) => {
    const run = earlier.find((each) => each.commit === commit);
    return {
      commit,
      holds: new Set(held.map(({ id }) => id)),
      fails: new Set(run?.notPassing.map(({ id }) => id)),
      released: new Set(released),
      shared: run?.files.filter((file) => !testFiles.has(file)) ?? [],
    };
  });
  const fileNow = new Map(tests.map(({ name, file }) => [name, file]));
  const shown = new Map<string, Set<string>>();
  for (const { test, why } of objections.filter((each) => each.why !== 'already-failing')) {
    const { commit, shared } =
      versions.findLast(
        ({ holds, fails, released }) =>
          !released.has(test.id) && (why === 'earlier-version-fails' ? fails : holds).has(test.id),
      ) ?? versions[0]!;
    const files = shown.get(commit) ?? new Set(shared);
    for (const file of [test.file, fileNow.get(test.name)]) if (file !== undefined) files.add(file);
    shown.set(commit, files);
  }
  return new Map([...shown].filter(([, files]) => files.size > 0));
}

/** Folds each run of added lines that replaces nothing and names a new test. The reader is told that it is there. */
export function withoutNewTests(diff: string, titles: string[]): string {
  const known = new Set(titles);
  const namesOne = (lines: string): boolean =>
    lines.split('\n').some((line) => namesIn(line).some((name) => known.has(name)));
  return diff.replace(/(?<=^ [^\n]*\n)(?:\+[^\n]*\n){4,}/gm, (lines) =>
    namesOne(lines) ? `+[${lines.split('\n').length - 1} added lines, with new tests: see septet diff]\n` : lines,
  );
}

/** What could be a test's title: text between quotes, which may hold a few quotes itself, or a function's name. */
function namesIn(line: string): string[] {
  const quoted = ["'", '"'].flatMap((quote) => {
    const pieces = line.split(quote).slice(1, -1);
    return pieces.flatMap((_, at) => [1, 2, 3].map((length) => pieces.slice(at, at + length).join(quote)));
  });
  return [...quoted, ...(line.match(/(?<= )[^\s(]+(?=\()/g) ?? [])];
}
