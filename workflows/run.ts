import { ApplicationFailure, CancellationScope, ContinueAsNew, isCancellation, rootCause } from '@temporalio/workflow';
import type { GreenBuild } from '../domain/gate/green-build';
import type { RunInput } from '../domain/questions/signals';
import type { Ending } from '../domain/run/journal';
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
    const { stage = 1, round = 1 } = (await run.progress()).handOff ?? {};
    return await deliver(run, await getToGreen(run, stage, round));
  } catch (error) {
    if (isCancellation(error) || CancellationScope.current().consideredCancelled) await run.endCancelled();
    throw error;
  }
}

/** No model is called until the repository's setup works, or the person says to go on without it. */
async function prepare(run: Run): Promise<void> {
  while (!(await run.progress()).prepared) {
    await run.activity('Prepare', (host, call) => host.prepare(call));
    if ((await run.progress()).setupFailed) await run.ask({ kind: 'setup' });
  }
}

async function planAndBuild(run: Run): Promise<void> {
  await agreeOnPlan(run);
  for (;;) {
    const { stages, passedStages, round } = await run.progress();
    if (passedStages >= stages) return;
    await buildStage(run, passedStages + 1, round);
  }
}

/** One stage, with no plan and no judge. It takes a further round only to answer the person. */
async function buildAlone(run: Run): Promise<void> {
  const progress = await run.progress();
  if (progress.passedStages > 0) return;
  for (let { round } = progress; ; round++) if (await run.passStage(1, await getToGreen(run, 1, round))) return;
}

async function deliver(run: Run, { commit }: GreenBuild): Promise<Ending> {
  const branch = await run.activity('Deliver', (host, call) => host.deliver(call, commit));
  return run.end({ status: 'delivered', branch, commit });
}
