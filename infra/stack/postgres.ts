import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { UsageError } from '../../domain/errors';
import { Daemon, type DaemonRecord, type Launch, serverEnv, type StackOptions } from './daemon';
import { freePort, LOOPBACK } from './ports';
import { postgresBinaries } from './programs';
import { ensureServer } from './server';

const USER = 'septet';
const NOBODY = 65534;
const AS_NOBODY = ['unshare', '--user', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`];

interface Details {
  port: number;
}

/** How Postgres, which refuses to run as root, is started on its folder. */
interface Account {
  prefix: string[];
  /** The folder, as that account reaches it. */
  dir: string;
  as?: Launch['as'];
}

/** The URL of the home's own Postgres, which is running when this returns. */
export async function ensurePrivatePostgres(options: StackOptions): Promise<string> {
  const daemon = new Daemon<Details>(options.home, 'postgres');
  const { port } = await ensureServer(
    {
      daemon,
      launch: () => launch(daemon, options),
      isReady: ({ pid }) => acceptsConnections(daemon, pid),
    },
    options,
  );
  const password = fs.readFileSync(join(daemon.dir, 'password'), 'utf8');
  return `postgresql://${USER}:${password}@${LOOPBACK}:${port}/postgres?sslmode=disable`;
}

async function launch(daemon: Daemon<Details>, options: StackOptions): Promise<DaemonRecord<Details>> {
  const major = readIfPresent(join(daemon.dir, 'data', 'PG_VERSION'))?.trim();
  const binaries = await postgresBinaries({ ...options, major });
  const env = serverEnv(options.env);
  fs.mkdirSync(daemon.dir, { recursive: true, mode: 0o700 });
  if (!major) fs.writeFileSync(join(daemon.dir, 'password'), randomBytes(24).toString('hex'), { mode: 0o600 });
  const account = openAccount(daemon.dir, env);
  try {
    if (!major) {
      options.progress?.('Creating a private Postgres database');
      await createCluster(daemon.dir, binaries, account, env);
    }
    // Postgres would take a reused pid for a live server. A server that really lives still stops it, by shared memory.
    fs.rmSync(join(daemon.dir, 'data', 'postmaster.pid'), { force: true });
    const port = await freePort(daemon.last()?.port);
    // No Unix socket: its path would be too long in some homes.
    const settings = [
      `listen_addresses=${LOOPBACK}`,
      `port=${port}`,
      'unix_socket_directories=',
      'max_connections=200',
    ];
    const command = [...account.prefix, join(binaries, 'postgres'), '-D', join(account.dir, 'data')];
    command.push(...settings.flatMap((setting) => ['-c', setting]));
    return await daemon.launch({ command, env, as: account.as }, { port });
  } finally {
    if (account.as) fs.closeSync(account.as.folder);
  }
}

/** The cluster gets its name last, so one that a crash left half made is never started. */
async function createCluster(dir: string, binaries: string, account: Account, env: Launch['env']): Promise<void> {
  for (const stale of fs.readdirSync(dir).filter((name) => name.startsWith('draft-'))) {
    fs.rmSync(join(dir, stale), { recursive: true, force: true, maxRetries: 5 });
  }
  const draft = `draft-${randomBytes(4).toString('hex')}`;
  const [program = '', ...args] = [
    ...account.prefix,
    join(binaries, 'initdb'),
    `--pgdata=${join(account.dir, draft)}`,
    `--pwfile=${join(account.dir, 'password')}`,
    `--username=${USER}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale=C',
  ];
  const { id, folder } = account.as ?? {};
  const child = spawn(program, args, { cwd: '/', env, uid: id, gid: id, stdio: ['ignore', 'ignore', 'pipe', folder] });
  const [[exitCode], errors] = await Promise.all([once(child, 'close'), child.stderr && text(child.stderr)]);
  if (exitCode !== 0) throw new UsageError(`Could not create a database in ${dir}:\n${errors?.trim()}`);
  fs.renameSync(join(dir, draft), join(dir, 'data'));
}

function openAccount(dir: string, env: Launch['env']): Account {
  if (process.getuid?.() !== 0) return { prefix: [], dir };
  const [unshare = '', ...flags] = AS_NOBODY;
  if (spawnSync(unshare, [...flags, 'true'], { env }).status === 0) {
    handTo(0, dir);
    return { prefix: AS_NOBODY, dir };
  }
  // Without user namespaces it really runs as nobody, who gets into root's home only through an open descriptor.
  handTo(NOBODY, dir);
  return { prefix: [], dir: '/proc/self/fd/3', as: { id: NOBODY, folder: fs.openSync(dir, 'r') } };
}

function handTo(id: number, dir: string): void {
  if (fs.statSync(dir).uid === id) return;
  for (const path of fs.readdirSync(dir, { recursive: true, encoding: 'utf8' })) fs.lchownSync(join(dir, path), id, id);
  fs.chownSync(dir, id, id);
}

/** Reads the pid file as `pg_ctl` does. Unlike a connection, it cannot be answered by a stranger on the port. */
function acceptsConnections(daemon: Daemon<Details>, pid: number): boolean {
  const lines = readIfPresent(join(daemon.dir, 'data', 'postmaster.pid'))?.split('\n') ?? [];
  return lines[0] === String(pid) && lines[7]?.trim() === 'ready';
}

function readIfPresent(file: string): string | undefined {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
