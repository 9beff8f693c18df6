import type { Connections } from './connections';
import { configFileOf, viewOf } from './runs';
import type { PullRequestOptions, PullRequestResult } from './types';

/** Works in this process, with the person's own token and git login, and needs no worker. */
export async function openPullRequest(
  connections: Connections,
  runId: string,
  options: PullRequestOptions,
): Promise<PullRequestResult> {
  const { publish } = await import('../activities/pull-request/publish');
  const { home, env } = connections;
  if (connections.member) connections.allowed((await viewOf(connections, runId)).repo);
  const { config } = await connections.loadConfig(connections.configFile ?? (await configFileOf(connections, runId)));
  return publish({ store: await connections.store(), home, env, config }, runId, options);
}
