import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const GRACE_MS = 2_000;
const GIVE_UP_MS = 20_000;
const POLL_MS = 15;

export interface Process {
  pid: number;
  parent: number;
  group: number;
  environment: string;
  /** Known only where there is a /proc. */
  session?: number;
  stdout?: string;
}

/** Some processes, and the way to signal them by the ids that they have there. */
export interface ProcessTable {
  list(): Process[];
  signal(pids: number[], signal: 'SIGTERM' | 'SIGKILL'): void;
}

export const hostProcesses: ProcessTable = {
  list: () => (existsSync('/proc/self/stat') ? listFromProc('/proc') : listFromPs()),
  signal: (pids, signal) => pids.forEach((pid) => unlessGone(() => process.kill(pid, signal))),
};

export function listFromProc(proc: string): Process[] {
  const pids = unlessGone(() => readdirSync(proc))?.filter((name) => /^\d+$/.test(name)) ?? [];
  return pids.flatMap((pid) => {
    const stat = unlessGone(() => readFileSync(`${proc}/${pid}/stat`, 'latin1'));
    if (!stat) return [];
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (state === 'Z') return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: Number(session),
      environment: unlessGone(() => readFileSync(`${proc}/${pid}/environ`, 'latin1')) ?? '',
      stdout: unlessGone(() => readlinkSync(`${proc}/${pid}/fd/1`)),
    };
  });
}

/** With flags that BSD's ps and Linux's share. */
export function listFromPs(): Process[] {
  const columns = ['pid=', 'ppid=', 'pgid=', 'state=', 'command='].flatMap((column) => ['-o', column]);
  const table = execFileSync('ps', ['axeww', ...columns], { encoding: 'latin1', maxBuffer: Infinity });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(([, pid, parent, group, rest = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    environment: rest,
  }));
}

/**
 * Ends the processes that are `ours`, with their children and their groups: politely at first, then by force.
 * Each command starts in a group of its own, so none of those groups can hold a stranger.
 */
export async function endProcesses(table: ProcessTable, ours: (process: Process) => boolean): Promise<void> {
  const started = Date.now();
  let known = new Set<number>();
  for (;;) {
    const found = withRelatives(table.list(), (each) => known.has(each.pid) || ours(each));
    if (found.length === 0) return;
    const waited = Date.now() - started;
    if (waited > GIVE_UP_MS) throw new Error(`Processes ${found.join(', ')} did not end on SIGKILL.`);
    const unwarned = found.filter((pid) => !known.has(pid));
    if (waited > GRACE_MS) table.signal(found, 'SIGKILL');
    else if (unwarned.length > 0) table.signal(unwarned, 'SIGTERM');
    known = new Set(found);
    await sleep(POLL_MS);
  }
}

function withRelatives(all: Process[], isRoot: (process: Process) => boolean): number[] {
  const family = new Set(all.filter(isRoot));
  for (const member of family) {
    for (const other of all) if (other.parent === member.pid || other.group === member.group) family.add(other);
  }
  return [...family].map(({ pid }) => pid);
}

/** A process can end at any moment, and another user's cannot be read. */
function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
