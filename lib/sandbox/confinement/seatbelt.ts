// macOS: the sandbox shares the host's files, processes and loopback, and a profile says what it may touch of them.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../../domain/errors';
import { words } from '../../../domain/text/text';
import { digest } from '../../../infra/hash';
import { withJavaOptions } from '../environment';
import { isWithin } from '../paths';
import type { SandboxSpec } from '../types';
import { NoSandbox, type Backend, type Confined, type ConfineRequest } from './backend';
import { profile, type Reach } from './seatbelt-profile';
import { outerFirst, planView } from './view';

const SYSTEM = words(`
  /usr /bin /sbin /opt /System /Library /Applications /nix/store /nix/var/nix/profiles /private/etc /private/var/select
  /private/var/db/timezone /private/var/db/dyld /private/var/db/xcode_select_link`);

/** Within those: the disk that holds every home under another name, and the data of Homebrew's servers. */
const NOT_SYSTEM = ['/System/Volumes/Data', '/Library/Keychains', '/opt/homebrew/var', '/usr/local/var'];

const systemPaths = (): Reach['paths'] => [
  ...SYSTEM.map((at) => ({ at, access: 'read' as const })),
  ...NOT_SYSTEM.map((at) => ({ at, access: 'none' as const })),
];

/** The programs have fixed paths, so that nothing on a PATH can stand in for them. */
export function seatbelt({ program = '/usr/bin/sandbox-exec', netstat = '/usr/sbin/netstat' } = {}): Backend {
  return {
    name: 'Seatbelt',
    ownFolder: (spec) => join(privateFolder(spec), 'own'),
    confine: async (request) => confine(request, program, await listeningPorts(netstat)),
    seeingOnly(dir, trusted) {
      const shown = [dir, trusted].map((path) => ({ at: realpathSync(path), access: 'read' as const }));
      return [program, '-p', profile({ paths: [...systemPaths(), ...shown] }), trusted];
    },
  };
}

/** Short, since programs put their sockets in it, and a socket's path has 104 bytes. */
function privateFolder({ stateDir }: SandboxSpec): string {
  return join(tmpdir(), `septet-${digest(stateDir, 10)}`);
}

function confine(request: ConfineRequest, program: string, listening: number[]): Confined {
  const { spec, pipes, registryPorts } = request;
  const folder = privateFolder(spec);
  const [home, tmp] = [join(folder, 'home'), join(folder, 'tmp')];
  rmSync(folder, { recursive: true, force: true });
  for (const path of [folder, home, tmp]) mkdirSync(path, { mode: 0o700 });

  const { homes, tools, covered, readable, writable } = planView(spec, SYSTEM, request.toolchains);
  const replaced = furnish({ folder, home, tools, files: request.files });
  const each = (access: Reach['paths'][number]['access'], paths: string[]): Reach['paths'] =>
    paths.filter((path) => existsSync(path)).map((path) => ({ at: realpathSync(path), access }));
  const paths = outerFirst([
    ...systemPaths(),
    ...each('none', homes),
    ...each('read', tools),
    ...each('none', [...covered, ...replaced]),
    ...each('read', [...readable, folder]),
    ...each('write', [...writable, home, tmp]),
    ...each('data', [pipes]),
  ]);
  const closedPorts = listening.filter((port) => !registryPorts.includes(port));
  const text = profile({ paths, network: spec.network, closedPorts });
  // Java ignores HOME and TMPDIR, and its IPv6 sockets reach IPv4's loopback under a name that Seatbelt does not know.
  const java = { 'user.home': home, 'java.io.tmpdir': tmp, 'java.net.preferIPv4Stack': true };
  const env = withJavaOptions({ ...managersIn(homedir()), ...request.env, HOME: home, TMPDIR: tmp }, java);
  return { confinement: { program, args: ['-p', text], privateFolder: folder }, env, pipes };
}

/** Named outright, or an environment that setup makes would point into the new home, which ends with the sandbox. */
function managersIn(home: string): Record<string, string> {
  const usual = {
    ASDF_DATA_DIR: '.asdf',
    MISE_DATA_DIR: '.local/share/mise',
    VOLTA_HOME: '.volta',
    RBENV_ROOT: '.rbenv',
  };
  const named = Object.entries({ ...usual, UV_PYTHON_INSTALL_DIR: '.local/share/uv/python' });
  return Object.fromEntries(
    named.map(([name, path]) => [name, join(home, path)]).filter(([, path]) => existsSync(path!)),
  );
}

/** Gives the new home the settings and the toolchains of the person's. Returns the files that can only be withheld. */
function furnish(parts: { folder: string; home: string; tools: string[]; files: ConfineRequest['files'] }): string[] {
  const { folder, home, tools, files } = parts;
  const moved = (path: string): string | undefined => {
    if (isWithin(folder, path)) return path;
    return isWithin(homedir(), path) ? join(home, relative(homedir(), path)) : undefined;
  };
  for (const [path, content] of files) {
    const copy = moved(path);
    if (!copy) continue;
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, content, { mode: 0o700 });
  }
  // After the files, so that none is written through a link.
  for (const tool of tools) {
    const link = moved(tool);
    if (!link || existsSync(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(tool, link);
  }
  return [...files.keys()].filter((path) => !moved(path));
}

/** Tests need the loopback, and Temporal is on it too. So whatever listens there before the sandbox starts is closed. */
async function listeningPorts(netstat: string): Promise<number[]> {
  const { stdout } = await promisify(execFile)(netstat, ['-an', '-p', 'tcp'], { maxBuffer: Infinity }).catch(
    (error: unknown) => {
      throw new NoSandbox(`The ports to close could not be listed (${messageOf(error).trim()}).`);
    },
  );
  return [...new Set([...stdout.matchAll(/\.(\d+) +\*\.\* +LISTEN/g)].map(([, port]) => Number(port)))];
}
