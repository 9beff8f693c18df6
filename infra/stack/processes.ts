import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses } from '../process-table';

/** Names one process for good: a pid alone is handed out again, within a boot and after one. */
export interface ProcessId {
  pid: number;
  birth: string;
}

export function identify(pid: number): ProcessId {
  return { pid, birth: birthOf(pid) ?? 'unborn' };
}

export function isRunning({ pid, birth }: ProcessId): boolean {
  return Number.isInteger(pid) && birth !== undefined && birthOf(pid) === birth;
}

/** Asks the process to stop, kills it after `graceMs`, and returns when it is gone. */
export async function stopProcess(id: ProcessId, signal: NodeJS.Signals, graceMs: number): Promise<void> {
  send(id, signal);
  send(id, 'SIGCONT');
  const deadline = Date.now() + graceMs;
  while (isRunning(id)) {
    if (Date.now() > deadline) send(id, 'SIGKILL');
    await sleep(20);
  }
}

function send(id: ProcessId, signal: NodeJS.Signals): void {
  try {
    if (isRunning(id)) process.kill(id.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

function birthOf(pid: number): string | undefined {
  return pid > 0 ? listProcesses(pid)[0]?.birth : undefined;
}
