// Forgetting runs: one that a person names, and those that are past the configured age.
import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Client } from '@temporalio/client';
import { messageOf, unlessFails, UsageError } from '../../domain/errors';
import { loadConfig } from '../../infra/config';
import { removeWorkArea } from '../../lib/workspace/work-area';
import { configOf, type WorkerServices } from './context';

type Services = Omit<WorkerServices, 'gateway'> & {
  withTemporal(work: (temporal: Client) => Promise<void>): Promise<void>;
};

export interface Removed {
  runId: string;
  /** Says what Temporal still has. */
  warning?: string;
}

/** Its branch and its pull request are the person's, and stay. Other hosts remove their folders when they next look. */
export async function forgetRun(services: Services, runId: string): Promise<Removed> {
  const { store } = services;
  const { endedAt, pullRequest } = (await store.runs.get(runId)) ?? {};
  if (!endedAt) {
    throw new UsageError(`Run ${runId} has not ended. Stop it first, with septet cancel ${runId}.`);
  }
  if (pullRequest?.followedBy) {
    const { followedBy, url } = pullRequest;
    throw new UsageError(
      `Run ${followedBy} follows ${url}, and needs this one. Stop it first, with septet cancel ${followedBy}.`,
    );
  }
  await store.forgotten.add(runId);
  await removeForgottenFolders(services);
  try {
    await services.withTemporal((temporal) => deleteWorkflows(temporal, runId));
    return { runId };
  } catch (error) {
    return { runId, warning: `Temporal keeps its history until that expires: ${messageOf(error)}` };
  }
}

export async function removeForgottenFolders({ store, home }: Pick<Services, 'store' | 'home'>): Promise<void> {
  const folder = dirname(home.runDir('any'));
  for (const runId of existsSync(folder) ? await store.forgotten.among(readdirSync(folder)) : []) {
    await removeWorkArea(home.runDir(runId));
    await rm(home.shownFile(runId), { force: true });
  }
}

/**
 * Forgets the runs that are past `retention`: this host's, and in a fleet any host's. Each goes by its own
 * configuration, so the file that a worker happened to be started with costs no other file's runs.
 */
export async function forgetOldRuns(services: Services, signal?: AbortSignal): Promise<string[]> {
  const { store, home, env, configFile } = services;
  const forgotten: string[] = [];
  for (const file of new Set([undefined, configFile])) {
    // A file that is gone or broken forgets nothing.
    const { retention, fleet } = unlessFails(() => loadConfig({ file, home, env })) ?? {};
    for (const runId of retention ? await store.forgotten.due(retention, fleet ? undefined : home.id) : []) {
      if (signal?.aborted || !(await mayGo(services, runId))) continue;
      await forgetRun(services, runId);
      forgotten.push(runId);
    }
  }
  return forgotten;
}

/** Age alone takes neither work that is on no branch nor the record behind an open pull request. */
async function mayGo(services: Services, runId: string): Promise<boolean> {
  const run = await services.store.runs.get(runId);
  if (!run?.endedAt || run.pullRequest?.state === 'open' || run.pullRequest?.followedBy) return false;
  const retention = unlessFails(() => configOf(services, run).retention) ?? Infinity;
  const { end, stages } = await services.store.record(runId);
  return Date.now() - Date.parse(run.endedAt) > retention && !(end?.failure && stages.current);
}

async function deleteWorkflows(temporal: Client, workflowId: string): Promise<void> {
  // The list lags a little, so the latest execution is asked for by itself.
  const latest = await temporal.workflow.getHandle(workflowId).describe().catch(unlessGone);
  const executions = new Set(latest ? [latest.runId] : []);
  for await (const { runId } of temporal.workflow.list({ query: `WorkflowId = '${workflowId}'` }))
    executions.add(runId);
  const { namespace } = temporal.options;
  for (const runId of executions) {
    await temporal.workflowService
      .deleteWorkflowExecution({ namespace, workflowExecution: { workflowId, runId } })
      .catch(unlessGone);
  }
}

function unlessGone(error: Error & { code?: number }): undefined {
  const NOT_FOUND = 5;
  if (error.name === 'WorkflowNotFoundError' || error.code === NOT_FOUND) return undefined;
  throw error;
}
