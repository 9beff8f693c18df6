import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import type { Server } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { builtFile } from './build';
import { COMPANION_FILE, Daemon, type DaemonRecord, serverEnv, type StackOptions } from './daemon';
import type { Forwarding } from './forwarder';
import { refuseIfOpen } from './other-users';
import { ownNetwork } from './own-network';
import { Peers } from './peers';
import { freePort, listenOn, LOOPBACK, portOf } from './ports';
import { isRunning } from './processes';
import { temporalProgram } from './programs';
import { ensureServer, stopServer } from './server';
import type { TemporalServer } from './types';

const DYNAMIC_CONFIG = [
  // With the write-ahead log, these take an empty activity from about 100 ms to under 20.
  'history.transferProcessorMaxPollRPS=1000',
  'system.enableActivityEagerExecution=true',
  // Nothing uses the HTTP API, and where its port is open a web page could.
  'frontend.httpAllowedHosts=["none.invalid"]',
];

const DATABASE = 'temporal.db';

/** Present until the first start has ended well. The server cannot use, or mend, a database that it left half made. */
const UNFINISHED = 'unfinished';

/** In a network of its own every port is free, and the system hands these to no other service. */
const USUAL_PORTS = { port: 7233, uiHost: LOOPBACK, uiPort: 8233 };

const PROBE_TIMEOUT_MS = 5000;

interface Details {
  /** The forwarder's ports, which are all that clients know. */
  port: number;
  uiPort: number;
  /** Where the server itself listens. */
  inner?: Forwarding['to'];
  /** Why other users can reach it, if they can. */
  open?: string;
}

/** The home's own development server, which is running when this returns. */
export async function ensurePrivateTemporal(options: StackOptions): Promise<TemporalServer> {
  const daemon = new Daemon<Details>(options.home, 'temporal');
  const { port, uiPort, open } = await ensureServer(
    {
      daemon,
      launch: () => launch(daemon, options),
      // The server of version 0.1.0 has no forwarder either, and so is started again behind one.
      isWhole: hasForwarder,
      async isReady(record) {
        if (!hasForwarder(record)) await stopServer(record);
        // The banner comes from this very process, so a stranger on the port is not taken for it.
        const ready = daemon.log().includes(`:${record.inner?.uiPort}\n`) && (await uiAnswers(record.uiPort));
        if (ready) rmSync(join(daemon.dir, UNFINISHED), { force: true });
        return ready;
      },
    },
    options,
  );
  return { address: `${LOOPBACK}:${port}`, namespace: 'default', uiUrl: `http://${LOOPBACK}:${uiPort}`, open };
}

/** Why other users can reach the home's server, or could if it were started. */
export async function whyTemporalIsOpen(options: StackOptions): Promise<string | undefined> {
  const running = new Daemon<Details>(options.home, 'temporal').running();
  return running && hasForwarder(running) ? running.open : (await ownNetwork(options)).problem;
}

function hasForwarder({ companion }: DaemonRecord<Details>): boolean {
  return companion !== undefined && isRunning(companion);
}

async function launch(daemon: Daemon<Details>, options: StackOptions): Promise<DaemonRecord<Details>> {
  const program = await temporalProgram(options);
  const { within, problem } = await ownNetwork(options);
  refuseIfOpen(options, problem);
  options.progress?.('Starting Temporal');
  const last = daemon.last();
  if (last && daemon.owns(last)) await stopServer(last);
  if (existsSync(join(daemon.dir, UNFINISHED))) rmSync(daemon.dir, { recursive: true });
  mkdirSync(daemon.dir, { recursive: true, mode: 0o700 });
  if (!existsSync(join(daemon.dir, DATABASE))) writeFileSync(join(daemon.dir, UNFINISHED), '');

  const peers = await Peers.open();
  const [grpc, ui] = await Promise.all([listenOn(last?.port), listenOn(last?.uiPort)]);
  try {
    const open = problem ?? (peers.tables.length > 0 ? undefined : 'The kernel does not say who connects.');
    if (!problem) refuseIfOpen(options, open);
    const inner = within ? USUAL_PORTS : { port: await freePort(), uiHost: hiddenLoopback(), uiPort: await freePort() };
    const tables = peers.tables.map((_, index) => COMPANION_FILE + 2 + index);
    const files = { grpc: COMPANION_FILE, ui: COMPANION_FILE + 1, tables };
    const forwarding: Forwarding = { files, owner: peers.owner, to: inner };
    const companion = {
      command: [process.execPath, builtFile('infra/stack/forwarder.js'), JSON.stringify(forwarding)],
      files: [descriptorOf(grpc), descriptorOf(ui), ...peers.tables],
    };
    return await daemon.launch(
      { command: [program, ...flags(inner)], env: serverEnv(options.env), cwd: daemon.dir, within, companion },
      { port: portOf(grpc), uiPort: portOf(ui), inner, open },
    );
  } finally {
    for (const opened of [grpc, ui, peers]) opened.close();
  }
}

function flags({ port, uiHost, uiPort }: Forwarding['to']): string[] {
  return [
    ...['server', 'start-dev', '--ip', LOOPBACK, '--port', `${port}`, '--ui-port', `${uiPort}`],
    ...['--ui-ip', uiHost.includes(':') ? `[${uiHost}]` : uiHost],
    // By default it logs nothing, so a port that it lost would show only as a nil pointer.
    ...['--log-level', 'error'],
    // Relative, because the server reads the name as part of a URL, where a home's ? # or % would break it.
    ...['--db-filename', DATABASE, '--sqlite-pragma', 'journal_mode=WAL'],
    ...DYNAMIC_CONFIG.flatMap((setting) => ['--dynamic-config-value', setting]),
  ];
}

/**
 * An address of this machine at which no web page finds the UI's own port. macOS has a link-local one, whose zone a
 * URL cannot name. Linux has 16 million, too many to try.
 */
function hiddenLoopback(): string {
  for (const [name, addresses = []] of Object.entries(networkInterfaces())) {
    const linkLocal = addresses.find(({ internal, address }) => internal && address.startsWith('fe80:'));
    if (linkLocal) return `${linkLocal.address}%${name}`;
  }
  return process.platform === 'linux' ? [127, ...[1, 2, 3].map(() => randomInt(1, 255))].join('.') : LOOPBACK;
}

/** Node has no public way to hand a listening socket to a process other than its own child. */
function descriptorOf(server: Server): number {
  return (server as unknown as { _handle: { fd: number } })._handle.fd;
}

function uiAnswers(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    get({ host: LOOPBACK, port, agent: false, signal }, (answer) => resolve(answer.resume().statusCode === 200)).on(
      'error',
      () => resolve(false),
    );
  });
}
