import { constants, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { canAccess, findProgram } from '../../infra/path-search';
import { findBubblewrap, ISOLATION, isRoot, ORDINARY_ID } from './bubblewrap';
import { cleanEnvironment } from './environment';
import { bind, planMounts, type Mount } from './mounts';
import type { Launch } from './protocol';
import { certificatesNamedIn, publicSettings } from './settings';
import { toolchainPaths } from './toolchains';
import type { SandboxSpec } from './types';

const PIPES_INSIDE = '/run/septet';
const RESOLVER = '/etc/resolv.conf';
const SLIRP_RESOLVER = 'nameserver 10.0.2.3\n';
const LOOPBACK_URL = /\/\/(localhost|127(\.\d+){3}|\[::1\])[:/]/;

export async function planLaunch(spec: SandboxSpec): Promise<Launch> {
  const shell = findProgram('bash');
  if (!shell) throw new UsageError('Septet runs commands with bash, which is not on the PATH. Install bash.');
  const program = await findBubblewrap(spec.mode);
  const env = { ...cleanEnvironment(), SHELL: shell, ...spec.env };
  const pipes = join(realpathSync(spec.stateDir), 'pipes');
  const launch = { dir: spec.dir, shell, env, pipes, endsWithCaller: spec.endsWithCaller ?? false };
  if (!program) return launch;
  if (spec.dir === '/') throw new UsageError('Commands cannot be confined to /. Start Septet in a project folder.');

  const files = publicSettings();
  const slirp = spec.network === 'setup' ? findSlirp([...Object.values(env), ...files.values()]) : undefined;
  if (slirp) files.set(RESOLVER, SLIRP_RESOLVER);
  else if (spec.network !== 'none' && existsSync(RESOLVER)) files.set(RESOLVER, readFileSync(RESOLVER, 'utf8'));
  if (isRoot) files.set('/etc/passwd', withOrdinaryUser(shell));

  const toolchains = [...toolchainPaths(env, spec.searchPaths), ...[...files.values()].flatMap(certificatesNamedIn)];
  const mounts = planMounts(spec, { toolchains, files: standIns(files, spec.stateDir) });
  const args = [
    ...ISOLATION,
    ...(spec.network === 'none' ? ['--unshare-net'] : []),
    ...[...mounts, bind('--ro-bind', pipes, PIPES_INSIDE)].flatMap((mount) => mount.args),
    ...['--remount-ro', '/', '--chdir', '/'],
  ];
  // slirp4netns cannot join a network namespace that bubblewrap made, so unshare makes it.
  const bubblewrap = slirp
    ? { program: slirp.unshare, args: ['--user', '--map-root-user', '--net', program, ...args] }
    : { program, args };
  return { ...launch, pipes: PIPES_INSIDE, bubblewrap, slirp: slirp?.program };
}

/** Closing the host's loopback would cut off a registry or proxy that lives there. */
function findSlirp(settings: string[]): { program: string; unshare: string } | undefined {
  if (!canAccess('/dev/net/tun', constants.W_OK) || settings.some((text) => LOOPBACK_URL.test(text))) return undefined;
  const [program, unshare] = ['slirp4netns', 'unshare'].map((name) => findProgram(name));
  return program && unshare ? { program, unshare } : undefined;
}

/** Java, and so Maven, takes the home from here and not from HOME. */
function withOrdinaryUser(shell: string): string {
  return `septet:x:${ORDINARY_ID}:${ORDINARY_ID}::${homedir()}:${shell}\n${readFileSync('/etc/passwd', 'utf8')}`;
}

/** Shows each text in place of the host's file. A link in /etc cannot be covered, so what it points to is. */
function standIns(files: Map<string, string>, stateDir: string): Mount[] {
  mkdirSync(join(stateDir, 'files'), { recursive: true });
  return [...files].map(([path, text], index) => {
    const copy = join(stateDir, 'files', String(index));
    writeFileSync(copy, text);
    return bind('--ro-bind', copy, path.startsWith('/etc/') ? realpathSync(path) : path);
  });
}
