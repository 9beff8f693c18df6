import { randomUUID } from 'node:crypto';
import type { WorkflowHandle } from '@temporalio/client';
import { messageOf, UsageError } from '../domain/errors';
import { hasEnded, type Receipt, type RunView } from '../domain/run-view';
import { MAX_ANSWER_LENGTH, type SignalName, type SignalPayload } from '../domain/signals';
import type { Connections } from './connections';
import { recordEnd, recordTermination } from './orphans';
import { configFileOf, poll, viewOf } from './runs';
import { sender } from './sender';
import { number } from './wording';

const RECEIPT_WAIT_MS = 60_000;
const CANCEL_WAIT_MS = 120_000;

/** Sends a signal, and returns what the run made of it. */
export async function sendSignal(
  connections: Connections,
  runId: string,
  signal: SignalName,
  { question, text, note }: Pick<SignalPayload, 'question' | 'text' | 'note'>,
): Promise<Receipt> {
  if (text !== undefined && text.length > MAX_ANSWER_LENGTH) {
    throw new UsageError(
      `Nothing was sent: the text has ${number(text.length)} characters, and the limit is ${number(MAX_ANSWER_LENGTH)}. Shorten it.`,
    );
  }
  let view = await viewOf(connections, runId);
  if (hasEnded(view.status)) throw ended(view, signal);

  const file = await configFileOf(connections, runId);
  // What resume picks up is the corrected file, so a file that is still broken stops it here.
  await connections.ensureStack(
    await (signal === 'resume' ? connections.loadConfig(file) : connections.tryConfig(file)),
  );
  const key = randomUUID();
  const payload: SignalPayload = { question, text, note, sender: sender(), key };
  if (!(await toWorkflow(connections, runId, (workflow) => workflow.signal(signal, payload)))) {
    await recordTermination(connections, runId);
    view = await viewOf(connections, runId);
    if (hasEnded(view.status)) throw ended(view, signal);
    throw new UsageError(
      `This Temporal server does not know run ${runId}. Set TEMPORAL_* as when it started, or close it with septet cancel.`,
    );
  }

  for await (view of poll(connections, runId, AbortSignal.timeout(RECEIPT_WAIT_MS))) {
    const receipt = view.signals.findLast((each) => each.key === key);
    if (receipt) return receipt;
  }
  if (hasEnded(view.status)) throw ended(view, signal);
  throw new UsageError(
    `Temporal holds the ${signal}, but no worker has taken it yet. Do not send it again; see septet status ${runId}.`,
  );
}

/** Cancels the run unless it has ended, and returns its last view. */
export async function cancelRun(connections: Connections, runId: string): Promise<RunView> {
  const before = await viewOf(connections, runId);
  if (hasEnded(before.status)) return before;
  await connections.ensureStack(await connections.tryConfig(await configFileOf(connections, runId)));
  const known = await toWorkflow(connections, runId, (workflow) => workflow.cancel());
  if (known) await recordTermination(connections, runId);
  else await recordEnd(connections, runId, { status: 'cancelled' });
  for await (const view of poll(connections, runId, AbortSignal.timeout(CANCEL_WAIT_MS))) {
    if (hasEnded(view.status)) return view;
  }
  throw new UsageError(`Temporal holds the cancellation, but the run has not stopped yet. See septet status ${runId}.`);
}

/** Returns false if Temporal has no such workflow running. */
function toWorkflow(
  connections: Connections,
  runId: string,
  send: (workflow: WorkflowHandle) => Promise<unknown>,
): Promise<boolean> {
  return connections.withTemporal(async ({ workflow }) => {
    try {
      await send(workflow.getHandle(runId));
      return true;
    } catch (error) {
      if ((error as Error).name === 'WorkflowNotFoundError') return false;
      const cause = messageOf((error as Error).cause ?? error);
      throw new UsageError(`Temporal did not take the request: ${cause}. Check it with septet doctor, then try again.`);
    }
  });
}

function ended({ runId, status }: RunView, signal: SignalName): UsageError {
  return new UsageError(`Run ${runId} has ended (${status}), so it takes no ${signal}. Start another with septet run.`);
}
