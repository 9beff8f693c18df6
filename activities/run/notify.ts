import { spawn } from 'node:child_process';
import { log as activityLog } from '@temporalio/activity';
import type { Config } from '../../domain/config';
import { messageOf } from '../../domain/errors';
import { secretVariables } from '../../domain/variables';
import { configOf, storedRun, type WorkerServices } from './context';

const TIMEOUT_MS = 30_000;

/**
 * Starts the operator's command for each notice that is due: those of one run, or all on a queue, whose `config` is
 * for notices about no run. Nothing waits for the command, and the message reaches it only as a variable.
 */
export async function notify(
  host: Omit<WorkerServices, 'gateway'>,
  of: { runId?: string; queue?: string; config?: Config },
  log: Pick<typeof activityLog, 'warn'> = activityLog,
): Promise<void> {
  const { store, home } = host;
  // The worker's next sweep sends what an outage keeps from being sent now.
  for (const { key, runId, event, message } of await store.notices.due(home.id, of).catch(() => [])) {
    const failed = (error: unknown): void => log.warn('The notify command failed', { runId, error: messageOf(error) });
    try {
      const run = runId ? await storedRun(store, runId) : undefined;
      const config = run ? configOf(host, run) : of.config;
      if (!config?.notify) await store.notices.passOver(key, home.id);
      if (!config?.notify || !(await store.notices.take(key))) continue;
      const keys = new Set(secretVariables(config));
      const env = {
        ...Object.fromEntries(Object.entries(host.env).filter(([name]) => !keys.has(name))),
        SEPTET_RUN: runId ?? '',
        SEPTET_OWNER: run?.owner ?? '',
        SEPTET_EVENT: event,
        SEPTET_MESSAGE: runId ? `Run ${runId}: ${message}` : message,
      };
      spawn(config.notify, { shell: true, env, stdio: 'ignore', timeout: TIMEOUT_MS, killSignal: 'SIGKILL' })
        .on('error', failed)
        .on('exit', (code) => code === 0 || failed(`exit code ${code}`));
    } catch (error) {
      failed(error);
    }
  }
}
