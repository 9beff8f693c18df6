import { BUNDLE } from '../../infra/store/blobs';
import type { Store } from '../../infra/store/store';
import type { WorkArea } from '../../lib/workspace/types';

interface Place {
  store: Store;
  area: WorkArea;
  runId: string;
}

/** Stores what `commit` adds to `since`, which is the base or a commit that was kept before it. */
export async function keepCommit({ store, area, runId }: Place, since: string, commit: string): Promise<void> {
  if (commit !== since) await store.blobs.put(runId, BUNDLE + commit, await area.repository.bundle(since, commit));
}

/** Stores the diff from the base up to this commit, for clients. */
export async function keepDiff({ store, area, runId }: Place, commit: string): Promise<void> {
  await store.blobs.put(runId, 'diff', area.redact(await area.repository.diff(area.base, commit)));
}

export function forgetCommits(store: Store, runId: string): Promise<void> {
  return store.blobs.remove(runId, BUNDLE);
}

/** Brings back what this host's clone lacks, after a move to it or the loss of the run's folder. */
export async function restoreCommits({ store, area: { repository }, runId }: Place): Promise<void> {
  const commits = (await store.blobs.names(runId, BUNDLE)).map((name) => name.slice(BUNDLE.length));
  const latest = commits.at(-1);
  if (!latest || (await repository.has(latest))) return;
  for (const commit of commits) {
    const bundle = (await repository.has(commit)) ? undefined : await store.blobs.get(runId, BUNDLE + commit);
    if (bundle) await repository.unbundle(bundle);
  }
}
