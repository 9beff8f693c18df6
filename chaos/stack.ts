// A home of the harness's own, on a copy of the build, and the faults that strike its processes.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Client } from '@temporalio/client';
import type { Septet } from '../client';
import { ensureServers, type Servers } from '../infra/stack';
import { Daemon } from '../infra/stack/daemon';
import { Store } from '../infra/store/store';
import { connectTemporal } from '../infra/temporal';
import { processesUnder, sendSignal } from '../test/support/process-table';
import { createHome, type TestHome } from '../test/support/stack';
import { Disk } from './disk';
import { Witness } from './witness';
import { copyBuild, type Sabotage } from './sabotage';
import type { Fault } from './schedule';

const PATIENCE_MS = 240_000;

/** Tries until `attempt` gives something, since any server may be down just now. */
export async function insist<T>(what: string, attempt: () => T | Promise<T>): Promise<NonNullable<T>> {
  let cause: unknown;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(250)) {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`Waited in vain for ${what}${cause ? `: ${cause}` : ''}`);
}

export class ChaosStack {
  /** Holds the home, the build and the repositories. */
  readonly dir: string;
  readonly test: TestHome;
  readonly thaws: number[] = [];
  readonly witness: Witness;
  store: Store;
  temporal: Client;
  servers: Servers;
  disk?: Disk;
  private readonly dist: string;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly keys: { variable: string; worker: string; twin: string },
    sabotage?: Sabotage,
  ) {
    this.test = createHome({ env: { [keys.variable]: keys.worker } });
    this.dir = dirname(this.test.home.dir);
    this.dist = copyBuild(join(this.dir, 'build'), sabotage);
    this.witness = new Witness(this.test.home);
  }

  async start(config: object, { ownDisk }: { ownDisk: boolean }): Promise<void> {
    mkdirSync(this.test.home.dir, { recursive: true });
    if (ownDisk) this.disk = new Disk(this.test.home.dir);
    writeFileSync(this.test.home.configFile, JSON.stringify(config));
    await this.command('up');
    await this.connect();
  }

  /** Process faults take turns, with each other and with the starts of runs. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  async startRun(task: string, repo: string): Promise<string> {
    const built: { Septet: typeof Septet } = createRequire(__filename)(join(this.dist, 'client'));
    const septet = new built.Septet({ env: this.test.env });
    return (await this.inTurn(() => septet.start({ task, repo })).finally(() => septet.close())).runId;
  }

  async killWorker({ dice: [downtime] }: Fault): Promise<void> {
    this.witness.expectEnd(this.test.pids().worker);
    await this.test.kill('worker');
    await sleep(1000 * downtime);
    await this.command('up');
  }

  /** The worker is left to notice, and to start the server again. */
  async killServer(name: 'temporal' | 'postgres'): Promise<void> {
    const daemon = new Daemon(this.test.home, name);
    const sessions = name === 'postgres' ? processesUnder(daemon.dir) : [];
    const killed = this.test.kill(name);
    for (const { pid } of sessions) sendSignal(pid, 'SIGKILL');
    await killed;
    await insist(`the worker to start ${name} again`, () => daemon.running()?.ready);
    await this.connect();
  }

  /** The server comes back with no workflow at all. */
  async loseTemporal(): Promise<void> {
    const { dir } = new Daemon(this.test.home, 'temporal');
    sendSignal(this.test.pids().temporal, 'SIGSTOP');
    for (const name of readdirSync(dir)) rmSync(join(dir, name), { recursive: true });
    await this.killServer('temporal');
  }

  /** The disk holds both servers and every run's folder. A server that dies of it is the worker's to start again. */
  async fillDisk({ dice: [length] }: Fault, filled: () => void): Promise<void> {
    this.disk.fill();
    filled();
    await sleep(1500 + 3500 * length);
    this.disk.free();
    await insist('the servers after a full disk', async () => {
      await this.connect();
      return this.store.runs.list();
    });
  }

  /** Freezes the worker until a second one has taken over, as `retried` tells, and lets both work side by side. */
  async freezeWorker({ dice: [lead, deafness] }: Fault, frozen: () => void, retried: () => boolean): Promise<void> {
    const { worker, temporal } = this.test.pids();
    const log = openSync(join(this.test.home.dir, 'logs', 'twin.log'), 'a');
    sendSignal(worker, 'SIGSTOP');
    frozen();
    const twin = spawn(process.execPath, [join(__dirname, 'twin.js'), this.dist, JSON.stringify(this.servers)], {
      env: { ...this.test.env, [this.keys.variable]: this.keys.twin },
      stdio: ['pipe', log, log],
    });
    closeSync(log);
    const drained = once(twin, 'exit');
    try {
      await insist('a second worker to take over from the frozen one', retried);
      await sleep(1500 * lead);
      // Temporal tells a stale attempt to stop within a heartbeat. While it is held, only the fences stop one.
      if (deafness < 0.7) sendSignal(temporal, 'SIGSTOP');
    } finally {
      this.thaws.push(Date.now());
      sendSignal(worker, 'SIGCONT');
      await sleep(1500);
      sendSignal(temporal, 'SIGCONT');
      await sleep(1000);
      twin.stdin.end();
      await drained;
    }
  }

  async stop(): Promise<void> {
    await this.queue;
    await this.disconnect();
    this.witness.expectEnd(this.test.pids().worker);
    await this.command('down').finally(() => this.witness.close(join(this.dir, 'logs')));
    this.disk?.unmount();
  }

  private async command(name: 'up' | 'down'): Promise<void> {
    await promisify(execFile)(process.execPath, [join(this.dist, 'client/cli/main.js'), name], { env: this.test.env });
  }

  /** A server whose port was taken while it was down comes back on another. */
  private async connect(): Promise<void> {
    const servers = await ensureServers(this.test);
    if (JSON.stringify(servers) === JSON.stringify(this.servers)) return;
    await this.disconnect();
    this.servers = servers;
    [this.store, this.temporal] = await Promise.all([Store.open(servers.databaseUrl), connectTemporal(servers)]);
  }

  private async disconnect(): Promise<void> {
    await Promise.allSettled([this.store?.close(), this.temporal?.connection.close()]);
  }
}
