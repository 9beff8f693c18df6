import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Names one process for good: a pid alone is handed out again, within a boot and after one. */
export interface ProcessId {
  pid: number;
  birth: string;
}

export function identify(pid: number): ProcessId {
  return { pid, birth: birthOf(pid) ?? 'unborn' };
}

export function isRunning({ pid, birth }: ProcessId): boolean {
  return Number.isInteger(pid) && pid > 0 && birth !== undefined && birthOf(pid) === birth;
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

/** When the process started; nothing for one that has ended, reaped or not. */
function birthOf(pid: number): string | undefined {
  return process.platform === 'linux' ? birthFromProc(pid) : birthFromPs(pid);
}

function birthFromProc(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, threads, startTicks] = [fields[0], fields[17], fields[19]];
    // A dying process shows as a zombie while its last threads still hold its ports and files.
    if (state === 'Z' && Number(threads) <= 1) return undefined;
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}.${startTicks}`;
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

function birthFromPs(pid: number): string | undefined {
  const { stdout } = spawnSync('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  const [state, ...started] = stdout.trim().split(/\s+/);
  return state && !state.startsWith('Z') ? started.join('.') : undefined;
}
