import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../domain/errors';
import { hasEnded, isDone, type RunView } from '../domain/run/run-view';
import { LIVE_DIFF } from '../infra/store/blobs';
import type { Store } from '../infra/store/store';
import type { Connections } from './connections';
import { clip, oneLine } from './wording';

const POLL_MS = 250;
const STACK_CHECK_MS = 5000;
/** How long the database or the server may stay away before a watcher gives up. */
export const OUTAGE_MS = 300_000;

export function checkedPrefix(prefix: string): string {
  const wanted = prefix.trim().toLowerCase();
  if (wanted === '') throw new UsageError("The run's id is empty. Take one from septet list.");
  if (!/^\w[\w.-]*$/.test(wanted)) throw noRun(wanted);
  return wanted;
}

function noRun(prefix: string): UsageError {
  return new UsageError(`There is no run "${clip(oneLine(prefix), 40)}". Take an id from septet list.`);
}

/** The id of the one run that starts with `prefix`. */
export async function findRun(connections: Connections, prefix: string): Promise<string> {
  const wanted = checkedPrefix(prefix);
  const ids = await connections.read((store) => store.runs.find(wanted));
  const [latest] = ids;
  if (!latest) throw noRun(wanted);
  if (ids.includes(wanted)) return wanted;
  if (ids.length === 1) return latest;
  throw new UsageError(
    `Several runs start with "${wanted}", such as ${ids.slice(0, 5).join(', ')}. Type more of the id.`,
  );
}

/** The latest run of a repository with one of these names, or else of all. For a member, it is one of their own. */
export async function latestRun(
  connections: Connections,
  names: string[],
): Promise<{ runId?: string; elsewhere: boolean }> {
  const { member } = connections;
  const owner = member?.person.name;
  const repos = member ? names.flatMap((name) => member.knownAs(name) ?? []) : names;
  const here = await connections.read((store) => store.runs.latest({ owner, repos }));
  return { runId: here ?? (await connections.read((store) => store.runs.latest({ owner }))), elsewhere: !here };
}

export async function statusOf(connections: Connections, runId: string): Promise<RunView> {
  await revive(connections);
  return viewOf(connections, runId);
}

export function viewOf(connections: Connections, runId: string): Promise<RunView> {
  return connections.read((store) => store.view(runId));
}

export async function configFileOf(connections: Connections, runId: string): Promise<string | undefined> {
  return (await connections.read((store) => store.runs.get(runId)))?.configFile;
}

/** After a reboot nothing runs, so whoever looks at any run sets this home's unfinished ones going again. */
export async function revive(connections: Connections): Promise<void> {
  if (connections.workerIsUp) return;
  const unfinished = await connections.read((store) => store.runs.unfinishedOn(connections.home.id));
  try {
    for (const file of new Set(unfinished.map(({ configFile }) => configFile))) {
      await connections.ensureStack(await connections.tryConfig(file));
    }
  } catch (error) {
    connections.progress(`Runs stand still, because the worker could not be started: ${messageOf(error)}`);
  }
}

/** The run's view again and again, changed or not, until it has ended or `signal` aborts. */
export async function* poll(connections: Connections, runId: string, signal?: AbortSignal): AsyncGenerator<RunView> {
  let checkedAt = 0;
  let failingSince: number | undefined;
  while (!signal?.aborted) {
    let view: RunView | undefined;
    try {
      view = await viewOf(connections, runId);
      failingSince = undefined;
    } catch (error) {
      if (failingSince === undefined) connections.progress(`Waiting for the database: ${messageOf(error)}`);
      failingSince ??= Date.now();
      if (Date.now() - failingSince > OUTAGE_MS) throw error;
    }
    if (view) {
      yield view;
      if (hasEnded(view.status)) return;
      if (Date.now() - checkedAt > STACK_CHECK_MS) {
        // If the database has gone since the view was read, the next reading says so.
        await revive(connections).catch(() => undefined);
        checkedAt = Date.now();
      }
    }
    await sleep(view ? POLL_MS : 4 * POLL_MS, undefined, { signal }).catch(() => undefined);
  }
}

/** A run that follows a pull request changes nothing itself, and shows what is pushed there. */
export async function diffOf(store: Store, runId: string): Promise<string> {
  const { runs, blobs } = store;
  const { status = 'running', phase, pullRequest } = (await runs.get(runId)) ?? {};
  if (phase === 'follow' && pullRequest) return diffOf(store, pullRequest.runId);
  // A worker that was frozen may store a live diff at any time, and must not change what was delivered.
  const done = isDone(status);
  return (done ? undefined : await blobs.text(runId, LIVE_DIFF)) ?? (await blobs.text(runId, 'diff')) ?? '';
}
