import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { words } from '../../../domain/text/text';
import { isWithin } from '../paths';
import type { SandboxSpec } from '../types';

/** When Septet runs as root, file permissions do not protect these. */
const SYSTEM_SECRETS = words(`
  /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/pki/tls/private /etc/environment
  /etc/apt/auth.conf /etc/apt/auth.conf.d /etc/kubernetes /etc/letsencrypt /etc/NetworkManager /etc/wireguard`);

/** Hidden even from a workspace that is the home itself. */
const HOME_SECRETS = ['.ssh', '.gnupg', '.aws', '.kube', '.docker', '.netrc', '.git-credentials', '.config/gh'];

/** What commands see of the host besides its system folders. The inner of two paths wins, and at one path the later. */
export interface View {
  /** The person's home, by each of its names. Commands get an empty one. */
  homes: string[];
  tools: string[];
  /** The secrets within what is shown. */
  covered: string[];
  readable: string[];
  writable: string[];
}

export function planView(spec: SandboxSpec, system: string[], toolchains: string[]): View {
  const home = homedir();
  const writable = bothNames([spec.dir, ...spec.writable]);
  const readable = bothNames([...spec.readable, ...gitMetadata(spec.dir)]);
  const homeSecrets = HOME_SECRETS.map((path) => join(home, path));
  const hidden = bothNames([spec.stateDir, ...spec.hidden, ...SYSTEM_SECRETS, ...homeSecrets]);
  const homes = [...new Set([home, ...bothNames([home])])].filter((path) => path !== '/');

  const isSystem = (path: string): boolean => under(system, path) && !under(homes, path);
  const offLimits = [...writable, ...hidden.filter((path) => !isWithin(path, home))];
  const isAllowed = (path: string): boolean =>
    !under(offLimits, path) && !isWithin(path, home) && !isWithin(path, '/tmp');
  // Asked before links are followed too: a command can make a folder of its PATH a link to anywhere.
  const tools = outermost(bothNames(toolchains.filter(isAllowed)).filter((path) => isAllowed(path) && !isSystem(path)));
  const shown = [...system, ...tools, ...readable, ...writable];
  // A path under a link is covered by its real name.
  const covered = hidden.filter((path) => under(shown, path) && (path === realpathSync(path) || under(writable, path)));
  return {
    homes: homes.filter((path) => !system.includes(path) && path !== '/tmp'),
    tools,
    covered,
    readable,
    writable,
  };
}

export function outerFirst<Entry extends { at: string }>(entries: Entry[]): Entry[] {
  return entries.toSorted((a, b) => a.at.split('/').length - b.at.split('/').length);
}

export function under(folders: string[], path: string): boolean {
  return folders.some((folder) => isWithin(folder, path));
}

/** A `.git` that is a link takes no mount, and where there was none a command may have left one to anywhere. */
function gitMetadata(dir: string): string[] {
  if (!existsSync(join(dir, '.git'))) return [];
  const [root, real] = [realpathSync(dir), realpathSync(join(dir, '.git'))];
  return isWithin(root, real) ? [join(dir, relative(root, real))] : [];
}

/** Those that exist, each as given and with links followed. */
function bothNames(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).flatMap((path) => [resolve(path), realpathSync(path)]))];
}

function outermost(paths: string[]): string[] {
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(other, path)));
}
