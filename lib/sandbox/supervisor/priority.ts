import { writeFile } from 'node:fs/promises';
import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const NICE = 7;
/** Linux takes one such change in this time, from all ordinary users together. */
const RATE_LIMIT_MS = 100;

/** Lets the worker and Temporal go before a shell's commands, so that dozens of builds cost no heartbeat. */
export async function giveWay(pid: number): Promise<void> {
  try {
    setPriority(pid, NICE);
    // Where Linux shares the cores out by session, a process's own priority counts only within its session.
    while (!(await lowerSession(pid))) await sleep(RATE_LIMIT_MS);
  } catch {
    // The priority is lower already, or this system has no such setting. Commands run all the same.
  }
}

function lowerSession(pid: number): Promise<boolean> {
  return writeFile(`/proc/${pid}/autogroup`, String(NICE)).then(
    () => true,
    (error: NodeJS.ErrnoException) => (error.code === 'EAGAIN' ? false : Promise.reject(error)),
  );
}
