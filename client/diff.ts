import { isDone } from '../domain/run/run-view';
import { LIVE_DIFF } from '../infra/store/blobs';
import type { Store } from '../infra/store/store';

/** A run that follows a pull request changes nothing itself, and shows what is pushed there. */
export async function diffOf(store: Store, runId: string): Promise<string> {
  const { runs, blobs } = store;
  const { status = 'running', phase, pullRequest } = (await runs.get(runId)) ?? {};
  if (phase === 'follow' && pullRequest) return diffOf(store, pullRequest.runId);
  // A worker that was frozen may store a live diff at any time, and must not change what was delivered.
  const done = isDone(status);
  return (done ? undefined : await blobs.text(runId, LIVE_DIFF)) ?? (await blobs.text(runId, 'diff')) ?? '';
}
