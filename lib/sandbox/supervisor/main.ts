// One process for each sandbox, started in its state folder. It stays outside the sandbox, with the records, the logs
// and the secrets, and loads no package, since a host runs dozens.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { messageOf, ToolError } from '../../../domain/errors';
import { keepHeapSmall } from '../../../infra/small-heap';
import { freePort } from '../../../infra/stack/ports';
import type { InstallProxy } from '../network/proxy';
import type { ProxyPlan } from '../network/types';
import { encode, onLines, SOCKET, type Calls, type Launch, type Request } from '../protocol';
import { CapWatch } from './cap-watch';
import { Jobs } from './jobs';
import { Launcher } from './launcher';
import { disown, endLeftovers, recordOwner } from './owner';
import { Records } from './records';

const STATE_DIR = process.cwd();
const ORPHAN_CHECK_MS = 3_000;

class Supervisor {
  private readonly records = new Records('records.jsonl');
  private readonly clients = new Set<Socket>();
  private readonly jobs: Jobs;
  private closing?: Promise<void>;

  constructor(
    private readonly launch: Launch,
    private readonly launcher: Launcher,
    proxy: InstallProxy | undefined,
  ) {
    const watch = new CapWatch(launch.caps, launcher);
    this.jobs = new Jobs(launch.dir, launcher, this.records, { watch, proxy });
    void watch.watch(this.jobs);
  }

  serve(client: Socket): void {
    const calls = this.callsOfOneClient();
    client.on('error', () => client.destroy());
    // A latecomer gets no answer, so that it waits for the exit and then starts a new supervisor.
    if (this.closing) return;
    this.clients.add(client);
    client.on('close', () => {
      this.clients.delete(client);
      // A stale attempt can start a supervisor after its run has ended, when nobody would come to close it.
      if (this.clients.size === 0 && (this.launch.endsWithCaller || this.jobs.unused)) void this.close();
    });
    onLines(client, (line) => {
      const { serial, name, params } = JSON.parse(line) as Request;
      (calls[name] as (params: object) => Promise<unknown>)(params).then(
        (result) => client.write(encode({ serial, result })),
        (error) => client.write(encode({ serial, error: messageOf(error), mendable: error instanceof ToolError })),
      );
    });
  }

  /** After an accident the sandbox is not on record as closed, so the next supervisor still tells of its jobs' ends. */
  close({ byAccident = false } = {}): Promise<void> {
    return (this.closing ??= this.endEverything(byAccident).catch(fail));
  }

  /** Leaves the running jobs without an end on record, so that the next supervisor reports them as lost. */
  onLauncherExit(): void {
    if (!this.closing) process.exit(1);
  }

  private async endEverything(byAccident: boolean): Promise<void> {
    for (const client of this.clients) client.write(encode({ closing: true }));
    await this.jobs.stopAll();
    await this.launcher.close();
    if (!byAccident) this.records.add({ closed: true });
    disown('.');
    const own = this.launch.endsWithCaller ? [STATE_DIR] : ['pipes', 'files', 'pid', SOCKET];
    for (const path of own) rmSync(path, { recursive: true, force: true });
    const { privateFolder } = this.launch.confinement ?? {};
    // A command may have left a folder there that cannot be removed, which must not keep the sandbox from closing.
    if (privateFolder) await rm(privateFolder, { recursive: true, force: true }).catch(console.error);
    // The answers that are due go out first.
    setImmediate(() => process.exit(0));
  }

  private callsOfOneClient(): Calls {
    const { jobs, records } = this;
    let epoch = Infinity;
    const fenced = (): Jobs => {
      if (epoch < records.epoch) throw new Error('A later attempt has taken over this sandbox.');
      if (this.closing) throw new Error('The sandbox is closed.');
      return jobs;
    };
    return {
      open: async (request) => {
        epoch = request.epoch;
        if (epoch > records.epoch) records.add({ epoch });
        jobs.keepSecret(request.secrets);
        return { confined: this.launch.confinement !== undefined };
      },
      run: async (request) => fenced().run(request),
      start: async (request) => fenced().start(request),
      stop: async ({ id }) => fenced().stop(id),
      list: async () => jobs.list(),
      view: async ({ id, ...excerpt }) => jobs.view(id, excerpt),
      wait: async (request) => jobs.wait(request),
      close: async () => epoch >= records.epoch && this.close().then(() => true),
    };
  }
}

/** Loaded only for an install, since TLS and HTTP would cost every other supervisor time and memory. */
async function serveProxy(plan: ProxyPlan, listeners: Server[]): Promise<InstallProxy> {
  const { InstallProxy } = await import('../network/proxy');
  const proxy = new InstallProxy(plan);
  for (const listener of listeners) {
    const { port } = listener.address() as AddressInfo;
    listener.on('connection', (client) => proxy.accept(client, port));
  }
  return proxy;
}

async function main(): Promise<void> {
  // An unconfined command that ends every "node" by name must not end this.
  process.title = 'septet-supervisor';
  const launch = JSON.parse(readFileSync(0, 'utf8')) as Launch;
  writeFileSync('pid', String(process.pid));
  await endLeftovers('.');
  recordOwner('.', launch.owner);
  const port = await freePort(0, { held: false });
  const launcher = new Launcher({ ...launch, env: { PORT: String(port), ...launch.env } });
  const listeners = await launcher.ready();

  const supervisor = new Supervisor(launch, launcher, launch.proxy && (await serveProxy(launch.proxy, listeners)));
  void launcher.exited.then(() => supervisor.onLauncherExit());
  process.on('SIGTERM', () => void supervisor.close());
  // On a full disk, logging an error is itself an error, and handling each in turn would never end.
  process.stderr.on('error', () => undefined);
  // Such as a full disk. No command may go on unwatched.
  process.on('uncaughtException', (error) => {
    void supervisor.close({ byAccident: true });
    console.error(error);
  });
  // Nobody can reach a supervisor whose folder was removed, so nobody else could end it.
  setInterval(() => existsSync(SOCKET) || void supervisor.close(), ORPHAN_CHECK_MS);
  keepHeapSmall();
  rmSync(SOCKET, { force: true });
  createServer((client) => supervisor.serve(client)).listen(SOCKET, () => console.log('ready'));
}

function fail(error: unknown): never {
  console.error(messageOf(error));
  process.exit(1);
}

main().catch(fail);
