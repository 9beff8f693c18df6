// Temporal's development server has no password, no TLS and no Unix socket, and each of its services opens a port.
// Only a network of its own closes them all.
import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../domain/errors';
import { findProgram } from '../path-search';
import { serverEnv, type StackOptions } from './daemon';
import { bubblewrapCure } from './namespaces';
import { bubblewrapProgram } from './programs';

const PROBE_TIMEOUT_MS = 30_000;
const SYSTEM_FOLDERS = ['/usr/bin', '/usr/sbin', '/bin', '/sbin'];
const BUBBLEWRAP_FLAGS = ['--dev-bind', '/', '/', '--unshare-net'];
const UNSHARE_FLAGS = ['--user', '--map-root-user', '--net', '/bin/sh', '-c', '"$0" link set lo up && exec "$@"'];

interface OwnNetwork {
  /** The start of a command that runs the rest with only a loopback of its own. */
  within?: string[];
  /** Why there is none, and what mends that. */
  problem?: string;
}

export async function ownNetwork(options: StackOptions): Promise<OwnNetwork> {
  if (process.platform !== 'linux') return { problem: 'Only Linux can give it a network of its own.' };
  const PATH = [options.env.PATH, ...SYSTEM_FOLDERS].join(delimiter);
  const [present, unshare, ip] = ['bwrap', 'unshare', 'ip'].map((name) => findProgram(name, { PATH }));
  const ways = [
    ...(present ? [[present, ...BUBBLEWRAP_FLAGS]] : []),
    // It needs no install, and works for a container's root, whom bubblewrap gives no user namespace unasked.
    ...(unshare && ip ? [[unshare, ...UNSHARE_FLAGS, ip]] : []),
  ];
  const complaints = [];
  for (const within of ways) {
    const complaint = await complaintOf(within, options);
    if (complaint === undefined) return { within };
    complaints.push(complaint);
  }
  if (present) return refused(complaints[0]);
  const installed = await bubblewrapProgram(options).catch(() => undefined);
  if (!installed) return { problem: `It needs bubblewrap for a network of its own. ${bubblewrapCure()}` };
  const within = [installed, ...BUBBLEWRAP_FLAGS];
  const complaint = await complaintOf(within, options);
  return complaint === undefined ? { within } : refused(complaint);
}

function refused(complaint = ''): OwnNetwork {
  return { problem: `Bubblewrap cannot give it a network of its own (${complaint}). ${bubblewrapCure(complaint)}` };
}

async function complaintOf(within: string[], { env }: StackOptions): Promise<string | undefined> {
  const [program = '', ...args] = [...within, '/bin/sh', '-c', 'test -x "$0"', process.execPath];
  try {
    await promisify(execFile)(program, args, { cwd: '/', env: serverEnv(env), timeout: PROBE_TIMEOUT_MS });
    return undefined;
  } catch (error) {
    return ((error as { stderr?: string }).stderr || messageOf(error)).trim().split('\n')[0];
  }
}
