import type { Config, Env } from '../domain/config';
import { messageOf, UsageError } from '../domain/errors';
import { issueLinkIn } from '../domain/forge/issue';
import { formTeam } from '../domain/models/team';
import { workflowQueue, type RunOptions } from '../domain/questions/signals';
import { checkedTask, titleOf } from '../domain/run/task';
import { inspectSource, withoutCredentials } from '../infra/git';
import { branchNamedBy } from '../infra/history';
import { newRunId } from '../infra/run-id';
import { workflowVersion } from '../infra/stack/build';
import { refuseIfOpen } from '../infra/stack/other-users';
import { saveImages } from '../infra/store/images';
import type { NewRun } from '../infra/store/runs';
import type { Store } from '../infra/store/store';
import { startWorkflow } from '../infra/workflow/start';
import { commitChanges } from '../lib/workspace/git/persons-changes';
import { suppliedFiles } from '../lib/workspace/repo-settings';
import { readAttachments } from './attachments';
import type { LoadedConfig } from './configuration';
import type { Connections } from './connections';
import type { StartedRun, StartOptions } from './types';

/** Checks all that it can before any server starts, so that bad input is refused at once. */
export async function startRun(
  connections: Connections,
  {
    task: written,
    attach,
    repo = '.',
    from,
    approvePlan,
    quick,
    withChanges,
    startBranch: known,
  }: StartOptions & { startBranch?: string },
  { solo }: Pick<RunOptions, 'solo'> = {},
): Promise<StartedRun> {
  const { images, tagged } = await readAttachments(attach);
  const given = checkedTask(written);
  refuseCredentials(repo);
  if (withChanges && from !== undefined) {
    throw new UsageError('Your changes lie on top of HEAD, so give --with-changes or --from, not both.');
  }
  const { source, ...found } = await inspectSource(repo, from);
  const loaded = await connections.loadConfig(connections.configFile);
  formTeam(loaded.config, connections.env);
  const task = tagged(await withIssue(connections, given, loaded.config));
  const startBranch = known ?? (await branchNamedBy(source, from));
  const start = withChanges ? await takeChanges(source, found.commit, loaded.config, connections.env) : found;

  const kind = quick ? 'quick' : undefined;
  const runId = await launch(
    connections,
    { loaded, title: titleOf(task), images, approvePlan, kind, solo },
    (run, store) => store.runs.create({ ...run, task, repo: source, from: start.commit, startBranch }),
  );
  return { runId, ...start };
}

export function refuseCredentials(repo: string): void {
  if (withoutCredentials(repo) !== repo) {
    throw new UsageError(
      `A run's repository is stored and shown, so give it as ${withoutCredentials(repo)}, and the login to git's credential helper.`,
    );
  }
}

export async function takeChanges(
  source: string,
  head: string | undefined,
  config: Config,
  env: Env,
): Promise<Omit<StartedRun, 'runId'>> {
  const supplied = suppliedFiles(source, config, env);
  const { commit, ...changes } = await commitChanges(source, head, supplied);
  return { commit, dirty: changes.leftOut.length > 0, changes };
}

interface Launch extends Pick<StartOptions, 'approvePlan'>, Pick<RunOptions, 'kind' | 'solo'> {
  loaded: LoadedConfig;
  title: string;
  images: Uint8Array[];
}

/** Starts the servers, has `create` store the run, and starts its workflow. Returns its id. */
export async function launch(
  connections: Connections,
  { loaded, title, images, approvePlan, kind, solo }: Launch,
  create: (run: Omit<NewRun, 'task' | 'repo' | 'from'>, store: Store) => Promise<unknown>,
): Promise<string> {
  const { fleet, limits } = loaded.config;
  const historyLimit = historyLimitIn(connections.env);
  refuseIfOpen(connections, (await connections.ensureStack(loaded)).temporal.open);
  const store = await connections.store();
  const runId = newRunId();
  const host = connections.home.id;
  const owner = connections.actor;
  const person = connections.member?.person;
  const author = person && { name: person.name, email: person.email };
  const options: RunOptions = { kind, approvedBy: approvePlan || kind ? owner : undefined, solo, historyLimit };
  await connections.withTemporal(async (temporal) => {
    await create({ runId, title, owner, author, configFile: loaded.file, host, limits, options }, store);
    try {
      await saveImages(store.blobs, runId, images);
      const place = { temporal, taskQueue: workflowQueue(host, fleet), version: workflowVersion() };
      await startWorkflow(place, { ...options, runId, title });
    } catch (error) {
      // If Temporal started it after all, it finds no run and ends.
      await store.runs.remove(runId);
      const cause = messageOf((error as Error).cause ?? error);
      throw new UsageError(`Temporal did not start the run: ${cause}. Check it with septet doctor, then try again.`);
    }
  });
  return runId;
}

async function withIssue({ member, env }: Connections, task: string, config: Config): Promise<string> {
  const link = issueLinkIn(task);
  // The server's token may read more than its members should.
  if (!link || (link.words && member && !member.knownAs(link.repo))) return task;
  member?.allowed(link.repo);
  const { fetchIssue } = await import('../activities/pull-request/issue');
  return checkedTask((await fetchIssue(link, config, env)) ?? task);
}

function historyLimitIn({ SEPTET_HISTORY_LIMIT: limit }: Env): number | undefined {
  if (!limit) return undefined;
  if (/^[1-9]\d*$/.test(limit)) return Number(limit);
  throw new UsageError('SEPTET_HISTORY_LIMIT must be a number of events, such as 1000.');
}
