import { isDone } from '../domain/run/run-view';
import { LIVE_DIFF } from '../infra/store/blobs';
import type { Store } from '../infra/store/store';

export async function diffOf({ runs, blobs }: Store, runId: string): Promise<string> {
  // A worker that was frozen may store a live diff at any time, and must not change what was delivered.
  const done = isDone((await runs.get(runId))?.status ?? 'running');
  return (done ? undefined : await blobs.text(runId, LIVE_DIFF)) ?? (await blobs.text(runId, 'diff')) ?? '';
}
