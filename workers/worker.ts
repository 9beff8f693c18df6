import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Runtime } from '@temporalio/worker';
import { z } from 'zod';
import type { Env } from '../domain/config';
import { messageOf } from '../domain/errors';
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
import { WorkerGroup } from './worker-group';

const BEAT_MS = 3000;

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

/** Works until a signal asks it to stop. This process must be on record as the home's worker. */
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
    const { url, server } = await serveHealth({ listen, health: () => running.health, exporterPort });
    const handovers = await receiveHandovers(async (message) => {
      await running.take(HandoverMessage.parse(message)).finally(() => guard?.remember(running.env));
    });
    guard?.remember(running.env);
    const record = daemon.last();
    if (record?.pid === process.pid) daemon.save({ ...record, serving: { channel: handovers.channel, url } });
    log.info('Ready', { url, home: options.home.id });

    // A process that has lost its record, as when its home is deleted, could never be stopped by a command.
    while (!stop.signal.aborted && daemon.last()?.pid === process.pid) {
      void running.check();
      servers = runningServers(options.home);
      await sleep(BEAT_MS, undefined, { signal: stop.signal }).catch(() => undefined);
    }
    handovers.stop();
    server.close();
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
  private readonly reachable = { temporal: true, postgres: true };
  private readonly checking = new Set<string>();
  private changes: Promise<unknown> = Promise.resolve();
  private draining = false;

  private constructor(private group: WorkerGroup) {}

  static async start({ home, env, configFile }: Options): Promise<WorkerProcess> {
    const fleet = fleetOf({ home, env, configFile });
    const servers = await ensureServers({ home, env, progress: (line) => log.info(line) });
    const group = await WorkerGroup.start({ home, env: { ...env }, configFile, fleet, servers });
    await group.store.hosts.beat({ id: home.id, name: hostname() });
    return new WorkerProcess(group);
  }

  get health(): Health {
    return { polling: this.group.polling, ...this.reachable };
  }

  get env(): Env {
    return this.group.options.env;
  }

  async take({ configFile, variables, path }: Handover): Promise<void> {
    const { home, env } = this.group.options;
    Object.assign(env, variables);
    for (const name of GIT_VARIABLES) if (variables[name]) process.env[name] = variables[name];
    env.PATH = process.env.PATH = joinPaths(process.env.PATH, path);
    await this.follow(fleetOf({ home, env, configFile }));
  }

  /** The three are apart, so that a server that hangs does not silence the beat to the other. */
  async check(): Promise<void> {
    const { group } = this;
    const beat = (): Promise<unknown> => group.store.hosts.beat({ id: group.options.home.id, name: hostname() });
    await Promise.all([
      this.attempt('servers', () => this.follow()),
      this.attempt('postgres', beat),
      this.attempt('temporal', () => group.checkTemporal()),
    ]);
  }

  async drain(): Promise<void> {
    this.draining = true;
    await this.changes;
    await this.group.drain();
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
    } catch (error) {
      report(false);
      if (!this.draining) log.warn(`The check of ${part} failed`, { error: messageOf(error) });
    } finally {
      this.checking.delete(part);
    }
  }

  /** Starts a private server that has died, and follows one that has moved. One change is made at a time. */
  private follow(newFleet?: string): Promise<void> {
    const change = this.changes.then(async () => {
      if (this.draining) return;
      const { options } = this.group;
      const fleet = newFleet ?? options.fleet;
      const servers = await reviveServers(options.servers, { ...options, progress: (line) => log.info(line) });
      if (this.group.polling && servers.temporal.address !== options.servers.temporal.address) {
        await this.group.moveTo(servers.temporal);
      }
      if (this.group.polling && servers.databaseUrl === options.servers.databaseUrl && fleet === options.fleet) return;
      await this.group.drain();
      this.group = await WorkerGroup.start({ ...options, servers, fleet });
    });
    this.changes = change.catch(() => undefined);
    return change;
  }
}

/** A file that has broken since a run began must not keep the worker from, say, cancelling that run. */
export function fleetOf({ home, env, configFile }: Options): string | undefined {
  try {
    return loadConfig({ file: configFile, home, env }).fleet;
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
