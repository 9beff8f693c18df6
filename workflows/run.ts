import { ApplicationFailure, CancellationScope, ContinueAsNew, isCancellation, rootCause } from '@temporalio/workflow';
import type { GreenBuild } from '../domain/gate/green-build';
import type { RunInput } from '../domain/questions/signals';
import type { Ending } from '../domain/run/journal';
import { follow } from './follow';
import { decoded } from './payloads';
import { agreeOnPlan } from './plan';
import { isRequest, startOnRequest } from './request';
import { review } from './review';
import { buildAlone, buildStage, codeAnswers, getToGreen } from './stage';
import { Run } from './steps';

/** A run, from wherever its journal stands to the branch. */
export async function septet(input: RunInput): Promise<Ending> {
  if (isRequest(input)) return startOnRequest(input);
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
    await run.begin();
    if (run.input.kind === 'follow') return await follow(run);
    await run.answered();
    await prepare(run);
    if (run.input.kind === 'review') return await review(run);
    return await ((await needsChange(run)) ? deliver(run, await build(run)) : endAnswered(run));
  } catch (error) {
    if (isCancellation(error) || CancellationScope.current().consideredCancelled) await run.endCancelled();
    throw error;
  }
}

/** No model is called until the repository's setup works, or the person says to go on without it. */
async function prepare(run: Run): Promise<void> {
  while (!(await run.progress()).prepared) {
    const { setupFailed } = await run.activity('Prepare', (host, call) => host.prepare(call));
    if (setupFailed) await run.ask({ kind: 'setup' });
  }
}

/** False if the Architect has answered the task in place of a plan, or Code in place of its first hand-off. */
async function needsChange(run: Run): Promise<boolean> {
  const { kind, solo } = run.input;
  if (!solo && kind !== 'quick' && (await agreeOnPlan(run)) === 'answered') return false;
  return !(await codeAnswers(run));
}

/** Builds the stages that have not passed, and returns the proof that the last one's commit is green. */
async function build(run: Run): Promise<GreenBuild> {
  const { solo } = run.input;
  for (;;) {
    const { stages, passedStages, round, handOff } = await run.progress();
    if (handOff && passedStages >= stages) return (await getToGreen(run, handOff.stage, handOff.round)).build;
    await (solo ? buildAlone : buildStage)(run, passedStages + 1, round);
  }
}

async function endAnswered(run: Run): Promise<Ending> {
  await run.activity('Stop commands', (host, call) => host.stopCommands(call));
  return run.end({ status: 'answered' });
}

async function deliver(run: Run, { commit }: GreenBuild): Promise<Ending> {
  const branch = await run.activity('Deliver', (host, call) => host.deliver(call, commit));
  return run.end({ status: 'delivered', branch, commit });
}
