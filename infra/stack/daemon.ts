import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { quote } from '../../domain/text/shell';
import type { Home } from '../home';
import { saveFile } from '../save-file';
import { explainDiskError } from './disk';
import { withLock } from './lock';
import { identify, isRunning, type ProcessId, stopProcess } from './processes';

const START_TIMEOUT_MS = 90_000;

/** The descriptor of a companion's first file. A shell can name none above 9. */
export const COMPANION_FILE = 5;

export type DaemonName = 'postgres' | 'temporal' | 'worker';

export interface StackOptions {
  home: Home;
  env: Env;
  /** Told, in one line, of anything slow: an install, a first start. */
  progress?: (line: string) => void;
  /** When the caller was opened, if it must not start what `septet down` has stopped since. */
  openedAt?: number;
}

export interface Launch {
  command: string[];
  env: Env;
  cwd?: string;
  /** The user and group to run as, and an open folder that the process inherits as descriptor 3. */
  as?: { id: number; folder: number };
  /** The start of a command that runs the rest, such as bubblewrap's. */
  within?: string[];
  /** A child of the process, which alone inherits `files`. Its last argument is its parent's pid. */
  companion?: { command: string[]; files: number[] };
}

/** Outlives its process, so that the next one can have the same ports. */
export type DaemonRecord<Details> = ProcessId & { ready?: boolean; folder?: number; companion?: ProcessId } & Details;

export class StartFailure extends UsageError {
  constructor(
    message: string,
    readonly log: string,
  ) {
    super(message);
  }
}

/** One of a home's background processes: its record, its lock and its log. */
export class Daemon<Details = object> {
  /** The daemon's own files. */
  readonly dir: string;
  readonly logFile: string;

  constructor(
    private readonly home: Home,
    readonly name: DaemonName,
  ) {
    this.dir = join(home.dir, 'stack', name);
    this.logFile = join(home.dir, 'logs', `${name}.log`);
  }

  /** The latest process's record, alive or not. A record that a crash has cut short is none. */
  last(): DaemonRecord<Details> | undefined {
    try {
      return (JSON.parse(readFileSync(`${this.dir}.json`, 'utf8')) as DaemonRecord<Details> | null) ?? undefined;
    } catch (error) {
      if (error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw explainDiskError(error, this.home);
    }
  }

  running(): DaemonRecord<Details> | undefined {
    const record = this.last();
    return record && isRunning(record) && this.owns(record) ? record : undefined;
  }

  /** A copy of a home holds the records of the original's processes, which are not its own. */
  owns(record: DaemonRecord<Details>): boolean {
    return record.folder === this.folderId();
  }

  save(record: DaemonRecord<Details>): DaemonRecord<Details> {
    saveFile(`${this.dir}.json`, JSON.stringify({ ...record, folder: this.folderId() }));
    return record;
  }

  /** Whoever starts or stops the process holds this. */
  locked<T>(work: () => Promise<T>): Promise<T> {
    return withLock(`${this.dir}.lock`, work).catch((error: unknown) => {
      throw explainDiskError(error, this.home);
    });
  }

  /** Starts the process with an empty log; the one before is kept beside it. */
  async launch(launch: Launch, details: Details): Promise<DaemonRecord<Details>> {
    const { command, env, cwd = '/', as, within = [], companion } = launch;
    mkdirSync(join(this.home.dir, 'logs'), { recursive: true, mode: 0o700 });
    if (existsSync(this.logFile)) renameSync(this.logFile, `${this.logFile}.1`);
    const log = openSync(this.logFile, 'a', 0o600);
    const [program = '', ...args] = [...within, '/bin/sh', '-c', startScript(companion), this.name, ...command];
    const child = spawn(program, args, {
      cwd,
      env,
      detached: true,
      stdio: ['pipe', log, log, as?.folder ?? 'ignore', 'pipe', ...(companion?.files ?? [])],
      uid: as?.id,
      gid: as?.id,
    });
    closeSync(log);
    await once(child, 'spawn');
    child.unref();
    child.stdin?.on('error', () => undefined);
    try {
      const [own = identify(child.pid ?? 0), beside] = await reportedBy(child.stdio[4] as Readable);
      const record = this.save({ ...own, companion: beside, ...details });
      child.stdin?.write('\n');
      return record;
    } finally {
      child.stdin?.end();
    }
  }

  /** Waits until `probe` has an answer. A process that ends or hangs first is a `StartFailure`. */
  async until<T>(id: ProcessId, probe: () => T | undefined | false | Promise<T | undefined | false>): Promise<T> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (isRunning(id) && Date.now() < deadline) {
      const answer = await probe();
      if (answer) return answer;
      await sleep(20);
    }
    await stopProcess(id, 'SIGTERM', 5000);
    const log = this.log();
    // A Go program's stack follows its reason, and tells a person nothing.
    const [beforeStack = ''] = log.split(/^goroutine \d+ /m);
    const lastLines = beforeStack.trim().split('\n').slice(-5).join('\n');
    throw new StartFailure(
      `The ${this.name} process did not start. See ${this.logFile}, which says:\n${lastLines}`,
      log,
    );
  }

  log(): string {
    return existsSync(this.logFile) ? readFileSync(this.logFile, 'utf8') : '';
  }

  /** Whether anybody has ever set out to start it. */
  isKnown(): boolean {
    return existsSync(`${this.dir}.lock`) || this.last() !== undefined;
  }

  private folderId(): number | undefined {
    return statSync(dirname(this.dir), { throwIfNoEntry: false })?.ino;
  }
}

/** The shell becomes the program only once its record is saved: a command killed in between leaves no orphan. */
function startScript(companion: Launch['companion']): string {
  const closing = companion?.files.map((_, index) => `${COMPANION_FILE + index}<&-`) ?? [];
  return [
    ...(companion ? [`${companion.command.map(quote).join(' ')} $$ 4>&- &`] : []),
    'echo $$ $! >&4',
    `read -r _ && exec "$@" </dev/null 4>&- ${closing.join(' ')}`,
  ].join('\n');
}

/** The shell and its companion. What it runs within may be another process, or may have failed. */
async function reportedBy(pipe: Readable): Promise<ProcessId[]> {
  for await (const line of pipe) return String(line).trim().split(' ').map(Number).map(identify);
  return [];
}

/** What a server needs of the environment, which is never a provider's key. */
export function serverEnv(env: Env): Env {
  const { PATH, HOME, TMPDIR, TZ, LD_LIBRARY_PATH } = env;
  return { PATH, HOME, TMPDIR, TZ, LD_LIBRARY_PATH, LC_ALL: 'C' };
}
