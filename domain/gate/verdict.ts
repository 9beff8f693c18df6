import { capped } from '../text/text';
import {
  WHOLE_SUITE,
  type GateFailure,
  type GateObservation,
  type GateVerdict,
  type Protection,
  type TestCounts,
  type TestObjection,
  type TestResult,
} from './gate';
import type { Shown } from './protection';
import { followTests, testMatcher, testsMatching } from './tests';

export interface GateRules {
  protections: Protection[];
  /** The tests that failed on the base commit. */
  alreadyFailing: TestResult[];
  excuses: readonly string[];
  /** Ids of tests that `excuses` do not reach. */
  renewed?: ReadonlySet<string>;
  /** By test id, the objections that the person read and excused. */
  shown?: ReadonlyMap<string, Shown>;
  /** The tests that acceptance criteria name. They must pass, and no excuse covers them. */
  required: string[];
  /** Nothing is delivered, so the change answers only for itself, and not for a test that fails on the base too. */
  inReview?: boolean;
}

const MAX_REASONS = 20;
const NEWLY_FLAKY = 'A test that this change adds or alters is flaky, failing in one clean checkout of two';

const OBJECTIONS: Record<TestObjection['why'], string> = {
  gone: 'A protected test is gone',
  skipped: 'A protected test is skipped, or marked as expected to fail',
  'earlier-version-fails': 'The earlier version of a test fails against the new code',
  rewritten: "The commit's own commands rewrite a protected test",
  'already-failing': 'A test fails, as it did on the base commit',
};

export function describeObjection({ test, why }: TestObjection): string {
  return `${OBJECTIONS[why]}: ${test.id}`;
}

export function judgeGate(observation: GateObservation, rules: GateRules): GateVerdict {
  const verdict = {
    commit: observation.commit,
    tests: countTests(observation.tests),
    perTest: observation.perTest,
    flaky: observation.flaky,
  };
  const unfinished = whyUnfinished(observation, rules);
  if (unfinished.length > 0) return { ...verdict, green: false, reasons: unfinished, excused: [], excusable: [] };

  const { newlyFailing, objections } = compareTests(observation, rules);
  const objected = objections.map(({ test }) => test);
  const isRequired = matchesAny(rules.required, objected);
  const hasExcuse = matchesAny(rules.excuses, objected);
  const isExcused = (objection: TestObjection): boolean => {
    const { test } = objection;
    // Where only the exit code is known, the base's failure may hide one of the change's.
    if (rules.inReview && objection.why === 'already-failing' && test.id !== WHOLE_SUITE.id) return true;
    const inGeneral = hasExcuse(test) && !rules.renewed?.has(test.id);
    return (inGeneral || wasShown(objection, observation.commit, rules.shown?.get(test.id))) && !isRequired(test);
  };
  const unexcused = objections.filter((objection) => !isExcused(objection));
  const beyondExcuse = [
    ...newlyFailing.map((test) => `${observation.flaky.includes(test.id) ? NEWLY_FLAKY : 'A test fails'}: ${test.id}`),
    ...(observation.perTest && verdict.tests.passed === 0 ? ['No test passed.'] : []),
    ...unmetRequirements(observation, rules.required),
    ...unexcused
      .filter(({ test }) => isRequired(test))
      .map((objection) => `${describeObjection(objection)} (a criterion names it, so it cannot be excused)`),
  ];
  const reasons = [...beyondExcuse, ...unexcused.filter(({ test }) => !isRequired(test)).map(describeObjection)];
  const excusable = beyondExcuse.length === 0 ? unexcused : [];
  return {
    ...verdict,
    green: reasons.length === 0,
    reasons: reasons.length > MAX_REASONS ? capped(reasons, MAX_REASONS - 1, (n) => `And ${n} more.`) : reasons,
    excused: objections.filter(isExcused).map(({ test }) => test.id),
    excusable,
  };
}

/** A change is excused on the commit that showed it. Only a state, which no later commit alters, stays excused. */
function wasShown(objection: TestObjection, commit: string, shown: Shown | undefined): boolean {
  const isState = objection.why === 'already-failing' || objection.why === 'rewritten';
  return shown?.why === describeObjection(objection) && (isState || shown.commit === commit);
}

/** For a commit that is compared with no other, as the base is. */
export function judgeAlone(observation: GateObservation): GateVerdict {
  return judgeGate(observation, { protections: [], alreadyFailing: [], excuses: [], required: [] });
}

function countTests(tests: TestResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const test of tests) if (test.id !== WHOLE_SUITE.id) counts[test.status]++;
  return counts;
}

/** A run that did not reach its end says nothing about single tests, so nothing in it can be excused. */
function whyUnfinished(observation: GateObservation, rules: GateRules): string[] {
  const { failure, reportFault, perTest, tests } = observation;
  if (failure && (failure.step !== 'test' || failure.timedOut || failure.cap)) return [describeFailure(failure)];
  const hadResults = [...rules.protections.flatMap((protection) => protection.tests), ...rules.alreadyFailing].some(
    (test) => test.id !== WHOLE_SUITE.id,
  );
  const reasons = failure && !tests.some((test) => test.status === 'failed') ? [describeFailure(failure)] : [];
  if (reportFault) return [...reasons, reportFault];
  if (!perTest && hadResults) {
    return [
      ...reasons,
      'The test report is missing: the test command gave per-test results before, and gives none now.',
    ];
  }
  return reasons.length === 0 && tests.length === 0 ? ['No test ran.'] : reasons;
}

function describeFailure({ step, timedOut, exitCode, missingProgram, cap, refused }: GateFailure): string {
  if (cap) return `The ${step} command failed when its sandbox went over the cap sandbox.${cap}.`;
  if (timedOut) return `The ${step} command timed out.`;
  if (refused)
    return `The ${step} command failed, and was refused ${refused.join(', ')}. Only the person can allow a host.`;
  if (missingProgram) return `The ${step} command needs ${missingProgram}, which was not found.`;
  return `The ${step} command failed${exitCode === null ? '' : ` with exit code ${exitCode}`}.`;
}

function compareTests(
  observation: GateObservation,
  { protections, alreadyFailing }: GateRules,
): { newlyFailing: TestResult[]; objections: TestObjection[] } {
  const objections = new Map<string, TestObjection>();
  const object = (test: TestResult, why: TestObjection['why']): void => {
    if (!objections.has(test.id)) objections.set(test.id, { test, why });
  };
  const newlyFailing = new Set(observation.tests.filter((test) => test.status === 'failed'));
  const rewritten = new Set(observation.rewritten);
  const replaced = new Set(observation.replaced);
  const everPassed = new Set(protections.flatMap(({ tests }) => tests.map((test) => test.id)));
  const neverPassed = alreadyFailing.filter((test) => !everPassed.has(test.id));

  // Deleting or weakening a failing test must not be an easier way to green than asking for its excuse.
  const [base = { commit: '', tests: [] } as Protection, ...later] = protections;
  for (const protection of [{ ...base, tests: [...base.tests, ...neverPassed] }, ...later]) {
    const { commit, tests } = protection;
    const released = new Set(protection.released);
    const current = followTests(tests, observation.tests);
    const notPassing = observation.earlier?.find((run) => run.commit === commit)?.notPassing ?? [];
    const earlier = new Map(notPassing.filter(({ id }) => !released.has(id)).map((test) => [test.id, test]));
    for (const test of tests.filter(({ id }) => !released.has(id))) {
      const now = test.id === WHOLE_SUITE.id ? test : current.get(test.id);
      if (now?.status === 'failed') {
        if (!everPassed.has(test.id) && newlyFailing.delete(now)) object(now, 'already-failing');
      } else if (test.container) continue;
      else if (!now || replaced.has(test.id)) object(test, 'gone');
      else if (now.status === 'skipped') object(test, 'skipped');
      else if (earlier.has(test.id))
        object({ ...test, message: earlier.get(test.id)?.message }, 'earlier-version-fails');
      else if (now.file && rewritten.has(now.file)) object(test, 'rewritten');
    }
    const command = earlier.get(WHOLE_SUITE.id);
    if (command) object(command, 'earlier-version-fails');
  }
  // Nothing tells which tests use a fixture or a helper, so the file answers for itself.
  const testFiles = new Set(
    [...protections.flatMap(({ tests }) => tests), ...observation.tests].map(({ file }) => file),
  );
  for (const file of rewritten) {
    if (!testFiles.has(file)) object({ id: file, name: file, file, status: 'passed' }, 'rewritten');
  }
  return { newlyFailing: [...newlyFailing], objections: [...objections.values()] };
}

function unmetRequirements({ perTest, tests }: GateObservation, required: string[]): string[] {
  if (!perTest) return [];
  return required
    .filter((pattern) => !tests.filter(testMatcher(pattern)).some((test) => test.status === 'passed'))
    .map((pattern) => `A criterion names a test that did not pass: ${pattern}`);
}

function matchesAny(patterns: readonly string[], known: TestResult[]): (test: TestResult) => boolean {
  const ids = new Set([...testsMatching(patterns, known).values()].flat().map(({ id }) => id));
  return ({ id }) => ids.has(id);
}
