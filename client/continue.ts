import { UsageError } from '../domain/errors';
import { seatName, SEATS } from '../domain/models/seats';
import { formTeam } from '../domain/models/team';
import { leavesWork } from '../domain/review/outcome';
import type { Subject } from '../domain/review/subject';
import { branchOf, type EndedRun } from '../domain/run/inherit';
import { shortRef } from '../domain/run/lineage';
import { checkedTask, titleOf } from '../domain/run/task';
import { createFollowUp, endedRun, type FollowUpRequest } from '../infra/follow-up';
import { isGitUrl } from '../infra/git';
import { withHistory, type History } from '../infra/history';
import { BUNDLE } from '../infra/store/blobs';
import type { StoredRun } from '../infra/store/runs';
import type { Store } from '../infra/store/store';
import { readAttachments } from './attachments';
import type { Connections } from './connections';
import { launch } from './start';
import type { ContinuedRun, ContinueOptions } from './types';
import { clip, oneLine } from './wording';

type Earlier = EndedRun & StoredRun;
type Start = Pick<FollowUpRequest, 'from' | 'bundled' | 'branch' | 'newBranch' | 'warnings'>;

export async function continueRun(
  connections: Connections,
  parent: string,
  { text, attach, catchUp, from, approvePlan, quick }: ContinueOptions,
): Promise<ContinuedRun> {
  const { images, tagged } = await readAttachments(attach);
  const asked = text === undefined && images.length === 0 ? undefined : tagged(checkedTask(text ?? ''));
  const store = await connections.store();
  const earlier = await latestOnBranch(store, await endedRun(store, parent));
  connections.allowed(earlier.repo);
  const fixes = earlier.status === 'reviewed' && leavesWork(await store.view(earlier.runId));
  if (text === undefined && (catchUp ?? false) === false && !fixes) {
    const why = earlier.status === 'reviewed' ? `Review ${parent} found nothing to fix. ` : '';
    throw new UsageError(`${why}Say what to do next: septet continue ${parent} "TEXT", or --catch-up.`);
  }
  if (asked === undefined && earlier.status === 'answered') {
    throw new UsageError(`Run ${parent} ended with an answer, so it has no branch to catch up. Say what to do next.`);
  }
  const loaded = await connections.loadConfig(connections.configFile ?? earlier.configFile);
  formTeam(loaded.config, connections.env);
  const { seats } = formTeam(loaded.config, connections.env, earlier.record.sides);
  const empty = SEATS.find((seat) => seats[seat].length === 0);
  if (empty) {
    throw new UsageError(
      `No configured model may take the seat of ${seatName(empty)}: each lab keeps the side that it had in run ` +
        `${earlier.runId}, so that none judges its own work. Seat a lab of that side, or a new one.`,
    );
  }

  const where = await withHistory(earlier.repo, async (history) => {
    const start =
      from === undefined ? await startOf(store, history, earlier) : await chosenStart(history, earlier, from);
    return { ...start, ...(await baseAndMerge(history, earlier, start, catchUp)) };
  });
  // What was not delivered has no plan that still stands, so even a catch-up needs a new one.
  const unfinished =
    earlier.status === 'delivered' || earlier.record.review ? undefined : `Finish the work of run ${earlier.runId}.`;
  const task = asked ?? unfinished;
  const title = titleOf(
    task ?? (where.merge ? `Catch up with ${where.merge.name}` : `Fix what review ${earlier.runId} found`),
  );
  const kind = quick && task !== undefined ? 'quick' : undefined;
  const runId = await launch(connections, { loaded, title, images, approvePlan, kind }, (run, now) =>
    createFollowUp(now, { ...run, ...where, parent, latest: earlier.runId, task, fixes, by: connections.actor }),
  );
  return { runId, parent, commit: where.from, dirty: false };
}

/** A follow-up builds on all that its branch holds, so it must know the last run that delivered there. */
async function latestOnBranch(store: Store, run: Earlier): Promise<Earlier> {
  const latest = await endedRun(store, (await store.runs.lastDelivered(run.repo, branchOf(run))) ?? run.runId);
  const finishedIt = latest.record.lineage?.earlier.some(({ runId }) => runId === run.runId);
  return run.status === 'delivered' || finishedIt ? latest : run;
}

/** The run's branch as it is now, if that still holds the run's work, and else the run's own last commit. */
async function startOf(store: Store, history: History, earlier: Earlier): Promise<Start> {
  const { runId, base, status, record } = earlier;
  const { end, work, review } = record;
  if (review) return afterReview(history, earlier, review);
  const name = branchOf(earlier);
  const looked = end?.branch ?? name;
  const tip = await history.commitOf(`refs/heads/${looked}`);
  const last = end?.commit ?? work.head ?? base;
  const warnings = end?.failure && record.stages.current ? [onlyHandOffs(runId)] : [];
  if (!last) return { from: undefined, branch: { name } };
  if (tip && (await history.contains(tip, last))) {
    return { from: tip, branch: { name, tip: looked === name ? tip : undefined }, warnings };
  }

  const rewritten = tip !== undefined && end?.branch !== undefined;
  const own = { branch: { name }, newBranch: rewritten && status === 'delivered' };
  const bundles = await store.blobs.names(runId, BUNDLE);
  for (const commit of [last, work.head ?? last]) {
    const bundled = commit !== base && !(await history.commitOf(commit));
    if (bundled && !bundles.includes(BUNDLE + commit)) continue;
    if (commit !== last) warnings.push(onlyHandOffs(runId));
    if (rewritten)
      warnings.push(
        `${looked} was rewritten, so it is left alone, and this run starts from the last commit of run ${runId}.` +
          (own.newBranch ? ` To build on the branch as it is, continue with --from ${looked}.` : ''),
      );
    return { ...own, from: commit, bundled, warnings };
  }
  if (!own.newBranch) {
    throw new UsageError(
      `The last commit of run ${runId}, ${last.slice(0, 12)}, is no longer in ${earlier.repo}. ` +
        (status === 'delivered'
          ? 'Fetch it, or name the commit to go on from with --from.'
          : 'Fetch it, or start a new run.'),
    );
  }
  return {
    ...own,
    from: tip,
    warnings: [`${looked} was rewritten. This run builds on it as it is, under a new name.`],
  };
}

/** The reviewed branch is somebody else's, so the fixes get their own. They build on what it has gained since. */
async function afterReview(history: History, { runId, repo }: Earlier, { commit, branch }: Subject): Promise<Start> {
  const tip = branch && (await history.commitOf(branch));
  if (tip && (await history.contains(tip, commit))) return { from: tip, newBranch: true };
  // A pull request's commit need be on no branch of a URL, which the worker can fetch all the same.
  if (isGitUrl(repo) || (await history.commitOf(commit))) return { from: commit, newBranch: true };
  throw new UsageError(`The commit that run ${runId} reviewed is no longer in ${repo}. Review it again.`);
}

function onlyHandOffs(runId: string): string {
  return `What run ${runId} wrote after its last hand-off is on no branch, and this run does not have it.`;
}

async function chosenStart(history: History, earlier: Earlier, ref: string): Promise<Start> {
  const holdsNoWork = earlier.status === 'answered' && !earlier.record.lineage;
  if (earlier.status !== 'delivered' && !holdsNoWork) {
    throw new UsageError(
      `Run ${earlier.runId} was not delivered, so --from could pass its unreviewed work off as yours. Leave it out.`,
    );
  }
  return { from: await commitNamed(history, earlier, ref) };
}

/** The diff's base follows the branch that the work started from, whoever merged that. */
export async function baseAndMerge(
  history: History,
  earlier: Earlier,
  { from, bundled }: Start,
  catchUp: ContinueOptions['catchUp'],
): Promise<Pick<FollowUpRequest, 'base' | 'merge' | 'startBranch'>> {
  const { runId, base: before } = earlier;
  const startBranch = earlier.startBranch ?? (before && (await history.guessStartBranch(before)));
  const newer = async (commit: string | undefined, than: string | undefined): Promise<string | undefined> =>
    commit && than && !(await history.contains(than, commit)) ? commit : than;
  const base = await newer(from && startBranch && (await history.mergeBase(from, startBranch)), before);
  if (catchUp === undefined || catchUp === false) return { base, startBranch };

  const ref = catchUp === true ? startBranch : catchUp;
  if (ref === undefined) {
    throw new UsageError(
      `Run ${runId} started from no known branch. Name one: septet continue ${runId} --catch-up REF.`,
    );
  }
  const merge = { commit: await commitNamed(history, earlier, ref), name: clip(oneLine(shortRef(ref)), 100) };
  const ours = bundled ? before : from;
  const shared = ours && (await history.mergeBase(ours, merge.commit));
  if (!shared) {
    throw new UsageError(
      `${merge.name} shares no history with the work of run ${runId}. In a shallow clone, run git fetch --unshallow first.`,
    );
  }
  // The work of another run, and what somebody has built on this one's, are part of the change, not of its base.
  const isStart = startBranch && `/${merge.name}`.endsWith(`/${shortRef(startBranch).split('/').at(-1)}`);
  const buildsOnIt = base && !isStart && !(await history.contains(base, shared));
  const isChange = merge.name.startsWith('septet/') || buildsOnIt;
  return { merge, startBranch, base: isChange ? base : await newer(merge.commit, base) };
}

async function commitNamed(history: History, { repo }: Earlier, ref: string): Promise<string> {
  const commit = await history.commitOf(ref);
  if (commit) return commit;
  throw new UsageError(
    `Unknown ref "${clip(oneLine(shortRef(ref)), 100)}" in ${repo}. Name a branch, tag or commit that is there.`,
  );
}
