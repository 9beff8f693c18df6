// A workflow records its own end, unless it is terminated or lost. Then a client does, or the run would seem to go on for ever.
import type { RunEvent } from '../domain/journal';
import { hasEnded } from '../domain/run-view';
import type { Connections } from './connections';

type End = Omit<Extract<RunEvent, { type: 'ended' }>, 'type'>;

export async function recordTermination(connections: Connections, runId: string): Promise<void> {
  const status = await connections.withTemporal(async ({ workflow }) => {
    try {
      return (await workflow.getHandle(runId).describe()).status.name;
    } catch (error) {
      // The run may be alive on another server than the one that this shell selects.
      if ((error as Error).name === 'WorkflowNotFoundError') return undefined;
      throw error;
    }
  });
  if (status !== 'TERMINATED' && status !== 'TIMED_OUT' && status !== 'FAILED') return;
  const failure = `Its workflow ended in Temporal as ${status.toLowerCase().replace('_', ' ')}.`;
  await recordEnd(connections, runId, { status: 'failed', failure });
}

export async function recordEnd(connections: Connections, runId: string, end: End): Promise<void> {
  await connections.read(async (store) => {
    const run = await store.runs.get(runId);
    if (!run || hasEnded(run.status)) return;
    await store.journal.append(runId, [{ key: 'orphaned', event: { type: 'ended', ...end } }]);
  });
}
