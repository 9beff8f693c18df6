// Tests that fail in one fresh checkout and pass in the next.
import type { GateObservation, Protection, TestResult } from '../../domain/gate/gate';
import { followTests, NAME_SEPARATOR } from '../../domain/gate/tests';
import type { Repository } from '../workspace/types';

const IMPORT = /\b(import|require)\b|^\s*use /;

/** What a change is measured against. */
interface Base {
  repository: Repository;
  protection: Protection;
}

/**
 * Runs once more if a test failed. Each attempt has its own checkout, since one could pass on what another left.
 * A flaky test counts as passed, unless it was added or altered since `base`.
 */
export async function withSecondTry(
  first: GateObservation,
  tryAgain: () => Promise<GateObservation>,
  base?: Base,
): Promise<GateObservation> {
  if (!isSound(first) || !first.tests.some(hasFailed)) return first;
  const second = await tryAgain();
  if (!isSound(second)) return first;
  const combined = combine(first, second);
  if (!base || combined.flaky.length === 0) return combined;
  const ofChange = await flakyByChange(base, combined);
  const failures = [...first.tests, ...second.tests].filter((test) => hasFailed(test) && ofChange.has(test.id));
  return { ...combined, tests: [...combined.tests.filter((test) => !ofChange.has(test.id)), ...failures] };
}

function isSound({ failure, reportFault, perTest }: GateObservation): boolean {
  return perTest && !reportFault && (!failure || (failure.step === 'test' && !failure.timedOut));
}

function hasFailed(test: TestResult): boolean {
  return test.status === 'failed';
}

/** A test fails when it passed in neither run. Only passing clears a failure: being absent or skipped does not. */
function combine(first: GateObservation, second: GateObservation): GateObservation {
  const tests = new Map(first.tests.map((test) => [test.id, test]));
  const again = new Map(second.tests.map((test) => [test.id, test]));
  const flaky = new Set<string>();
  for (const test of first.tests) {
    if (test.container && hasFailed(test) && !again.has(test.id)) {
      tests.delete(test.id);
      flaky.add(test.id);
    }
  }
  for (const test of second.tests) {
    const before = tests.get(test.id);
    const statuses = [before?.status, test.status];
    if (statuses.includes('passed') && statuses.includes('failed')) flaky.add(test.id);
    if (!before || test.status === 'passed') tests.set(test.id, test);
  }
  const combined = [...tests.values()];
  const failedBeyondTests = !second.tests.some(hasFailed) && second.failure;
  const failure = combined.some(hasFailed) ? first.failure : failedBeyondTests || undefined;
  const rewritten = [...new Set([first, second].flatMap((run) => run.rewritten ?? []))];
  return { ...first, failure, tests: combined, flaky: [...flaky], rewritten };
}

/** The ids of the flaky tests that were added or altered since the base. */
async function flakyByChange(
  { repository, protection: base }: Base,
  { commit, tests, flaky }: GateObservation,
): Promise<Set<string>> {
  const changed = new Set((await repository.changedFiles(base.commit, commit)).map(({ path }) => path));
  const now = followTests(base.tests, tests);
  const onBase = new Map(base.tests.map((test) => [now.get(test.id)?.id, test]));
  const results = new Map(tests.map((test) => [test.id, test]));
  const lines = async (at: string, file: string): Promise<string[]> =>
    String((await repository.readFile(at, file)) ?? '').split(/\r?\n/);

  const isOfChange = async (id: string): Promise<boolean> => {
    const [test, earlier] = [results.get(id), onBase.get(id)];
    // A file or suite that failed as a whole has no result once it passes.
    if (!test) return changed.has(id.split(NAME_SEPARATOR)[0]!);
    if (!test.file) return !earlier;
    if (!changed.has(test.file)) return false;
    if (!earlier?.file) return true;
    return isAltered(test, await lines(base.commit, earlier.file), await lines(commit, test.file));
  };
  const ids = new Set<string>();
  for (const id of flaky) if (await isOfChange(id)) ids.add(id);
  return ids;
}

/** A file that only gained lines outside the test, as it does with a new neighbour, leaves the test as it was. */
function isAltered(test: TestResult, before: string[], after: string[]): boolean {
  const kept = new Set(after);
  if (before.some((line) => !kept.has(line) && !IMPORT.test(line))) return true;
  const title = test.name
    .split(NAME_SEPARATOR)
    .at(-1)!
    .split('::')
    .at(-1)!
    .replace(/\[.*\]$/s, '');
  const [was, is] = [blocksNaming(title, before), blocksNaming(title, after)];
  return was.length === 0 ? before.join() !== after.join() : was.some((block) => !is.includes(block));
}

/** Each line that holds the title, with the lines that are indented under it. */
function blocksNaming(title: string, lines: string[]): string[] {
  const indentOf = (line: string): number => line.search(/\S/);
  return lines.flatMap((line, start) => {
    if (!line.includes(title)) return [];
    const end = lines.findIndex((next, index) => index > start && next.trim() && indentOf(next) <= indentOf(line));
    return lines
      .slice(start, end === -1 ? undefined : end)
      .join('\n')
      .trimEnd();
  });
}
