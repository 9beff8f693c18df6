import { spawn } from 'node:child_process';
import { log as activityLog } from '@temporalio/activity';
import { messageOf } from '../../domain/errors';
import { keyVariables } from '../../domain/models/providers';
import { configOf, storedRun, type WorkerServices } from './context';

const TIMEOUT_MS = 30_000;

/** Starts the operator's command. The run never waits for it, and the message reaches it only as a variable. */
export async function notify(
  host: Omit<WorkerServices, 'gateway'>,
  runId: string,
  notice: { event: string; message: string },
  log: Pick<typeof activityLog, 'warn'> = activityLog,
): Promise<void> {
  const failed = (error: unknown): void => log.warn('The notify command failed', { runId, error: messageOf(error) });
  try {
    const config = configOf(host, await storedRun(host.store, runId));
    if (!config.notify) return;
    const keys = new Set(keyVariables(config));
    const env = {
      ...Object.fromEntries(Object.entries(host.env).filter(([name]) => !keys.has(name))),
      SEPTET_RUN: runId,
      SEPTET_EVENT: notice.event,
      SEPTET_MESSAGE: `Run ${runId}: ${notice.message.replaceAll('\0', '')}`,
    };
    spawn(config.notify, { shell: true, env, stdio: 'ignore', timeout: TIMEOUT_MS, killSignal: 'SIGKILL' })
      .on('error', failed)
      .on('exit', (code) => code === 0 || failed(`exit code ${code}`));
  } catch (error) {
    failed(error);
  }
}
