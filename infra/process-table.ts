import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface Process {
  pid: number;
  parent: number;
  group: number;
  /** When it started, which tells it from a later process with the same id. */
  birth: string;
  environment: string;
  /** Known only where there is a /proc. */
  session?: number;
  stdout?: string;
  /** Its threads, and its dead children that it has not waited for: each takes one of the machine's process ids. */
  tasks: number;
  /** Bytes in use, with all that it shares. */
  memory: number;
  /** Its share of those, less what is a file's. Slow to find. */
  ownMemory: number;
}

/** The processes that have not ended: all of them, or only `pid`. */
export function listProcesses(pid?: number): Process[] {
  return process.platform === 'linux' ? listFromProc('/proc', pid) : listFromPs(pid);
}

export function listFromProc(proc: string, only?: number): Process[] {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  const pids = only ? [only] : (unlessGone(() => readdirSync(proc)) ?? []).map(Number).filter(Boolean);
  const dead: number[] = [];
  const living = pids.flatMap((pid) => {
    const stat = unlessGone(() => readFileSync(`${proc}/${pid}/stat`, 'latin1'));
    if (!stat) return [];
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [parent = 0, group = 0, session] = fields.slice(1, 4).map(Number);
    const tasks = Number(fields[17]) || 1;
    // A dying process shows as a zombie while its last threads still hold its ports and files.
    if (fields[0] !== 'Z' || tasks > 1) {
      return Object.assign(detailsIn(`${proc}/${pid}`), {
        pid,
        parent,
        group,
        session,
        tasks,
        birth: `${boot}.${fields[19]}`,
      });
    }
    dead.push(parent);
    return [];
  });
  const byId = new Map(living.map((each) => [each.pid, each]));
  for (const parent of dead.flatMap((pid) => byId.get(pid) ?? [])) parent.tasks++;
  return living;
}

/** Each takes a further file, so it is read only when it is asked for. */
function detailsIn(folder: string): Pick<Process, 'environment' | 'stdout' | 'memory' | 'ownMemory'> {
  const read = (file: string): string => unlessGone(() => readFileSync(`${folder}/${file}`, 'latin1')) ?? '';
  const bytes = (text: string, ...names: string[]): number[] =>
    names.map((name) => 1024 * Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0));
  let environment: string | undefined;
  return {
    get environment() {
      return (environment ??= read('environ'));
    },
    get stdout() {
      return unlessGone(() => readlinkSync(`${folder}/fd/1`));
    },
    get memory() {
      const [resident = 0, swapped = 0] = bytes(read('status'), 'VmRSS', 'VmSwap');
      return resident + swapped;
    },
    get ownMemory() {
      const [share = 0, ofFiles = 0, swapped = 0] = bytes(read('smaps_rollup'), 'Pss', 'Pss_File', 'SwapPss');
      return share > 0 ? share - ofFiles + swapped : this.memory;
    },
  };
}

/** With flags that BSD's ps and Linux's share. */
export function listFromPs(only?: number): Process[] {
  const columns = ['pid=', 'ppid=', 'pgid=', 'rss=', 'state=', 'lstart=', 'command='].flatMap((column) => [
    '-o',
    column,
  ]);
  const options = { encoding: 'latin1', maxBuffer: Infinity, env: { LC_ALL: 'C', TZ: 'UTC' } } as const;
  const { stdout } = spawnSync('/bin/ps', [...(only ? ['eww', '-p', String(only)] : ['axeww']), ...columns], options);
  const rows = stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+) +[^Z ]\S*((?: +\S+){5}) +(.*)$/gm);
  return [...rows].map(([, pid, parent, group, kilobytes, started = '', environment = '']) => ({
    ...{ pid: Number(pid), parent: Number(parent), group: Number(group), environment },
    ...{ tasks: 1, memory: 1024 * Number(kilobytes), ownMemory: 1024 * Number(kilobytes) },
    birth: started.trim().replace(/ +/g, '.'),
  }));
}

/** A process can end at any moment, and another user's cannot be read. Other errors must not pass for its end. */
export function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (/^(EMFILE|ENFILE|ENOMEM)$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    return undefined;
  }
}
