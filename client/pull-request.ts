import { UsageError } from '../domain/errors';
import { titleOf } from '../domain/run/task';
import { createFollowing } from '../infra/store/following';
import type { LoadedConfig } from './configuration';
import type { Connections } from './connections';
import { configFileOf, viewOf } from './runs';
import type { PullRequestOptions, PullRequestResult } from './types';

/** Works in this process, with the person's own token and git login. Only `follow` needs a worker. */
export async function openPullRequest(
  connections: Connections,
  named: string,
  { follow, ...options }: PullRequestOptions,
): Promise<PullRequestResult> {
  const [{ publish }, { formTeam }] = await Promise.all([
    import('../activities/pull-request/publish'),
    import('../domain/models/team'),
  ]);
  const { home, env } = connections;
  const { repo, kind, pullRequest } = await viewOf(connections, named);
  if (connections.member) connections.allowed(repo);
  const runId = (kind === 'follow' && pullRequest?.runId) || named;
  const loaded = await connections.loadConfig(connections.configFile ?? (await configFileOf(connections, runId)));
  const { config } = loaded;
  // A missing key is better found now than at the first comment.
  if (follow) formTeam(config, env);
  const published = await publish({ store: await connections.store(), home, env, config }, runId, options);
  if (!follow || published.state !== 'open') return published;
  return { ...published, followedBy: await startFollowing(connections, loaded, published) };
}

/** Returns the run that follows it, which may have done so before. */
async function startFollowing(
  connections: Connections,
  loaded: LoadedConfig,
  { runId, url }: PullRequestResult,
): Promise<string> {
  const { launch } = await import('./start');
  const { id, repo, followedBy } = (await connections.read((store) => store.pullRequests.of(runId)))!;
  if (followedBy) return connections.ensureStack(loaded).then(() => followedBy);
  const { rounds, usd } = loaded.config.follow;
  const first = (await connections.read((store) => store.record(runId))).lineage?.earlier[0]?.task;
  const title = titleOf(`Follow: ${titleOf(first ?? (await viewOf(connections, runId)).title)}`);
  const task = `Follow ${url} until it is merged or closed.`;
  return launch(connections, { loaded, title, images: [], kind: 'follow' }, async (run, store) => {
    await store.pullRequests.update(id, { look: { rounds, usd } });
    if (await createFollowing(store, id, { ...run, task, repo, from: undefined })) return;
    throw new UsageError(`Another command has just begun to follow ${url}. See septet list.`);
  });
}
