import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Config } from '../../domain/config';
import { Mismatch } from '../../domain/run/hold';
import type { StoredRun } from '../../infra/store/runs';
import { ignoredIn } from '../../lib/workspace/git/git-view';
import { SigningFailure } from '../../lib/workspace/git/signing';
import type { Workspace } from '../../lib/workspace/types';
import { appendEvents, type WorkerServices, type RunContext } from './context';

/** Code keeps one workspace for the whole run. Each of its agents has one, named after its task. */
export const CODE_WORKSPACE = 'code';

export function agentWorkspace({ name, snapshot }: { name: string; snapshot: string }): string {
  return `agent.${name}.${snapshot.slice(0, 12)}`;
}

export async function deliver(context: RunContext, commit: string): Promise<string> {
  const { area, record, runId } = context;
  if (commit !== record.work.head)
    throw new Mismatch(`The workflow had the run at ${commit}, and the journal at ${record.work.head}.`);
  const branch = `septet/${runId}`;
  await appendEvents(context, { type: 'phase', phase: 'deliver' });
  await Promise.all([area.stopCommands(), area.repository.deliver(branch, commit)]);
  return branch;
}

/**
 * A cancel does not read the configuration, which may be the very thing that is broken. All that it needs of it is
 * which files were supplied and must stay out of commits, and the workspaces themselves know that.
 */
export function configForKeeping({ home }: Pick<WorkerServices, 'home'>, { runId, repo }: StoredRun): Config {
  const dir = join(home.runDir(runId), 'workspaces');
  const files = (existsSync(dir) ? readdirSync(dir) : []).flatMap((name) => ignoredIn(join(dir, name, 'git')));
  return Config.parse({ repos: { [repo]: { files: [...new Set(files)] } } });
}

/** Puts all that Code and its agents have written, committed or not, on a branch that says what it is. */
export async function keepUnfinished(context: RunContext): Promise<{ branch?: string; commit?: string }> {
  const { area, record, store, runId } = context;
  await area.stopCommands();
  if (!record.stages.current) return {};

  const epoch = await store.transcripts.nextEpoch();
  const open = (name: string, commit: string): Promise<Workspace> =>
    area.openWorkspace({ name, commit, commands: record.setup.commands, epoch });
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
  const commit = 'commit' in committed ? committed.commit : await code.snapshot(message);
  if (commit === area.base) return { commit };
  const branch = `septet/${runId}-unfinished`;
  await area.repository.deliver(branch, commit);
  return { branch, commit };
}
