// Linux: the sandbox has its own processes, mounts and network.
import { execFile } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { words } from '../../../domain/text/text';
import { capsOf } from '../caps';
import type { Layer } from '../types';
import type { Backend, Confined, ConfineRequest } from './backend';
import { outerFirst, planView, under } from './view';

/** All that a sandbox sees of the system. The host's sockets live elsewhere: in /run, /tmp, /var and homes. */
const SYSTEM = words(`
  /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /nix/var/nix/profiles /gnu/store
  /run/current-system /home/linuxbrew/.linuxbrew /var/lib/ca-certificates /var/cache/fontconfig`);

const PIPES_INSIDE = '/run/septet';
const RESOLVER = '/etc/resolv.conf';
/** A folder takes somewhat more than the cap, so that the supervisor sees the cap passed and can name it. */
const ROOM_OVER_CAP = 1.25;

/** Root goes by this id inside: Postgres refuses root, and tar and npm expect powers of it that it lacks here. */
const ORDINARY_ID = 1000;
const isRoot = process.getuid?.() === 0;

const ISOLATION = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--cap-drop', 'ALL', '--new-session', '--die-with-parent', '--as-pid-1'],
  ...['--uid', `${isRoot ? ORDINARY_ID : process.getuid?.()}`, '--gid', `${isRoot ? ORDINARY_ID : process.getgid?.()}`],
];

interface Mount {
  at: string;
  args: string[];
}

const bind = (kind: '--bind' | '--ro-bind', from: string, at = from): Mount => ({ at, args: [kind, from, at] });
const overlay = ({ at, lower, upper, work }: Layer): Mount => ({
  at,
  args: ['--overlay-src', lower, '--overlay', upper, work, at],
});

export async function bubblewrap(program: string): Promise<Backend> {
  const { stdout: usage } = await promisify(execFile)(program, ['--help'], { env: {} }).catch(() => ({ stdout: '' }));
  return {
    name: 'bubblewrap',
    ownFolder: () => '/run/septet-files',
    confine: async (request) => confine(request, { program, takesSize: usage.includes('--size') }),
    seeingOnly(dir, trusted) {
      const mounts = [...systemMounts(), bind('--ro-bind', dir), bind('--ro-bind', trusted, '/program')];
      return [program, ...ISOLATION, ...mounts.flatMap(({ args }) => args), '--chdir', dir, '/program'];
    },
    canLayer: async (dir) => usage.includes('--overlay') && tryLayer(program, dir),
  };
}

/** Replacing a folder needs extended attributes, which some file systems lack. */
async function tryLayer(program: string, dir: string): Promise<boolean> {
  const root = await mkdtemp(join(dir, '.layer-'));
  const [lower, upper, work] = [join(root, 'lower'), join(root, 'upper'), join(root, 'work')];
  try {
    for (const folder of [join(lower, 'a/b'), upper, work]) await mkdir(folder, { recursive: true });
    const mounts = [...systemMounts(), overlay({ at: '/layer', lower, upper, work })].flatMap(({ args }) => args);
    const trial = ['/bin/sh', '-c', 'cd /layer && rm -r a && mkdir a && ! [ -e a/b ]'];
    await promisify(execFile)(program, [...ISOLATION, ...mounts, ...trial], { env: { PATH: process.env.PATH } });
    return true;
  } catch {
    return false;
  } finally {
    await rm(root, { recursive: true, force: true }).catch(() => undefined);
  }
}

function confine(request: ConfineRequest, { program, takesSize }: { program: string; takesSize: boolean }): Confined {
  const { spec } = request;
  const moves = Object.entries(spec.moved ?? {});
  const moved = (text: string): string => moves.reduce((rest, [from, to]) => rest.replaceAll(from, to), text);
  const move = ({ at, args }: Mount): Mount => ({ at: moved(at), args: args.with(-1, moved(args.at(-1)!)) });
  const env = Object.fromEntries(Object.entries(request.env).map(([name, value]) => [name, moved(value)]));
  const { homes, tools, covered, readable, writable } = planView(spec, SYSTEM, request.toolchains);
  const size = takesSize ? ['--size', String(Math.ceil(capsOf(spec).tmp * ROOM_OVER_CAP))] : [];
  const empty = (at: string): Mount => ({ at, args: [...size, '--tmpfs', at] });
  const mounts = outerFirst([
    ...systemMounts(),
    ...['/tmp', '/var/tmp', '/dev/shm', ...homes].map(empty),
    ...tools.map((path) => bind('--ro-bind', path)),
    ...standIns(request).filter(({ at }) => !under(writable, at)),
    ...covered.map((path) => move(statSync(path).isDirectory() ? empty(path) : bind('--ro-bind', '/dev/null', path))),
    ...readable.map((path) => move(bind('--ro-bind', path))),
    ...writable.map((path) => move(bind('--bind', path))),
    ...(spec.layers?.() ?? []).map((layer) => move(overlay(layer))),
    ...moves.map(([at, to]) => ({ at, args: ['--symlink', to, at] })),
    bind('--ro-bind', request.pipes, PIPES_INSIDE),
  ]);
  const onTop = [...new Map(mounts.map((mount) => [mount.at, mount])).values()];
  const inMemory = onTop.filter(({ args }) => args.includes('--tmpfs')).map(({ at }) => at);
  const args = [
    ...ISOLATION,
    ...(spec.network === 'host' ? [] : ['--unshare-net']),
    ...mounts.flatMap((mount) => mount.args),
    ...['--remount-ro', '/', '--remount-ro', '/dev', '--chdir', '/'],
  ];
  return { confinement: { program, args, namespaces: { inMemory } }, env, pipes: PIPES_INSIDE };
}

function systemMounts(): Mount[] {
  const shown = SYSTEM.filter((path) => existsSync(path)).map((path) => {
    const link = lstatSync(path).isSymbolicLink() && readlinkSync(path);
    return link && /^\/?usr\//.test(link) ? { at: path, args: ['--symlink', link, path] } : bind('--ro-bind', path);
  });
  return [...shown, { at: '/proc', args: ['--proc', '/proc'] }, { at: '/dev', args: ['--dev', '/dev'] }];
}

/** A link in /etc cannot be covered, so what it points to is. */
function standIns({ spec, env, files: given }: ConfineRequest): Mount[] {
  const files = new Map(given);
  if (spec.network === 'host' && existsSync(RESOLVER)) files.set(RESOLVER, readFileSync(RESOLVER));
  if (isRoot) {
    // Java, and so Maven, takes the home from here and not from HOME.
    const user = `septet:x:${ORDINARY_ID}:${ORDINARY_ID}::${homedir()}:${env.SHELL}`;
    files.set('/etc/passwd', `${user}\n${readFileSync('/etc/passwd', 'utf8')}`);
  }
  mkdirSync(join(spec.stateDir, 'files'), { recursive: true });
  return [...files].map(([path, content], index) => {
    const copy = join(spec.stateDir, 'files', String(index));
    writeFileSync(copy, content, { mode: 0o700 });
    return bind('--ro-bind', copy, path.startsWith('/etc/') ? realpathSync(path) : path);
  });
}
