// Which way to confine commands this machine has, if any.
import { messageOf } from '../../../domain/errors';
import { findProgram } from '../../../infra/path-search';
import type { StackOptions } from '../../../infra/stack/daemon';
import { bubblewrapCure } from '../../../infra/stack/namespaces';
import { bubblewrapProgram } from '../../../infra/stack/programs';
import type { SandboxSpec } from '../types';
import { NoSandbox, type Backend } from './backend';
import { bubblewrap } from './bubblewrap';
import { prove } from './proof';
import { seatbelt } from './seatbelt';

export { NoSandbox };

const INSTALL_AGAIN_MS = 10 * 60_000;

/** Where bubblewrap may be installed. */
export type Installing = Pick<StackOptions, 'home' | 'progress'>;

/** Only success is remembered, so that a machine that has been mended is seen to be. */
let found: Promise<Backend> | undefined;
const layering = new Map<string, Promise<boolean>>();
let failedInstall: { until: number; error: unknown } | undefined;

/** Returns nothing if commands run unconfined: with `off`, or with `auto` where no sandbox works. */
export async function findBackend(mode: SandboxSpec['mode'], installing?: Installing): Promise<Backend | undefined> {
  if (mode === 'off') return undefined;
  try {
    return await (found ??= candidate(installing).then(proven));
  } catch (error) {
    found = undefined;
    if (mode === 'auto' && error instanceof NoSandbox) return undefined;
    throw error;
  }
}

/** For when a sandbox has failed to start. Throws `NoSandbox` if none would. */
export async function proveAgain(backend: Backend): Promise<void> {
  await proven(backend).catch((error: unknown) => {
    found = undefined;
    throw error;
  });
}

export async function isConfined(mode: SandboxSpec['mode'], installing?: Installing): Promise<boolean> {
  return (await findBackend(mode, installing)) !== undefined;
}

/** Whether a sandbox can have layers whose folders are on the same file system as `dir`. */
export async function canLayer(mode: SandboxSpec['mode'], dir: string): Promise<boolean> {
  const backend = await findBackend(mode);
  if (!backend?.canLayer) return false;
  if (!layering.has(dir))
    layering.set(
      dir,
      backend.canLayer(dir).catch(() => false),
    );
  return layering.get(dir)!;
}

/** Whether `moved` has an effect. */
export async function canMove(mode: SandboxSpec['mode']): Promise<boolean> {
  return (await findBackend(mode))?.name === 'bubblewrap';
}

/** Whether a port that one sandbox takes is still free in every other. */
export async function hasOwnPorts({ mode, network }: Pick<SandboxSpec, 'mode' | 'network'>): Promise<boolean> {
  return network !== 'host' && (await findBackend(mode))?.name === 'bubblewrap';
}

/** The mode for a caller that has nobody's leave to run commands unconfined, unless the configuration gives it. */
export function withoutLeave(mode: SandboxSpec['mode']): SandboxSpec['mode'] {
  return mode === 'auto' ? 'required' : mode;
}

/** The command line that runs a trusted program, where it can, with nothing of the person's in sight but `dir`. */
export async function seeingOnly(
  dir: string,
  mode: SandboxSpec['mode'],
  program: string,
): Promise<[string, ...string[]]> {
  return (await findBackend(mode))?.seeingOnly(dir, program) ?? [program];
}

async function candidate(installing?: Installing): Promise<Backend> {
  if (process.platform === 'darwin') return seatbelt();
  if (process.platform !== 'linux') throw new NoSandbox('Septet has one for Linux and one for macOS.');
  try {
    return await bubblewrap(findProgram('bwrap') ?? (await install(installing)));
  } catch (error) {
    throw new NoSandbox(`${messageOf(error)}\n${bubblewrapCure()}`);
  }
}

async function install(installing?: Installing): Promise<string> {
  if (!installing) throw new Error('Bubblewrap is not installed.');
  if (failedInstall && failedInstall.until > Date.now()) throw failedInstall.error;
  return bubblewrapProgram({ ...installing, env: process.env }).catch((error: unknown) => {
    failedInstall = { until: Date.now() + INSTALL_AGAIN_MS, error };
    throw error;
  });
}

async function proven(backend: Backend): Promise<Backend> {
  const fault = await prove(backend);
  if (!fault) return backend;
  const cure = process.platform === 'linux' ? bubblewrapCure(fault) : 'It cannot work inside another sandbox.';
  throw new NoSandbox(`The trial of ${backend.name} failed (${fault}).\n${cure}`);
}
