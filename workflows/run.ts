import { ApplicationFailure, CancellationScope, ContinueAsNew, isCancellation, rootCause } from '@temporalio/workflow';
import type { GreenBuild } from '../domain/green-build';
import type { Ending, RunInput } from '../domain/signals';
import { decoded } from './payloads';
import { agreeOnPlan } from './plan';
import { buildStage, getToGreen } from './stage';
import { Run } from './steps';

/** A run, from wherever its journal stands to the branch. */
export async function septet(input: RunInput): Promise<Ending> {
  const run = new Run(decoded(input, 'runId', "The workflow's input"));
  try {
    return await run.open(async (ending) => (input.cancel ? run.endCancelled() : (ending ?? carryOn(run))));
  } catch (error) {
    if (error instanceof ContinueAsNew || isCancellation(error)) throw error;
    // Temporal would retry a slip in this code for ever, and unseen. A failed workflow parks its run, with the reason.
    throw ApplicationFailure.nonRetryable(rootCause(error) ?? String(error));
  }
}

async function carryOn(run: Run): Promise<Ending> {
  try {
    await run.answered();
    await prepare(run);
    await (run.input.solo ? buildAlone(run) : planAndBuild(run));
    // The last stage has passed, so this only fetches the proof.
    const { stage = 1, round = 1 } = (await run.standing()).handOff ?? {};
    return await deliver(run, await getToGreen(run, stage, round));
  } catch (error) {
    if (isCancellation(error) || CancellationScope.current().consideredCancelled) await run.endCancelled();
    throw error;
  }
}

/** No model is called until the repository's setup works, or the person says to go on without it. */
async function prepare(run: Run): Promise<void> {
  while (!(await run.standing()).prepared) {
    await run.step('Prepare', (host, step) => host.prepare(step));
    if ((await run.standing()).setupFailed) await run.ask({ kind: 'setup' });
  }
}

async function planAndBuild(run: Run): Promise<void> {
  await agreeOnPlan(run);
  for (;;) {
    const { stages, passedStages, round } = await run.standing();
    if (passedStages >= stages) return;
    await buildStage(run, passedStages + 1, round);
  }
}

/** One stage, with no plan and no judge. It takes a further round only to answer the person. */
async function buildAlone(run: Run): Promise<void> {
  const standing = await run.standing();
  if (standing.passedStages > 0) return;
  for (let { round } = standing; ; round++) if (await run.passStage(1, await getToGreen(run, 1, round))) return;
}

async function deliver(run: Run, { commit }: GreenBuild): Promise<Ending> {
  const branch = await run.step('Deliver', (host, step) => host.deliver(step, commit));
  return run.end({ status: 'delivered', branch, commit });
}
