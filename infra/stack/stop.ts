import type { Home } from '../home';
import { Daemon, type DaemonName } from './daemon';
import { type ProcessId, stopProcess } from './processes';
import { stopServer } from './server';
import { WORKER_STOP_GRACE_MS } from './worker';

const SERVERS = ['temporal', 'postgres'] as const;

/** The pids of the home's processes that are running. */
export function stackPids(home: Home): Partial<Record<DaemonName, number>> {
  const pidOf = (name: DaemonName): number | undefined => new Daemon(home, name).running()?.pid;
  return { temporal: pidOf('temporal'), postgres: pidOf('postgres'), worker: pidOf('worker') };
}

export function runningServers(home: Home): ProcessId[] {
  return SERVERS.flatMap((name) => new Daemon(home, name).running() ?? []);
}

/** Stops the home's worker and its private servers, and returns the names of those that ran. Their data stays. */
export async function stopStack(home: Home): Promise<DaemonName[]> {
  // The worker goes first: it needs the servers to drain, and would start them again.
  const worker = await stopDaemon(new Daemon(home, 'worker'), (id) => stopProcess(id, 'SIGTERM', WORKER_STOP_GRACE_MS));
  const servers = await Promise.all(SERVERS.map((name) => stopDaemon(new Daemon(home, name), stopServer)));
  return worker.concat(...servers);
}

async function stopDaemon(daemon: Daemon, stop: (id: ProcessId) => Promise<void>): Promise<DaemonName[]> {
  const stopNow = async (): Promise<DaemonName[]> => {
    const running = daemon.running();
    if (running) await stop(running);
    return running ? [daemon.name] : [];
  };
  if (!daemon.isKnown()) return [];
  // The lock waits for a start that is under way. It cannot be taken on a full disk, and stopping must work there too.
  return daemon.locked(stopNow).catch(stopNow);
}
