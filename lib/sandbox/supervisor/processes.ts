import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, unlessGone, type Process } from '../../../infra/process-table';

const GRACE_MS = 2_000;
const GIVE_UP_MS = 20_000;
const POLL_MS = 15;

/** Some processes, and the way to signal them by the ids that they have there. */
export interface ProcessTable {
  list(): Process[];
  signal(pids: number[], signal: 'SIGTERM' | 'SIGKILL'): void;
}

export const hostProcesses: ProcessTable = {
  list: () => listProcesses(),
  signal: (pids, signal) => pids.forEach((pid) => unlessGone(() => process.kill(pid, signal))),
};

/**
 * Ends the processes that are `ours`, with their children and their groups: politely at first, then by force.
 * Each command starts in a group of its own, so none of those groups can hold a stranger.
 */
export async function endProcesses(
  table: ProcessTable,
  ours: (process: Process) => boolean,
  graceMs = GRACE_MS,
): Promise<void> {
  const started = Date.now();
  let known = new Set<number>();
  for (;;) {
    const found = withRelatives(table.list(), (each) => known.has(each.pid) || ours(each)).map(({ pid }) => pid);
    if (found.length === 0) return;
    const waited = Date.now() - started;
    if (waited > GIVE_UP_MS) throw new Error(`Processes ${found.join(', ')} did not end on SIGKILL.`);
    const unwarned = found.filter((pid) => !known.has(pid));
    if (waited >= graceMs) table.signal(found, 'SIGKILL');
    else if (unwarned.length > 0) table.signal(unwarned, 'SIGTERM');
    known = new Set(found);
    await sleep(POLL_MS);
  }
}

export function withRelatives(all: Process[], isRoot: (process: Process) => boolean): Process[] {
  const family = new Set(all.filter(isRoot));
  for (const member of family) {
    for (const other of all) if (other.parent === member.pid || other.group === member.group) family.add(other);
  }
  return [...family];
}
