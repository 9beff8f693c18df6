import { setTimeout as sleep } from 'node:timers/promises';
import { forgetOldRuns, removeForgottenFolders } from '../activities/run/forget';
import { messageOf } from '../domain/errors';
import { log } from './log';

const FOLDERS_MS = 10_000;
const RETENTION_MS = 3_600_000;

/** Until `signal` aborts: removes the folders of runs that were forgotten elsewhere, and forgets old runs. */
export async function keepHouse(services: Parameters<typeof forgetOldRuns>[0], signal: AbortSignal): Promise<void> {
  for (let due = 0; !signal.aborted; await sleep(FOLDERS_MS, undefined, { signal }).catch(() => undefined)) {
    try {
      await removeForgottenFolders(services);
      if (Date.now() < due) continue;
      const runs = await forgetOldRuns(services, signal);
      if (runs.length > 0) log.info('Runs past their retention are forgotten', { runs });
      due = Date.now() + RETENTION_MS;
    } catch (error) {
      if (!signal.aborted) log.warn('Housekeeping failed', { error: messageOf(error) });
    }
  }
}
