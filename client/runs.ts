import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../domain/errors';
import { hasEnded, type RunView } from '../domain/run/run-view';
import { namesOfRepository } from '../infra/history';
import type { Connections } from './connections';
import { clip, oneLine } from './wording';

const POLL_MS = 250;
const STACK_CHECK_MS = 5000;
/** How long the database may stay away before a watcher gives up. */
const OUTAGE_MS = 300_000;

/** The id of the one run that starts with `prefix`, or of the latest in the repository that this process is in. */
export async function findRun(connections: Connections, prefix: string | undefined): Promise<string> {
  const wanted = prefix?.trim().toLowerCase();
  if (wanted === '') throw new UsageError("The run's id is empty. Take one from septet list.");
  if (wanted === undefined) return latestRun(connections);
  const ids = /^[\w.-]+$/.test(wanted) ? await connections.read((store) => store.runs.find(wanted)) : [];
  const [latest] = ids;
  if (!latest) throw new UsageError(`There is no run "${clip(oneLine(wanted), 40)}". Take an id from septet list.`);
  if (ids.includes(wanted)) return wanted;
  if (ids.length === 1) return latest;
  throw new UsageError(
    `Several runs start with "${wanted}", such as ${ids.slice(0, 5).join(', ')}. Type more of the id.`,
  );
}

async function latestRun(connections: Connections): Promise<string> {
  const repos = await namesOfRepository('.').catch(() => []);
  const [ofRepository] = await connections.read((store) => store.runs.find('', repos));
  if (ofRepository) return ofRepository;
  const [latest] = await connections.read((store) => store.runs.find(''));
  if (!latest) throw new UsageError('There are no runs yet. Start one with septet run "TASK", or try septet demo.');
  if (repos.length > 0) connections.progress(`This repository has no run, so this is the latest of all, ${latest}.`);
  return latest;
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
