import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { isWithin } from './paths';
import type { SandboxSpec } from './types';

/** All that a sandbox sees of the system. The host's sockets live elsewhere: in /run, /tmp, /var and homes. */
const SYSTEM = `
  /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /nix/var/nix/profiles /gnu/store
  /run/current-system /home/linuxbrew/.linuxbrew /var/lib/ca-certificates /var/cache/fontconfig`
  .trim()
  .split(/\s+/);

/** When Septet runs as root, file permissions do not protect these. */
const SYSTEM_SECRETS = `
  /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/pki/tls/private /etc/environment
  /etc/apt/auth.conf /etc/apt/auth.conf.d /etc/kubernetes /etc/letsencrypt /etc/NetworkManager /etc/wireguard`
  .trim()
  .split(/\s+/);

/** Hidden even from a workspace that is the home itself. */
const HOME_SECRETS = ['.ssh', '.gnupg', '.aws', '.kube', '.docker', '.netrc', '.git-credentials', '.config/gh'];

export interface Mount {
  at: string;
  args: string[];
}

export const bind = (kind: '--bind' | '--ro-bind', from: string, at = from): Mount => ({ at, args: [kind, from, at] });
const empty = (at: string): Mount => ({ at, args: ['--tmpfs', at] });

export function systemMounts(): Mount[] {
  const shown = SYSTEM.filter((path) => existsSync(path)).map((path) => {
    const link = lstatSync(path).isSymbolicLink() && readlinkSync(path);
    return link && /^\/?usr\//.test(link) ? { at: path, args: ['--symlink', link, path] } : bind('--ro-bind', path);
  });
  const own = [
    { at: '/proc', args: ['--proc', '/proc'] },
    { at: '/dev', args: ['--dev', '/dev'] },
  ];
  return [...shown, ...own, empty('/tmp'), empty('/var/tmp')];
}

/** The sandbox's whole file system, outer paths first. Of two mounts at one path the later wins. */
export function planMounts(
  spec: SandboxSpec,
  { toolchains, files }: { toolchains: string[]; files: Mount[] },
): Mount[] {
  const home = homedir();
  const writable = bothNames([spec.dir, ...spec.writable]);
  const readable = bothNames([...spec.readable, ...gitMetadata(spec.dir)]);
  const homeSecrets = HOME_SECRETS.map((path) => join(home, path));
  const hidden = bothNames([spec.stateDir, ...spec.hidden, ...SYSTEM_SECRETS, ...homeSecrets]);
  const homes = [...new Set([home, ...bothNames([home])])].filter((path) => path !== '/');

  const isSystem = (path: string): boolean => under(SYSTEM, path) && !under(homes, path);
  const offLimits = [...writable, ...hidden.filter((path) => !isWithin(path, home))];
  const isAllowed = (path: string): boolean =>
    !under(offLimits, path) && !isWithin(path, home) && !isWithin(path, '/tmp');
  // Asked before links are followed too: a command can make a folder of its PATH a link to anywhere.
  const tools = outermost(bothNames(toolchains.filter(isAllowed)).filter((path) => isAllowed(path) && !isSystem(path)));
  const shown = [...SYSTEM, ...tools, ...readable, ...writable];
  // A path under a link is covered by its real name.
  const covers = hidden.filter((path) => under(shown, path) && (path === realpathSync(path) || under(writable, path)));

  return [
    ...systemMounts(),
    ...homes.filter((path) => !SYSTEM.includes(path) && path !== '/tmp').map(empty),
    ...tools.map((path) => bind('--ro-bind', path)),
    ...files.filter(({ at }) => !under(writable, at)),
    ...covers.map((path) => (statSync(path).isDirectory() ? empty(path) : bind('--ro-bind', '/dev/null', path))),
    ...readable.map((path) => bind('--ro-bind', path)),
    ...writable.map((path) => bind('--bind', path)),
  ].sort((a, b) => a.at.split('/').length - b.at.split('/').length);
}

/** A `.git` that is a link takes no mount, and where there was none a command may have left one to anywhere. */
function gitMetadata(dir: string): string[] {
  if (!existsSync(join(dir, '.git'))) return [];
  const [root, real] = [realpathSync(dir), realpathSync(join(dir, '.git'))];
  return isWithin(root, real) ? [join(dir, relative(root, real))] : [];
}

function under(folders: string[], path: string): boolean {
  return folders.some((folder) => isWithin(folder, path));
}

/** Those that exist, each as given and with links followed. */
function bothNames(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).flatMap((path) => [resolve(path), realpathSync(path)]))];
}

function outermost(paths: string[]): string[] {
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(other, path)));
}
