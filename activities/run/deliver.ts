import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Config } from '../../domain/config';
import { unlessFails, UsageError } from '../../domain/errors';
import { Mismatch } from '../../domain/run/hold';
import { ownBranch, shortRef } from '../../domain/run/lineage';
import { GitError } from '../../infra/git';
import { LIVE_DIFF } from '../../infra/store/blobs';
import type { StoredRun } from '../../infra/store/runs';
import { behindBranch } from '../../lib/workspace/git/catch-up';
import { privatePathsIn } from '../../lib/workspace/git/checkout';
import { advanceBranch, type Obstacle } from '../../lib/workspace/git/deliver';
import { cloneOf } from '../../lib/workspace/git/repository';
import { SigningFailure } from '../../lib/workspace/git/signing';
import type { Workspace } from '../../lib/workspace/types';
import { keepDiff } from './bundles';
import { appendEvents, configOf, openRun, type WorkerServices, type RunContext } from './context';

const OBSTACLES: Record<Obstacle, string> = {
  'checked-out': 'is checked out',
  moved: 'has moved or was rewritten since this run began',
  refused: 'takes no push',
};

/** Code keeps one workspace for the whole run. Each of its agents has one, named after its task. */
export const CODE_WORKSPACE = 'code';

export function agentWorkspace({ name, snapshot }: { name: string; snapshot: string }): string {
  return `agent.${name}.${snapshot.slice(0, 12)}`;
}

export async function deliver(context: RunContext, commit: string): Promise<string> {
  const { area, record } = context;
  if (commit !== record.work.head)
    throw new Mismatch(`The workflow had the run at ${commit}, and the journal at ${record.work.head}.`);
  await appendEvents(context, { type: 'phase', phase: 'deliver' });
  const [branch] = await Promise.all([putOnBranch(context, commit), area.stopCommands()]);
  await sayIfBehind(context, commit);
  return branch;
}

/** A follow-up goes on with the branch before it, unless that would take force. */
async function putOnBranch(context: RunContext, commit: string): Promise<string> {
  const { area, record, runId } = context;
  const [own, shared] = [ownBranch(runId), record.lineage?.branch];
  if (shared) {
    const obstacle = await advanceBranch(cloneOf(area), shared, commit);
    if (!obstacle) return shared.name;
    const advice = {
      moved: ` To join them: septet continue ${runId} --catch-up ${shared.name}`,
      'checked-out': ` To take it there: git merge --ff-only ${own}`,
      refused: '',
    }[obstacle];
    const warning = `${shared.name} ${OBSTACLES[obstacle]}, so it is left alone, and the result is on ${own}.${advice}`;
    await appendEvents(context, { type: 'warned', warnings: [warning] });
  }
  await area.repository.deliver(own, commit);
  return own;
}

/** The work is delivered, so a repository that cannot answer this stops nothing. */
async function sayIfBehind(context: RunContext, commit: string): Promise<void> {
  const { startBranch } = context.run;
  if (!startBranch) return;
  const behind = await behindBranch(cloneOf(context.area), startBranch, commit).catch((error: unknown) =>
    error instanceof GitError || error instanceof UsageError ? undefined : Promise.reject(error),
  );
  if (behind) await appendEvents(context, { type: 'behind', branch: shortRef(startBranch), ...behind });
}

/**
 * A cancel does not rely on the configuration, which may be the very thing that is broken. The workspaces themselves
 * know which files were supplied and must stay out of commits. No model reads on.
 */
export function configForKeeping(host: Omit<WorkerServices, 'gateway'>, run: StoredRun): Config {
  const dir = join(host.home.runDir(run.runId), 'workspaces');
  const files = (existsSync(dir) ? readdirSync(dir) : []).flatMap((name) => privatePathsIn(join(dir, name)));
  const serve = { repos: unlessFails(() => configOf(host, run).serve.repos) };
  return Config.parse({ serve, repos: { [run.repo]: { files: [...new Set(files)], showEncrypted: true } } });
}

/** Puts all that Code and its agents have written, committed or not, on a branch that says what it is. */
export async function keepUnfinished(context: RunContext): Promise<{ branch?: string; commit?: string }> {
  const { area, record, store, runId } = context;
  await area.stopCommands();
  if (!record.stages.current || record.review) return {};

  const epoch = await store.transcripts.nextEpoch();
  const open = async (name: string, commit: string): Promise<Workspace> => {
    const workspace = await area.openWorkspace({ name, commit, commands: record.setup.commands, epoch });
    await workspace.takeBack();
    return workspace;
  };
  const head = record.work.head ?? area.base;
  const beforeAgents = area.hasWorkspace(CODE_WORKSPACE) ? undefined : record.work.agents[0]?.snapshot;
  const code = await open(CODE_WORKSPACE, head);
  if (beforeAgents) await code.merge({ from: head, to: beforeAgents, label: 'before the agents' });
  for (const agent of record.work.agents.filter(({ access }) => access === 'write')) {
    const { name, snapshot, result } = agent;
    const started = !result && area.hasWorkspace(agentWorkspace(agent));
    const to = started ? await (await open(agentWorkspace(agent), snapshot)).snapshot(name) : result?.commit;
    if (to) await code.merge({ from: snapshot, to, label: name });
  }
  const message = `Unfinished work of run ${runId}\n\nThe run was cancelled. This commit has passed neither gate nor review.`;
  const committed = await code.commit({ message, hooks: false }).catch((error: unknown) => {
    // Work that is being put aside is better kept unsigned than not at all.
    if (error instanceof SigningFailure) return { rejected: error.message };
    throw error;
  });
  const commit = 'commit' in committed ? committed.commit : await code.snapshot(message, { forBranch: true });
  await showUnfinished(context, commit).catch(() => undefined);
  if (commit === record.work.start) return { commit };
  const branch = `${ownBranch(runId)}-unfinished`;
  await area.repository.deliver(branch, commit);
  return { branch, commit };
}

/** Only the real configuration says which values to hide. If that is broken, the diff stays as Code last had it. */
async function showUnfinished(context: RunContext, commit: string): Promise<void> {
  await keepDiff(await openRun(context, context), commit);
  await context.store.blobs.remove(context.runId, LIVE_DIFF);
}

/** For a run that ends with no branch. Delivering and cancelling do this themselves. */
export function stopCommands({ area }: RunContext): Promise<void> {
  return area.stopCommands();
}
