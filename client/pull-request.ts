import { UsageError } from '../domain/errors';
import { namesOfRepository } from '../infra/history';
import type { Connections } from './connections';
import { configFileOf, findRun } from './runs';
import type { PullRequestOptions, PullRequestResult } from './types';

/** Works in this process, with the person's own token and git login, and needs no worker. */
export async function openPullRequest(
  connections: Connections,
  run: string | undefined,
  options: PullRequestOptions,
): Promise<PullRequestResult> {
  const { publish } = await import('../activities/pull-request/publish');
  const { home, env } = connections;
  const runId = run === undefined ? await latestHere(connections) : await findRun(connections, run);
  const { config } = await connections.loadConfig(connections.configFile ?? (await configFileOf(connections, runId)));
  return publish({ store: await connections.store(), home, env, config }, runId, options);
}

/** Other commands fall back on another repository's run. What is published cannot be taken back. */
async function latestHere(connections: Connections): Promise<string> {
  const repos = await namesOfRepository('.');
  const [latest] = await connections.read((store) => store.runs.find('', repos));
  if (latest) return latest;
  throw new UsageError('This folder is in no repository that has a run. Name one from septet list.');
}
