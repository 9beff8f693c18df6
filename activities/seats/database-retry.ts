import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseDown } from '../../infra/store/database';

const PAUSE_MS = 500;
const TRIES = 120;

/** Repeats a write while Postgres restarts, so that a reply that was paid for is not lost to it. The write must be idempotent. */
export async function retryWhileDatabaseDown<T>(signal: AbortSignal, write: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof DatabaseDown) || tries === TRIES) throw error;
      await sleep(PAUSE_MS, undefined, { signal });
    }
  }
}
