// A home is closed to the machine's other users. Where it cannot be, and there are some, the person decides.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import type { Home } from '../home';
import type { StackOptions } from './daemon';
import { explainDiskError } from './disk';

export const TRUST = 'SEPTET_TRUST_LOCAL_USERS';

const NAMED = 5;
const ELSEWHERE =
  process.platform === 'linux'
    ? 'Then run septet down. Or set TEMPORAL_ADDRESS to a server that authenticates.'
    : 'Set TEMPORAL_ADDRESS to a server that authenticates.';

/** Accounts outside this range are the system's own. Ids above 65535 come from directories, such as LDAP. */
const isPerson = (id: number): boolean =>
  id >= (process.platform === 'darwin' ? 501 : 1000) && (id < 60_000 || (id > 65_535 && id < 2 ** 31));

const FOLDERS = ['cache', 'evals', 'gates', 'logs', 'runs', 'stack'];

/** A home that Septet made is closed as a whole. One that the person made may hold other things, and keeps its mode. */
export function closeToOthers(home: Home): void {
  try {
    if (!((statSync(home.dir, { throwIfNoEntry: false })?.mode ?? 0) & 0o011)) return;
    for (const folder of FOLDERS.map((name) => join(home.dir, name))) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const { mode, uid } = statSync(folder);
      if (mode & 0o077 && uid === process.geteuid?.()) chmodSync(folder, 0o700);
    }
  } catch (error) {
    throw explainDiskError(error, home);
  }
}

/** `problem` says why Temporal's ports are open to the machine, if they are. */
export function refuseIfOpen({ home, env }: StackOptions, problem: string | undefined): void {
  const mode = statSync(home.dir, { throwIfNoEntry: false })?.mode ?? 0;
  // In a sticky folder, nobody can swap what another has put there.
  const isWritable = (mode & 0o1002) === 0o002;
  if (!(problem || isWritable) || /^(true|yes|1)$/i.test(env[TRUST]?.trim() ?? '')) return;
  const others = otherUsers();
  if (others.length === 0) return;
  const names = [...others.slice(0, NAMED), ...(others.length > NAMED ? ['…'] : [])].join(', ');
  const cause = problem
    ? [`Temporal's ports are open to them. ${problem}`, ELSEWHERE]
    : [`Anybody can write to the home. Run: chmod o-w ${home.dir}`];
  throw new UsageError(
    [
      `Other users of this machine (${names}) could read, answer and end your runs.`,
      ...cause,
      `Or, if you trust them: export ${TRUST}=true`,
    ].join('\n'),
  );
}

/** The people who can log in here, or have a process running. */
function otherUsers(): string[] {
  const accounts = listAccounts();
  // An image comes with accounts that nobody uses. On Linux, only a container's root is denied a namespace.
  const inContainer =
    ['/.dockerenv', '/run/.containerenv'].some(existsSync) ||
    (process.platform === 'linux' && process.getuid?.() === 0);
  const mayLogIn = inContainer ? [] : accounts.filter(({ shell }) => !/(nologin|false)$/.test(shell));
  const ids = new Set([...mayLogIn.map(({ id }) => id), ...usersOfProcesses()]);
  return [...ids]
    .filter((id) => isPerson(id) && id !== process.getuid?.())
    .map((id) => accounts.find((account) => account.id === id)?.name ?? `uid ${id}`);
}

function listAccounts(): { name: string; id: number; shell: string }[] {
  const row =
    process.platform === 'darwin'
      ? /^name: (.+)\n(?:.+\n)*?uid: (\d+)\n(?:.+\n)*?shell: (.*)/gm
      : /^([^:\n]+):[^:\n]*:(\d+):.*:(.*)$/gm;
  const listing =
    process.platform === 'darwin'
      ? outputOf('dscacheutil', '-q', 'user')
      : outputOf('getent', 'passwd') || outputOf('cat', '/etc/passwd');
  return [...listing.matchAll(row)].map(([, name = '', id, shell = '']) => ({ name, id: Number(id), shell }));
}

function usersOfProcesses(): number[] {
  if (process.platform !== 'linux') return outputOf('ps', '-A', '-o', 'uid=').trim().split(/\s+/).map(Number);
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid ?? []);
}

function outputOf(program: string, ...args: string[]): string {
  const env = { PATH: '/usr/bin:/bin', LC_ALL: 'C' };
  return spawnSync(program, args, { env, encoding: 'utf8', timeout: 10_000 }).stdout ?? '';
}
