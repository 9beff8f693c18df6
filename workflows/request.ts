import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  isCancellation,
  proxyActivities,
  rootCause,
  setCurrentDetails,
  setDefaultSignalHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { RequestActivities } from '../activities';
import { WORKFLOW } from '../domain/questions/signals';
import type { Ending } from '../domain/run/journal';

function step(summary: string): RequestActivities {
  return proxyActivities<RequestActivities>({
    summary,
    startToCloseTimeout: '5 minutes',
    retry: { maximumInterval: '30 seconds', backoffCoefficient: 1.2 },
  });
}

/** True for all input but Septet's own, which names a stored run, and such as cannot be decoded. */
export function isRequest(input: unknown): boolean {
  return !(typeof input === 'object' && input !== null && ('runId' in input || 'unreadable' in input));
}

/**
 * Starts a run for somebody who has only Temporal. The run gets a workflow of its own, since that must bear the run's
 * id and may be replaced. This one lasts as long, so that a Schedule sees overlaps and a caller gets the result.
 *
 * Later versions replay this history: its activities and their order must stay as they are.
 */
export async function startOnRequest(input: unknown): Promise<Ending & { runId: string }> {
  const runId = await step("Choose the run's id").newRunId();
  const details = `This started the run **${runId}**. Its questions are in the workflow with that id.`;
  setDefaultSignalHandler(() => setCurrentDetails(`${details}\n\n**A signal here decides nothing.** Send it there.`));
  try {
    const start = step('Check the input, and start the run');
    await CancellationScope.nonCancellable(() => start.startRun(runId, input ?? null));
    setCurrentDetails(details);
    return { runId, ...(await step(`Wait for run ${runId}`).endOfRun(runId)) };
  } catch (error) {
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => step('Cancel the run').cancelRun(runId));
    else if (error instanceof ActivityFailure) throw ApplicationFailure.nonRetryable(rootCause(error));
    throw error;
  }
}

/** Temporal would try a workflow of an unknown type for ever. */
export function unknownType(): Promise<never> {
  const message = `Septet has no workflow of the type ${workflowInfo().workflowType}. The type is ${WORKFLOW}.`;
  return Promise.reject(ApplicationFailure.nonRetryable(message));
}
