import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Runtime } from '@temporalio/worker';
import { z } from 'zod';
import type { Config, Env } from '../domain/config';
import { messageOf, UsageError } from '../domain/errors';
import { loadConfig } from '../infra/config';
import { GIT_VARIABLES } from '../infra/git';
import type { Home } from '../infra/home';
import { delegatePrograms } from '../infra/spawner';
import { ensureServers } from '../infra/stack';
import { type Handover, joinPaths, receiveHandovers } from '../infra/stack/handover';
import { freePort, LOOPBACK } from '../infra/stack/ports';
import { stopServer } from '../infra/stack/server';
import { reviveServers } from '../infra/stack/servers';
import { runningServers } from '../infra/stack/stop';
import { workerDaemon } from '../infra/stack/worker';
import type { Guard } from './guard';
import { type Health, serveHealth } from './http';
import { log } from './log';
import { Metrics } from './metrics';
import { WorkerGroup } from './worker-group';

const BEAT_MS = 3000;
const DATABASE_WAIT_MS = 2000;
/** A server that is just starting may refuse too. */
const REFUSALS_TO_EXIT = 3;
/** Postgres's codes for a wrong password, a missing database, schema or table, and a lack of rights. */
const POSTGRES_REFUSES = /^(28|3D|3F|42)/;
/** gRPC's for a missing namespace, a lack of rights, and a wrong key. */
const TEMPORAL_REFUSES: unknown[] = [5, 7, 16];

const HandoverMessage = z.object({
  configFile: z.string().optional(),
  variables: z.record(z.string(), z.string()),
  path: z.string().optional(),
});

interface Options {
  home: Home;
  env: Env;
  configFile?: string;
}

/**
 * Works until a signal asks it to stop, and throws once it cannot work, so that whatever watches the process sees it.
 * This process must be on record as the home's worker.
 */
export async function runWorker(options: Options, guard?: Guard): Promise<void> {
  const stop = new AbortController();
  stop.signal.addEventListener('abort', () => guard?.dismiss());
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => stop.abort());
  delegatePrograms();
  const exporterPort = await installRuntime();
  const running = await WorkerProcess.start(options);
  const listen = options.env.SEPTET_WORKER_LISTEN;
  const daemon = workerDaemon(options.home);
  let servers = runningServers(options.home);
  try {
    const { url, server } = await serveHealth({
      listen,
      health: () => running.health,
      measure: () => running.measure(),
      exporterPort,
    });
    const handovers = await receiveHandovers(async (message) => {
      await running.take(HandoverMessage.parse(message)).finally(() => guard?.remember(running.env));
    });
    guard?.remember(running.env);
    const record = daemon.last();
    if (record?.pid === process.pid) daemon.save({ ...record, serving: { channel: handovers.channel, url } });
    log.info('Ready', { url, home: options.home.id });

    // A process that has lost its record, as when its home is deleted, could never be stopped by a command.
    while (!stop.signal.aborted && daemon.last()?.pid === process.pid && !running.refusal) {
      void running.check();
      servers = runningServers(options.home);
      await sleep(BEAT_MS, undefined, { signal: stop.signal }).catch(() => undefined);
    }
    handovers.stop();
    server.close();
    // The guard stays, since the files that it starts may by now be the newer Septet's.
    if (running.refusal) throw new UsageError(`This worker cannot work, and exits. ${running.refusal}`);
    guard?.dismiss();
  } finally {
    await running.drain();
    if (!existsSync(options.home.dir)) await Promise.all(servers.map(stopServer));
    // An activity that ignores its cancellation must not keep the process.
    setTimeout(() => process.exit(), 200).unref();
  }
}

/** Keeps one group of workers polling, on the servers as they now are. */
class WorkerProcess {
  /** Why the worker cannot work, where no wait will mend that. */
  refusal?: string;
  private readonly refusals = new Map<string, number>();
  private readonly reachable = { temporal: true, postgres: true };
  private readonly checking = new Set<string>();
  private changes: Promise<unknown> = Promise.resolve();
  private draining = false;

  private constructor(
    private group: WorkerGroup,
    private readonly metrics: Metrics,
  ) {}

  static async start({ home, env, configFile }: Options): Promise<WorkerProcess> {
    const fleetConfig = fleetConfigOf({ home, env, configFile });
    const servers = await ensureServers({ home, env, progress: (line) => log.info(line) });
    const metrics = new Metrics(home);
    const { gateway } = metrics;
    const group = await WorkerGroup.start({ home, env: { ...env }, configFile, fleetConfig, gateway, servers });
    return new WorkerProcess(group, metrics);
  }

  get health(): Health {
    return { polling: this.group.polling, ...this.reachable };
  }

  get env(): Env {
    return this.group.options.env;
  }

  measure(): Promise<unknown> {
    return briefly(this.metrics.update(this.group.store));
  }

  async take({ configFile, variables, path }: Handover): Promise<void> {
    const { home, env } = this.group.options;
    Object.assign(env, variables);
    for (const name of GIT_VARIABLES) if (variables[name]) process.env[name] = variables[name];
    env.PATH = process.env.PATH = joinPaths(process.env.PATH, path);
    await this.follow(fleetConfigOf({ home, env, configFile }));
  }

  /** The three are apart, so that a server that hangs does not silence the beat to the other. */
  async check(): Promise<void> {
    const { group } = this;
    const beat = async (): Promise<void> => {
      await group.store.checkSchema();
      if (!this.draining) await group.beat(group.polling && this.reachable.temporal ? 'polling' : 'cut-off');
    };
    await Promise.all([
      this.attempt('servers', () => this.follow()),
      this.attempt('postgres', beat),
      this.attempt('temporal', () => group.checkTemporal()),
    ]);
  }

  async drain(): Promise<void> {
    this.draining = true;
    await this.changes;
    // At once, so that no new run is sent here.
    await Promise.all([briefly(this.group.beat(this.refusal ? 'cut-off' : 'stopped')), this.group.drain()]);
  }

  private async attempt(part: 'servers' | 'postgres' | 'temporal', work: () => Promise<unknown>): Promise<void> {
    const report = (reachable: boolean): void => {
      if (part !== 'servers') this.reachable[part] = reachable;
    };
    if (this.checking.has(part)) return report(false);
    this.checking.add(part);
    try {
      await work();
      report(true);
      this.refusals.delete(part);
    } catch (error) {
      report(false);
      const inARow = isRefusal(part, error) ? (this.refusals.get(part) ?? 0) + 1 : 0;
      this.refusals.set(part, inARow);
      if (inARow >= REFUSALS_TO_EXIT) this.refusal ??= messageOf(error);
      if (!this.draining) log.warn(`The check of ${part} failed`, { error: messageOf(error) });
    } finally {
      this.checking.delete(part);
    }
  }

  /** Starts a private server that has died, and follows one that has moved. One change is made at a time. */
  private follow(handed?: Config): Promise<void> {
    const change = this.changes.then(async () => {
      if (this.draining) return;
      const { options } = this.group;
      const joins = handed?.fleet !== options.fleetConfig?.fleet && handed?.fleet;
      const fleetConfig = handed ?? options.fleetConfig;
      if (!joins) options.fleetConfig = fleetConfig;
      const servers = await reviveServers(options.servers, { ...options, progress: (line) => log.info(line) });
      if (this.group.polling && servers.temporal.address !== options.servers.temporal.address) {
        await this.group.moveTo(servers.temporal);
      }
      if (this.group.polling && servers.databaseUrl === options.servers.databaseUrl && !joins) return;
      // Before the drain, so that a worker which is refused keeps its own runs going.
      if (joins && this.group.polling) await this.group.checkMayJoin(joins);
      await this.group.drain();
      this.group = await WorkerGroup.start({ ...options, servers, fleetConfig }).catch((error: unknown) => {
        if (error instanceof UsageError) this.refusal = error.message;
        throw error;
      });
    });
    this.changes = change.catch(() => undefined);
    return change;
  }
}

/** A private server that does not start, as on a full disk, is tried for as long as it takes. */
function isRefusal(part: string, error: unknown): boolean {
  const { code } = error as { code?: unknown };
  if (part === 'temporal') return TEMPORAL_REFUSES.includes(code);
  return part === 'postgres' && (error instanceof UsageError || POSTGRES_REFUSES.test(String(code)));
}

/** For what may be left undone while the database is away. */
function briefly(work: Promise<unknown>): Promise<unknown> {
  return Promise.race([work.catch(() => undefined), sleep(DATABASE_WAIT_MS, undefined, { ref: false })]);
}

/** A file that has broken since a run began must not keep the worker from, say, cancelling that run. */
export function fleetConfigOf({ home, env, configFile }: Options): Config | undefined {
  try {
    const config = loadConfig({ file: configFile, home, env });
    return config.fleet ? config : undefined;
  } catch (error) {
    log.warn('The configuration cannot be used', { error: messageOf(error) });
    return undefined;
  }
}

/** Returns the port of the SDK's Prometheus exporter. */
async function installRuntime(): Promise<number> {
  const port = await freePort();
  Runtime.install({
    logger: log,
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
      metrics: { prometheus: { bindAddress: `${LOOPBACK}:${port}` } },
    },
  });
  return port;
}
