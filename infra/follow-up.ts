import { UsageError } from '../domain/errors';
import { branchOf, firstEvents, fixedPlan, type EndedRun, type FollowUp } from '../domain/run/inherit';
import { hasEnded } from '../domain/run/run-view';
import { BUNDLE } from './store/blobs';
import { IMAGE } from './store/images';
import { keyed } from './store/journal';
import type { NewRun, StoredRun } from './store/runs';
import type { Store } from './store/store';

export interface FollowUpRequest
  extends
    FollowUp,
    Pick<NewRun, 'runId' | 'owner' | 'author' | 'host' | 'configFile' | 'startBranch' | 'limits' | 'options'> {
  title?: string;
  /** What its diff is taken from. Default: as in the run before. */
  base?: string;
  /** The run to inherit from, where a later one than `parent` has moved the branch on. */
  latest?: string;
  /** Leaves the branch alone, and delivers to a new one. */
  newBranch?: boolean;
  warnings?: string[];
}

export async function endedRun(store: Store, runId: string): Promise<EndedRun & StoredRun> {
  const [run, record] = await Promise.all([store.runs.get(runId), store.record(runId)]);
  if (!run) throw new UsageError(`There is no run ${runId}. See septet list.`);
  if (run.options?.kind === 'follow') {
    throw new UsageError(
      `Run ${runId} only follows a pull request. The work is that of run ${run.pullRequest?.runId}.`,
    );
  }
  if (!hasEnded(run.status)) {
    throw new UsageError(`Run ${runId} has not ended. Tell it what you want with septet reply ${runId} "TEXT".`);
  }
  return { ...run, base: record.work.base ?? run.from, record };
}

/**
 * Stores a follow-up whole, for a workflow to carry on, and returns the ids that its `messages` got.
 * Doing so again changes nothing.
 */
export async function createFollowUp(store: Store, request: FollowUpRequest): Promise<{ messages: string[] }> {
  const { runId, parent, host, configFile, limits, options, warnings = [] } = request;
  const earlier = await endedRun(store, request.latest ?? parent);
  const { repo, startBranch = request.startBranch } = earlier;
  const { owner, author } = request.owner ? request : earlier;
  const branch = request.newBranch ? undefined : (request.branch ?? { name: branchOf(earlier) });
  const events = [...firstEvents(earlier, { ...request, branch }), { type: 'warned' as const, warnings }];
  const task = request.task ?? fixedPlan(request).title;
  const [title, from] = [request.title ?? task, request.base ?? earlier.base];
  await store.createOnce(
    { runId, parent, owner, author, task, title, repo, from, startBranch, configFile, host, limits, options },
    keyed('start', events),
    // The gate's results on the earlier base tell a catch-up which tests each side has removed since.
    { runId: earlier.runId, prefixes: [`gate:${earlier.base}:`, IMAGE, ...(request.bundled ? [BUNDLE] : [])] },
  );
  const { said = [] } = (await store.record(runId)).lineage ?? {};
  return { messages: said.flatMap(({ id, run }) => (id && !run ? id : [])) };
}
