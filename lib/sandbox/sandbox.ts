import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { findBackend, proveAgain } from './confinement/find';
import { Connection, Disconnected } from './connection';
import { planLaunch } from './launch';
import type { Calls, Params, Result } from './protocol';
import { endLeftovers } from './supervisor/owner';
import type { Sandbox, SandboxSpec } from './types';

export { canLayer, canMove, hasOwnPorts, isConfined, NoSandbox, withoutLeave } from './confinement/find';

const SUPERVISOR = join(dirname(require.resolve('septet/package.json')), 'dist/supervisor.js');

interface Attached {
  connection: Connection;
  confined: boolean;
}

/** Attaches to the supervisor that lives in `spec.stateDir`, or starts one. */
export async function openSandbox(spec: SandboxSpec): Promise<Sandbox> {
  let { connection, confined } = await attach(spec);
  let reattaching: Promise<void> | undefined;
  let released = false;

  async function reattach(): Promise<void> {
    if (released || connection.closing || !existsSync(spec.stateDir)) throw new Error('The sandbox is closed.');
    ({ connection, confined } = await attach(spec));
    if (released) connection.drop();
  }

  /** Asking twice is safe: a new supervisor knows the ids that the dead one had, and reports those as lost. */
  async function call<Name extends keyof Calls>(
    name: Name,
    params: Params<Name>,
    signal?: AbortSignal,
  ): Promise<Result<Name>> {
    try {
      return await connection.call(name, params, signal);
    } catch (error) {
      ignoreDisconnect(error);
      if (!connection.alive) await (reattaching ??= reattach().finally(() => (reattaching = undefined)));
      return connection.call(name, params, signal);
    }
  }

  return {
    get confined() {
      return confined;
    },
    run: ({ id = randomUUID(), signal, ...command }) => call('run', { id, ...command }, signal),
    start: (job) => call('start', job),
    list: () => call('list', {}),
    view: (id, excerpt) => call('view', { id, ...excerpt }),
    stop: (id) => call('stop', { id }),
    wait: (id, { signal, ...wait }) => call('wait', { id, ...wait }, signal),
    detach() {
      released = true;
      connection.drop();
    },
    async close() {
      released = true;
      await reattaching?.catch(() => undefined);
      await closeSandbox(spec.stateDir, spec.epoch).finally(() => connection.drop());
    },
  };
}

/** Ends the supervisor of that folder, and every descendant, unless an attempt after `epoch` has opened it. Starts none. */
export async function closeSandbox(stateDir: string, epoch?: number): Promise<void> {
  if (!existsSync(stateDir)) return;
  const ending = whileLocked(stateDir, async () => {
    const connection = await Connection.to(stateDir);
    try {
      if (epoch !== undefined) await connection?.call('open', { epoch, secrets: [] });
      if ((await connection?.call('close', {})) === false) return connection?.drop();
      await connection?.gone;
    } catch (error) {
      ignoreDisconnect(error);
    }
    await endLeftovers(stateDir);
  });
  // A supervisor that is ending by itself removes the folder, at any moment.
  await ending.catch((error: unknown) => (existsSync(stateDir) ? Promise.reject(error) : undefined));
}

function ignoreDisconnect(error: unknown): undefined {
  if (!(error instanceof Disconnected)) throw error;
}

function attach(spec: SandboxSpec): Promise<Attached> {
  const { stateDir, epoch, secrets } = spec;
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const open = async (connection: Connection): Promise<Attached> => ({
    connection,
    ...(await connection.call('open', { epoch, secrets })),
  });
  return whileLocked(stateDir, async () => {
    const found = await Connection.to(stateDir);
    // A supervisor that is dying can still take a connection, but no longer answers.
    const attached = found && (await open(found).catch(ignoreDisconnect));
    if (attached && (attached.confined || spec.mode !== 'required')) return attached;
    // One that was started unconfined, under other settings.
    if (attached && !(await attached.connection.call('close', {}).catch(() => true))) {
      attached.connection.drop();
      throw new Error('A later attempt has taken over this sandbox.');
    }
    await attached?.connection.gone;
    return open(await startSupervisor(spec));
  });
}

async function startSupervisor(spec: SandboxSpec): Promise<Connection> {
  const backend = await findBackend(spec.mode);
  const launch = await planLaunch(spec, backend);
  const logFile = join(spec.stateDir, 'supervisor.log');
  const log = openSync(logFile, 'w');
  const child = spawn(process.execPath, ['--v8-pool-size=1', SUPERVISOR], {
    cwd: spec.stateDir,
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ['pipe', 'pipe', log],
  });
  closeSync(log);
  await new Promise((resolve, reject) => {
    child.stdout?.once('data', resolve);
    child.once('exit', resolve).once('error', reject);
    child.stdin?.on('error', resolve).end(JSON.stringify(launch));
  });
  child.stdout?.destroy();
  child.unref();
  const connection = await Connection.to(spec.stateDir);
  if (connection) return connection;
  if (backend) await proveAgain(backend);
  throw new Error(`The sandbox did not start: ${readFileSync(logFile, 'utf8').trim()}`);
}

/** Starting and ending take turns, so that a folder never has two supervisors. */
async function whileLocked<T>(stateDir: string, action: () => Promise<T>): Promise<T> {
  const release = await takeLock(stateDir);
  try {
    return await action();
  } finally {
    await release().catch(() => undefined);
  }
}

async function takeLock(stateDir: string): Promise<() => Promise<void>> {
  // A holder that stalls may lose the lock. That must not throw in the whole worker, as it does by default.
  const options = { lockfilePath: join(stateDir, 'lock'), stale: 5_000, onCompromised: () => undefined };
  for (;;) {
    try {
      return await lock(stateDir, options);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      await sleep(25);
    }
  }
}
