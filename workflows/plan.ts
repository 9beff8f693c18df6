import { holdMeeting } from './meeting';
import { Seated } from './seated';
import type { Run } from './steps';

/** Returns the number of stages, and only once a person has approved the plan. */
export async function agreeOnPlan(run: Run): Promise<number> {
  const architect = new Seated(run, { id: 'plan.architect', seat: 'architect', duty: 'plan' }, async () => {
    await holdMeeting(run);
    return 'met';
  });
  let checks = 0;
  const check = async (): Promise<{ planConcerns: number; stages: number }> => {
    const id = `plan.check${++checks}.curator`;
    await new Seated(run, { id, seat: 'curator', duty: 'plan-check' }).submission();
    return run.standing(id);
  };

  for (let revision = 1; ; revision++) {
    await architect.submission(revision > 1 ? 'amended' : undefined);
    let draft = await check();
    // The Architect answers the Curator once. What the Curator still sees then is shown to the person.
    if (draft.planConcerns > 0) {
      await architect.submission('concerns');
      draft = await check();
    }
    if (run.input.approvedBy) {
      await run.approveInAdvance(run.input.approvedBy);
      if ((await run.standing('plan.advance')).gateProposed) await run.ask('plan.advance', { kind: 'gate' });
      return draft.stages;
    }
    if ((await run.ask(`plan.revision${revision}`, { kind: 'plan', revision })) === 'approve') return draft.stages;
  }
}
