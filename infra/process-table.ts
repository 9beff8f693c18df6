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
}

/** The processes that have not ended: all of them, or only `pid`. */
export function listProcesses(pid?: number): Process[] {
  return process.platform === 'linux' ? listFromProc('/proc', pid) : listFromPs(pid);
}

export function listFromProc(proc: string, only?: number): Process[] {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  const pids = only ? [only] : (unlessGone(() => readdirSync(proc)) ?? []).map(Number).filter(Boolean);
  return pids.flatMap((pid) => {
    const stat = unlessGone(() => readFileSync(`${proc}/${pid}/stat`, 'latin1')) ?? '';
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [parent = 0, group = 0, session] = fields.slice(1).map(Number);
    // A dying process shows as a zombie while its last threads still hold its ports and files.
    if (!stat || (fields[0] === 'Z' && Number(fields[17]) <= 1)) return [];
    const environment = unlessGone(() => readFileSync(`${proc}/${pid}/environ`, 'latin1')) ?? '';
    const stdout = unlessGone(() => readlinkSync(`${proc}/${pid}/fd/1`));
    return { pid, parent, group, session, birth: `${boot}.${fields[19]}`, environment, stdout };
  });
}

/** With flags that BSD's ps and Linux's share. */
export function listFromPs(only?: number): Process[] {
  const columns = ['pid=', 'ppid=', 'pgid=', 'state=', 'lstart=', 'command='].flatMap((column) => ['-o', column]);
  const options = { encoding: 'latin1', maxBuffer: Infinity, env: { LC_ALL: 'C', TZ: 'UTC' } } as const;
  const { stdout } = spawnSync('/bin/ps', [...(only ? ['eww', '-p', String(only)] : ['axeww']), ...columns], options);
  const rows = stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S*((?: +\S+){5}) +(.*)$/gm);
  return [...rows].map(([, pid, parent, group, started = '', environment = '']) => ({
    ...{ pid: Number(pid), parent: Number(parent), group: Number(group), environment },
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
