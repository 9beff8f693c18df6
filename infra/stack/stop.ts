import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../home';
import { Daemon, type DaemonName } from './daemon';
import { WORKER_STOP_GRACE_MS, workerDaemon } from './worker';

const SERVER_STOP_GRACE_MS = 10_000;

/** The pids of the home's processes that are running. */
export function stackPids(home: Home): Partial<Record<DaemonName, number>> {
  const pidOf = (name: DaemonName): number | undefined => new Daemon(home, name).running()?.pid;
  return { temporal: pidOf('temporal'), postgres: pidOf('postgres'), worker: pidOf('worker') };
}

/** Stops the home's worker and its private servers, and returns the names of those that ran. Their data stays. */
export async function stopStack(home: Home): Promise<DaemonName[]> {
  if (!existsSync(join(home.dir, 'stack'))) return [];
  const worker = workerDaemon(home);
  // The worker goes first: it needs the servers to drain, and would start them again.
  return worker.locked(async () => {
    const stopped: DaemonName[] = (await worker.stop('SIGTERM', WORKER_STOP_GRACE_MS)) ? ['worker'] : [];
    const stopServer = async (name: DaemonName): Promise<DaemonName[]> => {
      const server = new Daemon(home, name);
      // On SIGTERM, Postgres would wait for its clients to leave.
      return (await server.locked(() => server.stop('SIGINT', SERVER_STOP_GRACE_MS))) ? [name] : [];
    };
    return stopped.concat(...(await Promise.all([stopServer('temporal'), stopServer('postgres')])));
  });
}
