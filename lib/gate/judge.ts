// How a commit is judged, in a run and by `septet gate` alike. They differ only in where they keep observations.
import { explainRed } from '../../domain/gate/explanation';
import type { GateObservation, GateVerdict, Protection, TestResult } from '../../domain/gate/gate';
import { protectedBy } from '../../domain/gate/protection';
import { judgeGate, type GateRules } from '../../domain/gate/verdict';

interface Judging<Seen> extends Pick<GateRules, 'excuses' | 'shown' | 'required' | 'inReview'> {
  base?: { commit: string; tests: TestResult[] };
  checkpoints?: Parameters<typeof protectedBy>[1];
  observe(protections: Protection[]): Promise<Seen>;
}

/** `explanation` is given for a red gate. */
export type Judged = {
  observation: GateObservation;
  protections: Protection[];
  verdict: GateVerdict;
  explanation?: string;
};

export async function judgeCommit<Seen extends { observation: GateObservation }>(
  judging: Judging<Seen>,
): Promise<Seen & Judged> {
  const { base, checkpoints = [], observe, ...rules } = judging;
  const onBase = (status: TestResult['status']): TestResult[] =>
    base?.tests.filter((test) => test.status === status) ?? [];
  const kept = base ? protectedBy({ commit: base.commit, tests: onBase('passed') }, checkpoints) : { protections: [] };
  const seen = await observe(kept.protections);
  const verdict = judgeGate(seen.observation, { ...rules, ...kept, alreadyFailing: onBase('failed') });
  const explanation = verdict.green ? undefined : explainRed(seen.observation, verdict);
  return { ...seen, protections: kept.protections, verdict, explanation };
}

/**
 * An outage may have failed the base, and be over now that the change has run to its end. The base then gets another
 * try, which this gives if it got further. One that is really broken fails again, and holds nothing up.
 */
export async function retriedBase<Seen extends { observation: GateObservation }>(
  base: GateObservation,
  change: GateObservation,
  retry: () => Promise<Seen>,
): Promise<Seen | undefined> {
  if (whatFailed(base) !== 'more' || whatFailed(change) === 'more') return undefined;
  const again = await retry();
  const gotFurther = whatFailed(again.observation) !== 'more' || again.observation.tests.length > base.tests.length;
  return gotFurther ? again : undefined;
}

/** The machine's trouble can look like any failure, so only an observation in which nothing failed may be kept for good. */
export function whatFailed({
  failure,
  reportFault,
  tests,
  earlier = [],
}: GateObservation): 'nothing' | 'tests' | 'more' {
  const testsFailed = tests.some(({ status }) => status === 'failed');
  if (reportFault || (failure && (failure.timedOut || failure.cap || failure.missingProgram || !testsFailed)))
    return 'more';
  return testsFailed || earlier.some(({ notPassing }) => notPassing.length > 0) ? 'tests' : 'nothing';
}
