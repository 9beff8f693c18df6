// Which version of which test a run protects, and what the person's excuses cover.
import { WHOLE_SUITE, type GateObservation, type Protection, type TestResult } from './gate';
import { followTests } from './tests';

/** A commit whose tests are protected from then on: all of them after a review, else the ones that were excused on it. */
export interface Checkpoint {
  commit: string;
  /** The name of its stored observation. */
  observation: string;
  excused?: string[];
}

/** An objection as the person read it in a question, and excused it. */
export interface Shown {
  commit: string;
  why: string;
}

export interface Protected {
  /** The base commit's first. */
  protections: Protection[];
  /** Ids of tests whose protected version is this run's own. The plan spoke of the base's, so its excuses end here. */
  renewed: Set<string>;
}

export function protectedBy(base: Protection, checkpoints: { seen: GateObservation; excused?: string[] }[]): Protected {
  const protections: Protection[] = [{ ...base }];
  const renewed = new Set<string>();
  const ofBase = new Set(base.tests.map(({ id }) => id));
  for (const { seen, excused } of checkpoints) {
    const passed = seen.tests.filter(({ status }) => status === 'passed');
    const changed = excused ? changedAmong(excused, seen) : [];
    const tests = excused ? successorsOf(changed, protections, passed) : passed;
    for (const earlier of protections.filter(({ commit }) => commit !== seen.commit)) {
      earlier.released = [...(earlier.released ?? []), ...changed];
    }
    for (const id of [...changed, ...tests.map((test) => test.id).filter((each) => !ofBase.has(each))]) renewed.add(id);

    const same = protections.find(({ commit }) => commit === seen.commit);
    if (same) same.tests = [...new Map([...same.tests, ...tests].map((test) => [test.id, test])).values()];
    else if (tests.length > 0 || changed.includes(WHOLE_SUITE.id)) protections.push({ commit: seen.commit, tests });
  }
  return { protections, renewed };
}

/** A test that still fails, or that the commands rewrite, is in a lasting state. It has no new version to protect. */
function changedAmong(excused: string[], { tests, rewritten = [] }: GateObservation): string[] {
  const isLasting = ({ status, file }: TestResult): boolean => status === 'failed' || rewritten.includes(file ?? '');
  const lasting = new Set([...rewritten, ...tests.filter(isLasting).map(({ id }) => id)]);
  return excused.filter((id) => !lasting.has(id));
}

/** What became of the changed tests, and the new ones in their files, which may be the same under another name. */
function successorsOf(changed: string[], protections: Protection[], passed: TestResult[]): TestResult[] {
  const ids = new Set(changed);
  const known = new Map(protections.flatMap(({ tests }) => tests).map((test) => [test.id, test]));
  const before = [...known.values()].filter(({ id }) => ids.has(id));
  const now = followTests([...known.values()], passed);
  const followed = new Set(before.map(({ id }) => now.get(id)));
  const files = new Set(before.map(({ file }) => file));
  return passed.filter(
    (test) => ids.has(test.id) || followed.has(test) || (files.has(test.file) && !known.has(test.id)),
  );
}
