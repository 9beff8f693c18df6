import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify, type ProcessId } from '../../infra/stack/processes';

export interface Listed extends ProcessId {
  command: string;
}

/** The processes that work in `dir` or name it on their command line, those inside sandboxes included. Linux only. */
export function processesUnder(dir: string): Listed[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
      const inside = command.includes(`${dir}/`) || `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${dir}/`);
      return inside ? [{ ...identify(pid), command }] : [];
    } catch {
      // It has ended, or is another user's.
      return [];
    }
  });
}

/** Those that are still there after they have had time to end. */
export async function leftUnder(dir: string): Promise<Listed[]> {
  for (const deadline = Date.now() + 20_000; ; await sleep(100)) {
    const left = processesUnder(dir);
    if (left.length === 0 || Date.now() > deadline) return left;
  }
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
