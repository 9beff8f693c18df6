import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowHandle } from '@temporalio/client';
import { messageOf, UsageError } from '../domain/errors';
import { type Receipt } from '../domain/questions/questions';
import { MAX_ANSWER_LENGTH, workflowQueue, type SignalName, type SignalPayload } from '../domain/questions/signals';
import { RECEIPT_UPDATE, type BareReceipt } from '../domain/run/listing';
import { hasEnded, type RunView } from '../domain/run/run-view';
import { workflowVersion } from '../infra/stack/build';
import { saveImages } from '../infra/store/images';
import { ensureWorkflow } from '../infra/workflow/ensure';
import { readAttachments } from './attachments';
import type { LoadedConfig } from './configuration';
import type { Connections } from './connections';
import { configFileOf, poll, viewOf } from './runs';
import type { Attachment } from './types';
import { number } from './wording';

const RECEIPT_WAIT_MS = 60_000;
const CANCEL_WAIT_MS = 120_000;
const POLL_MS = 250;
const SEND_TRIES = 3;

/** Sends a signal, and returns what the run made of it. With the `key` of an earlier try, it is taken only once. */
export async function sendSignal(
  connections: Connections,
  runId: string,
  signal: SignalName,
  {
    question,
    text: written,
    note,
    attach,
    key = randomUUID(),
  }: Pick<SignalPayload, 'question' | 'text' | 'note' | 'key'> & { attach?: Attachment[] },
): Promise<Receipt> {
  const { images, tagged } = await readAttachments(attach);
  const text = images.length > 0 ? tagged(written ?? '') : written;
  if (text !== undefined && text.length > MAX_ANSWER_LENGTH) {
    throw new UsageError(
      `Nothing was sent: the text has ${number(text.length)} characters, and the limit is ${number(MAX_ANSWER_LENGTH)}. Shorten it.`,
    );
  }
  let view = await viewOf(connections, runId);
  const earlier = view.signals.find((each) => each.key === key);
  if (earlier) return earlier;
  if (hasEnded(view.status)) throw ended(view, signal);

  const file = await configFileOf(connections, runId);
  // What resume picks up is the corrected file, so a file that is still broken stops it here.
  const loaded = await (signal === 'resume' ? connections.loadConfig(file) : connections.tryConfig(file));
  if (images.length > 0) await connections.read((store) => saveImages(store.blobs, runId, images));
  const member = connections.member?.person.admin === false || undefined;
  const payload: SignalPayload = { question, text, note, member, sender: connections.actor, key };
  let receipt: Receipt | undefined;
  await toWorkflow(connections, { runId, loaded }, async (workflow) => {
    // The signal outlasts any outage, which an Update does not. So the Update only fetches its receipt.
    await workflow.signal(signal, payload);
    const deadline = Date.now() + RECEIPT_WAIT_MS;
    for (; Date.now() < deadline; await sleep(POLL_MS)) {
      const bare = await workflow.client
        .withDeadline(deadline, () =>
          workflow.executeUpdate<BareReceipt | undefined, [string]>(RECEIPT_UPDATE, { args: [key] }),
        )
        .catch(() => undefined);
      // Without one the execution has ended or been replaced, and the journal has what came of the signal.
      if (!bare) view = await viewOf(connections, runId).catch(() => view);
      receipt = bare ? { ...bare, text } : view.signals.findLast((each) => each.key === key);
      if (receipt || hasEnded(view.status)) return;
    }
  });
  if (receipt) return receipt;
  view = await viewOf(connections, runId);
  if (hasEnded(view.status)) throw ended(view, signal);
  throw new UsageError(
    `Temporal holds the ${signal}, but no worker has taken it yet. Do not send it again; see septet status ${runId}.`,
  );
}

/**
 * Cancels the run unless it has ended, and returns its last view. For a run that ended with its work on no branch,
 * this is another try at making one.
 */
export async function cancelRun(connections: Connections, runId: string): Promise<RunView> {
  const before = await viewOf(connections, runId);
  if (hasEnded(before.status) && !before.failure) return before;
  const loaded = await connections.tryConfig(await configFileOf(connections, runId));
  await toWorkflow(connections, { runId, loaded, cancel: true }, (workflow) => workflow.cancel());
  for (const timeout = AbortSignal.timeout(CANCEL_WAIT_MS); !timeout.aborted; await sleep(POLL_MS)) {
    for await (const view of poll(connections, runId, timeout)) {
      if (view.endedAt !== before.endedAt) return view;
    }
  }
  throw new UsageError(`Temporal holds the cancellation, but the run has not stopped yet. See septet status ${runId}.`);
}

/** Sends to the run's workflow, which is first started again if it is gone. Sends nothing if the run has just ended. */
async function toWorkflow(
  connections: Connections,
  { runId, loaded, cancel }: { runId: string; loaded: LoadedConfig | undefined; cancel?: boolean },
  send: (workflow: WorkflowHandle) => Promise<unknown>,
): Promise<void> {
  await connections.ensureStack(loaded);
  const store = await connections.store();
  const fleet = loaded?.config.fleet;
  const taskQueue = workflowQueue(connections.home.id, fleet);
  // The worker of another home, outside a fleet, may be on another Temporal server, with the workflow alive there.
  const host = await store.hosts.get((await store.runs.get(runId))?.host ?? '');
  const isOurs = fleet || host.lost || host.id === connections.home.id;
  await connections.withTemporal(async (temporal) => {
    const servers = { store, temporal, taskQueue, version: workflowVersion() };
    for (let tries = 1; ; tries++, await sleep(POLL_MS)) {
      try {
        const { ended, parked } = isOurs ? await ensureWorkflow(servers, runId, { cancel }) : {};
        if (parked) connections.progress(parked);
        if (!ended) await send(temporal.workflow.getHandle(runId));
        return;
      } catch (error) {
        if ((error as Error).name !== 'WorkflowNotFoundError') {
          const cause = messageOf((error as Error).cause ?? error);
          throw new UsageError(`The run did not take the request: ${cause}. Check with septet doctor, then try again.`);
        }
        if (tries < SEND_TRIES) continue;
        throw new UsageError(
          `This Temporal server has no workflow of run ${runId}. Repeat the command with the SEPTET_HOME that started it.`,
        );
      }
    }
  });
}

function ended({ runId, status }: RunView, signal: SignalName): UsageError {
  return new UsageError(
    `Run ${runId} has ended (${status}), so it takes no ${signal}. Go on from it with septet continue ${runId} "TEXT".`,
  );
}
