import { SEATS } from '../domain/models/seats';
import { answerPasses } from './answer';
import { AssignedSeat } from './assigned-seat';
import type { Run } from './steps';

const DEBATE_ROUNDS = 2;

/**
 * Returns once a person has approved the plan, or an answer has passed in its place. Approval in advance does not do
 * for a plan that protects no test.
 */
export async function agreeOnPlan(run: Run): Promise<'approved' | 'answered'> {
  const architect = new AssignedSeat(run, { id: 'plan.architect', seat: 'architect', duty: 'plan' }, async () => {
    await holdMeeting(run);
    return 'met';
  });
  for (;;) {
    const { plan, answer, needsConsent } = await run.progress();
    const curator = new AssignedSeat(run, {
      id: `plan.check${plan.drafts}.curator`,
      seat: 'curator',
      duty: 'plan-check',
    });
    if (plan.approved) return 'approved';
    if (answer) {
      if (await answerPasses(run, architect)) return 'answered';
    } else if (plan.drafts === 0) await architect.submission();
    else if (plan.amended) await architect.submission('amended');
    else if (!plan.checked) await curator.submission();
    else if (plan.concernsDue) await architect.submission('concerns');
    else if (plan.messagesDue) await architect.submission('told');
    else if (run.input.approvedBy && !needsConsent) await run.approveInAdvance(run.input.approvedBy);
    else await run.ask({ kind: 'plan', revision: plan.revision });
  }
}

/** In round 0 each seat answers alone. Later rounds debate what is still disputed, for as long as somebody moves. */
async function holdMeeting(run: Run): Promise<void> {
  for (let round = 0; round <= DEBATE_ROUNDS; round++) {
    const id = `plan.meeting${round + 1}`;
    await Promise.all(
      SEATS.map((seat) => new AssignedSeat(run, { id: `${id}.${seat}`, seat, duty: 'opinion', round }).submission()),
    );
    // A later round that has begun is held to its end, whatever its first votes say.
    const { meeting } = await run.progress();
    if (meeting.round <= round && (meeting.disputed === 0 || meeting.movedIn < round)) return;
  }
}
