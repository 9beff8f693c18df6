import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf, UsageError } from '../../domain/errors';
import { findProgram } from '../../infra/path-search';
import { bind, systemMounts } from './mounts';
import type { SandboxSpec } from './types';

/** Root goes by this id inside: Postgres refuses root, and tar and npm expect powers of it that it lacks here. */
export const ORDINARY_ID = 1000;
export const isRoot = process.getuid?.() === 0;

export const ISOLATION = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--cap-drop', 'ALL', '--new-session', '--die-with-parent', '--as-pid-1'],
  ...['--uid', `${isRoot ? ORDINARY_ID : process.getuid?.()}`, '--gid', `${isRoot ? ORDINARY_ID : process.getgid?.()}`],
];

let probed: Promise<{ program: string } | { problem: string }> | undefined;

/** The program to confine commands with, or nothing if they run unconfined in this mode. */
export async function findBubblewrap(mode: SandboxSpec['mode']): Promise<string | undefined> {
  if (mode === 'off') return undefined;
  const found = await (probed ??= probe());
  if ('program' in found) return found.program;
  if (mode === 'auto') return undefined;
  throw new UsageError(
    `sandbox.mode is "required", but ${found.problem}. ` +
      'Install bubblewrap and allow user namespaces, or set sandbox.mode to "auto" to run commands unconfined.',
  );
}

export async function isConfined(mode: SandboxSpec['mode']): Promise<boolean> {
  return (await findBubblewrap(mode)) !== undefined;
}

/** The command line that runs a trusted program, where it can, with nothing of the person's in sight but `dir`. */
export async function seeingOnly(
  dir: string,
  mode: SandboxSpec['mode'],
  program: string,
): Promise<[string, ...string[]]> {
  const bubblewrap = await findBubblewrap(mode);
  if (!bubblewrap) return [program];
  const mounts = [...systemMounts(), bind('--ro-bind', dir), bind('--ro-bind', program, '/program')];
  return [bubblewrap, ...ISOLATION, ...mounts.flatMap(({ args }) => args), '--chdir', dir, '/program'];
}

async function probe(): Promise<{ program: string } | { problem: string }> {
  const program = findProgram('bwrap');
  if (!program) return { problem: 'bubblewrap (bwrap) is not on the PATH' };
  const mounts = systemMounts().flatMap(({ args }) => args);
  try {
    await promisify(execFile)(program, [...ISOLATION, '--unshare-net', ...mounts, '/usr/bin/env'], { env: {} });
    return { program };
  } catch (error) {
    const { stderr } = error as { stderr?: string };
    return { problem: `bubblewrap does not work here (${stderr?.trim() || messageOf(error)})` };
  }
}
