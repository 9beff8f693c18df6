import type { Ending } from '../domain/run/journal';
import type { Progress } from '../domain/run/progress';
import { AssignedSeat } from './assigned-seat';
import { DUTIES } from './stage';
import type { Run } from './steps';

const ROUND = { stage: 1, round: 1 };

/**
 * Judges a change that somebody else wrote. A red gate stops nothing, since Code has no turn in which to mend it and
 * nothing is delivered. What is done of it is passed over.
 */
export async function review(run: Run): Promise<Ending> {
  const { commit, gateDue, described } = await standing(run);
  const judge = (seat: keyof typeof DUTIES): Promise<void> =>
    new AssignedSeat(run, { id: `s1.r1.${seat}`, seat, duty: DUTIES[seat], ...ROUND, commit }).submission();
  const lookForBugs = async (): Promise<void> => {
    await judge('breaker');
    if ((await run.progress()).findings.open > 0) await judge('skeptic');
    if ((await standing(run)).confirmed > 0) await judge('reviewer');
  };

  if (gateDue) await run.activity('Gate', (host, call) => host.gate(call, { ...ROUND, commit }));
  await Promise.all([lookForBugs(), described && judge('curator')]);
  if ((await standing(run)).postDue) await run.activity('Post the review', (host, call) => host.postReview(call));
  return run.end({ status: 'reviewed', commit });
}

async function standing(run: Run): Promise<NonNullable<Progress['review']>> {
  const { review } = await run.progress();
  if (!review) throw new Error('The journal does not say what to review.');
  return review;
}
