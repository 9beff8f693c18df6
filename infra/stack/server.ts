import { setTimeout as sleep } from 'node:timers/promises';
import { StoppedOnPurpose, wentDownSince } from './choices';
import { type Daemon, type DaemonRecord, type StackOptions, StartFailure } from './daemon';

const ATTEMPTS = 12;

/** Another process took the port since it was seen free, or the children of a killed Postgres are still ending. */
const PASSING_FAILURE = /address already in use|shared memory block .* still in use/i;

interface Server<Details> {
  daemon: Daemon<Details>;
  launch(): Promise<DaemonRecord<Details>>;
  isReady(record: DaemonRecord<Details>): boolean | Promise<boolean>;
}

/** Finds the server running, finishes a start that a killed command began, or starts it. */
export async function ensureServer<Details>(
  server: Server<Details>,
  { home, openedAt }: StackOptions,
): Promise<DaemonRecord<Details>> {
  const { daemon } = server;
  const running = daemon.running();
  if (running?.ready) return running;
  return daemon.locked(async () => {
    for (let attempt = 1; ; attempt++) {
      if (!daemon.running() && wentDownSince(home, openedAt)) throw new StoppedOnPurpose();
      const record = daemon.running() ?? (await server.launch());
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
