import { setTimeout as sleep } from 'node:timers/promises';
import { StoppedOnPurpose, wentDownSince } from './choices';
import { type Daemon, type DaemonRecord, type StackOptions, StartFailure } from './daemon';
import { stopProcess } from './processes';

const ATTEMPTS = 12;
const STOP_GRACE_MS = 10_000;

/** Another process took the port since it was seen free, or the children of a killed Postgres are still ending. */
const PASSING_FAILURE = /address already in use|shared memory block .* still in use/i;

interface Server<Details> {
  daemon: Daemon<Details>;
  launch(): Promise<DaemonRecord<Details>>;
  /** One that runs but is not whole is left for `launch` to replace. */
  isWhole?(record: DaemonRecord<Details>): boolean;
  isReady(record: DaemonRecord<Details>): boolean | Promise<boolean>;
}

/** Finds the server running, finishes a start that a killed command began, or starts it. */
export async function ensureServer<Details>(
  server: Server<Details>,
  { home, openedAt }: StackOptions,
): Promise<DaemonRecord<Details>> {
  const { daemon } = server;
  const find = (): DaemonRecord<Details> | undefined => {
    const record = daemon.running();
    return record && server.isWhole?.(record) === false ? undefined : record;
  };
  const running = find();
  if (running?.ready) return running;
  return daemon.locked(async () => {
    for (let attempt = 1; ; attempt++) {
      if (!daemon.running() && wentDownSince(home, openedAt)) throw new StoppedOnPurpose();
      const record = find() ?? (await server.launch());
      if (record.ready) return record;
      try {
        await daemon.until(record, () => server.isReady(record));
        return daemon.save({ ...record, ready: true });
      } catch (error) {
        if (attempt === ATTEMPTS || !(error instanceof StartFailure && PASSING_FAILURE.test(error.log))) throw error;
        await sleep(attempt * 100);
      }
    }
  });
}

export async function stopServer(server: DaemonRecord<object>): Promise<void> {
  // On SIGTERM, Postgres would wait for its clients to leave.
  await stopProcess(server, 'SIGINT', STOP_GRACE_MS);
  if (server.companion) await stopProcess(server.companion, 'SIGKILL', 0);
}
