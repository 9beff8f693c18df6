import { resolve } from 'node:path';
import type { Env } from '../../domain/config';
import { messageOf, UsageError } from '../../domain/errors';
import { NO_PROXY_VARIABLES, PROXY_VARIABLES } from '../../domain/models/providers';
import { GIT_VARIABLES } from '../git';
import { digest } from '../hash';
import type { Home } from '../home';
import { buildId, builtFile } from './build';
import { Choices, StoppedOnPurpose, wentDownSince } from './choices';
import { Daemon, type DaemonRecord, StartFailure, type StackOptions } from './daemon';
import { type Handover, type HandoverChannel, sendHandover } from './handover';
import { identify, stopProcess } from './processes';
import { selectedTemporal } from './servers';

/** Longer than the worker's own limit for draining. */
export const WORKER_STOP_GRACE_MS = 20_000;

const BUILD = "Septet's version";
const SERVERS = 'the servers';

export interface WorkerDetails {
  build: string;
  /** A hash of the servers that its environment selects. */
  selection: string;
  foreground: boolean;
  /** Added by the worker itself, once it polls. */
  serving?: { channel: HandoverChannel; url: string };
}

export interface WorkerOptions extends StackOptions {
  configFile?: string;
  /** The names whose values in `env` the worker must have. */
  variables?: readonly string[];
  /** Since when `env` has had its value of a name. Default: now. */
  heldSince?: (name: string) => number;
}

export interface RunningWorker {
  pid: number;
  /** Serves /health and /metrics. */
  url: string;
}

export function workerDaemon(home: Home): Daemon<WorkerDetails> {
  return new Daemon(home, 'worker');
}

/**
 * Leaves the home with a polling worker of this build, on the servers and with the keys that `env` gives. But what
 * was chosen after the caller got its environment stands.
 */
export async function ensureWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { home, env, progress } = options;
  const daemon = workerDaemon(home);
  const wanted = await describeWorker(env, false);
  return daemon.locked(async () => {
    const choices = new Choices(home, options.heldSince);
    const outdated = choices.outdated({ ...env, ...choicesIn(wanted) });
    const wentDown = wentDownSince(home, options.openedAt);
    // A restart is how a key, a proxy or a folder of PATH is taken away.
    const handover = handoverOf(options, wentDown ? {} : env, outdated);
    const running = daemon.running();
    const keepsBuild = wentDown || outdated.includes(BUILD);

    const reach = async (): Promise<RunningWorker> => {
      if (running?.foreground) return joinForeground(daemon, running, wanted, handover);
      if (running && (keepsBuild || running.build === wanted.build) && running.selection === wanted.selection) {
        try {
          return await handOver(daemon, running, handover);
        } catch (error) {
          if (error instanceof UsageError && !(error instanceof StartFailure)) throw error;
        }
      }
      if (wentDown) throw new StoppedOnPurpose();
      const changed = outdated.filter((name) => [BUILD, SERVERS, ...neededBy(options)].includes(name));
      if (changed.length > 0) {
        throw new UsageError(
          `This process starts no worker, since it would undo a newer choice of ${changed.join(', ')}. ` +
            'Run septet up, or start this process again.',
        );
      }
      progress?.(running ? 'Replacing the worker' : 'Starting a worker');
      if (running) await stopProcess(running, 'SIGTERM', WORKER_STOP_GRACE_MS);
      const command = [process.execPath, builtFile('workers/worker-daemon.js'), home.dir, handover.configFile ?? ''];
      return handOver(daemon, await daemon.launch({ command, env: daemonEnv(env, home) }, wanted), handover);
    };
    const worker = await reach();
    choices.record({ ...handover.variables, ...choicesIn(wanted) });
    return worker;
  });
}

function choicesIn({ build, selection }: WorkerDetails): Env {
  return { [BUILD]: build, [SERVERS]: selection };
}

/** Makes this process the home's worker. */
export async function registerForegroundWorker(home: Home, env: Env): Promise<void> {
  const daemon = workerDaemon(home);
  const details = await describeWorker(env, true);
  await daemon.locked(async () => {
    const running = daemon.running();
    if (running) {
      throw new UsageError(
        `${home.dir} already has a worker (pid ${running.pid}). ` +
          'Stop it with septet down, or give this one a SEPTET_HOME of its own.',
      );
    }
    daemon.save({ ...identify(process.pid), ...details });
    new Choices(home).record({ ...env, ...choicesIn(details) });
  });
}

/** Somebody started that worker on purpose, so it is never replaced. */
async function joinForeground(
  daemon: Daemon<WorkerDetails>,
  running: DaemonRecord<WorkerDetails>,
  wanted: WorkerDetails,
  handover: Handover,
): Promise<RunningWorker> {
  const name = `The septet worker in the foreground (pid ${running.pid})`;
  if (running.build !== wanted.build) throw new UsageError(`${name} is of another build of Septet. Restart it.`);
  if (running.selection !== wanted.selection) {
    throw new UsageError(`${name} uses other servers. Give both the same TEMPORAL_* and SEPTET_DATABASE_URL.`);
  }
  return handOver(daemon, running, handover).catch((error: unknown) => {
    throw error instanceof UsageError ? error : new UsageError(`${name} is stuck: ${messageOf(error)}. Restart it.`);
  });
}

async function handOver(
  daemon: Daemon<WorkerDetails>,
  worker: DaemonRecord<WorkerDetails>,
  handover: Handover,
): Promise<RunningWorker> {
  const { channel, url } = await daemon.until(worker, () => daemon.last()?.serving);
  await sendHandover(channel, handover);
  return { pid: worker.pid, url };
}

/** A variable that this shell lacks is left out, so approving from an editor without keys takes none away. */
function handoverOf(options: WorkerOptions, env: Env, outdated: string[]): Handover {
  const { configFile } = options;
  const names = [...neededBy(options), ...GIT_VARIABLES].filter((name) => !outdated.includes(name));
  const present = names.flatMap((name) => (env[name] ? [[name, env[name]] as const] : []));
  return { configFile: configFile && resolve(configFile), variables: Object.fromEntries(present), path: env.PATH };
}

function neededBy({ variables = [] }: WorkerOptions): string[] {
  return [...variables, ...PROXY_VARIABLES, ...NO_PROXY_VARIABLES];
}

async function describeWorker(env: Env, foreground: boolean): Promise<WorkerDetails> {
  const temporal = { ...(await selectedTemporal(env)), uiUrl: undefined };
  const selected = JSON.stringify([env.SEPTET_DATABASE_URL?.trim() || '', temporal]);
  return { build: buildId(), selection: digest(selected), foreground };
}

/** The daemon has another working folder, so paths in its environment must not be relative. */
function daemonEnv(env: Env, home: Home): Env {
  const paths = Object.entries(env).flatMap(([name, value]) =>
    /^TEMPORAL_(CONFIG_FILE|TLS_.*_PATH)$/.test(name) && value ? [[name, resolve(value)] as const] : [],
  );
  return { ...env, ...Object.fromEntries(paths), SEPTET_HOME: home.dir };
}
