import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { forgetCommits } from '../../activities/run/bundles';
import { UsageError } from '../../domain/errors';
import { git, isGitUrl } from '../../infra/git';
import type { Home } from '../../infra/home';
import type { Store } from '../../infra/store/store';
import { REMEMBERED } from '../../lib/gate/remembered';
import { discard } from '../../lib/workspace/files';
import { removeWorkArea } from '../../lib/workspace/work-area';

export interface Collected {
  freed: string[];
  kept: { runId: string; dir: string; why: string }[];
}

/** Frees the folders of this home's ended runs. Their records, transcripts and diffs stay in Postgres. */
export async function collectGarbage(home: Home, store: Store): Promise<Collected> {
  const collected: Collected = { freed: [], kept: [] };
  const runsDir = dirname(home.runDir('any'));
  for (const runId of existsSync(runsDir) ? readdirSync(runsDir).sort() : []) {
    const dir = home.runDir(runId);
    const why = await reasonToKeep(home, store, runId);
    if (why) collected.kept.push({ runId, dir, why });
    else {
      await removeWorkArea(dir);
      await forgetCommits(store, runId);
      collected.freed.push(runId);
    }
  }
  return collected;
}

/** All of it can be made again, but for the gate's commands that the person has approved. */
export async function freeCache(home: Home, store: Store): Promise<void> {
  for (const { runId } of await store.runs.unfinishedOn(home.id)) {
    if ((await store.runs.get(runId))?.status !== 'running') continue;
    throw new UsageError(`Run ${runId} is at work, and may be using the cache. Try again when it waits or has ended.`);
  }
  const names = existsSync(home.cacheDir) ? readdirSync(home.cacheDir) : [];
  for (const name of names) if (name !== REMEMBERED) await discard(join(home.cacheDir, name));
}

async function reasonToKeep(home: Home, store: Store, runId: string): Promise<string | undefined> {
  const run = await store.runs.get(runId);
  if (!run) return 'this database does not know it';
  const { end, stages, work, review } = await store.record(runId);
  if (!end) return 'it has not ended';
  if (!stages.current || review || end.status === 'answered') return undefined;
  if (run.host !== home.id) return 'it moved to another host, and what it left here is on no branch';
  if (end.commit === work.start) return undefined;
  if (!end.commit) return 'its work is on no branch';
  return (await isOnBranch(run.repo, end.commit)) ? undefined : `its commit is no longer on a branch of ${run.repo}`;
}

/** A repository that cannot be asked counts as one that lacks the commit. */
async function isOnBranch(repo: string, commit: string): Promise<boolean> {
  if (isGitUrl(repo)) return (await git(['ls-remote', '--heads', '--', repo]).catch(() => '')).includes(commit);
  const holding = git(['for-each-ref', '--count=1', '--contains', commit, 'refs/heads', 'refs/remotes'], { cwd: repo });
  return (await holding.catch(() => '')) !== '';
}
