import { mkdirSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../../../domain/errors';
import type { Cap } from '../caps';
import type { InstallProxy } from '../network/proxy';
import { resolveInside } from '../paths';
import type { Params } from '../protocol';
import type { CommandResult, Excerpt, Job, JobRequest, JobView, WaitResult } from '../types';
import type { CapWatch } from './cap-watch';
import { CleanText } from './clean-text';
import { excerpt, forEachMatch } from './excerpt';
import { KILLED, type Launcher } from './launcher';
import { Log } from './log';
import type { JobRecord, Records } from './records';

const MAX_JOBS = 16;
/** Linux passes at most 128 KB in one argument. */
const MAX_COMMAND_BYTES = 120_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const READY_POLL_MS = 50;
/** A line may have been half written when the output was last searched. */
const RESCAN_BYTES = 4_096;

/** A job that this supervisor started. */
interface Live {
  log: Log;
  ended: Promise<void>;
  /** Whether some process still holds its output, as the server of `server &` does. */
  printing(): boolean;
  end(ending: 'stopped' | 'timed-out' | 'exited'): Promise<void>;
  /** The cap that the sandbox went over while it ran. */
  cap?: Cap;
}

/** Shell commands, background jobs and services: each started once, recorded, and ended with its descendants. */
export class Jobs {
  private readonly live = new Map<string, Live>();
  private secrets: string[] = [];

  constructor(
    private readonly dir: string,
    private readonly launcher: Launcher,
    private readonly records: Records,
    private readonly guards: { watch: CapWatch; proxy?: InstallProxy },
  ) {
    mkdirSync('logs', { recursive: true });
  }

  /** It has started nothing, and has no job of a dead supervisor to tell of. */
  get unused(): boolean {
    return this.live.size === 0 && this.list().length === 0;
  }

  get busy(): boolean {
    return this.running().length > 0 || [...this.live.values()].some((live) => live.printing());
  }

  /** The watch ends whoever has most memory or processes. Who wrote the temporary files cannot be told, so all end. */
  onCap(cap: Cap): void {
    for (const { id } of this.running().filter(({ kind }) => kind !== 'service')) {
      const live = this.live.get(id)!;
      live.cap ??= cap;
      if (cap === 'tmp') live.end('exited').catch(console.error);
    }
  }

  keepSecret(values: string[]): void {
    const all = new Set([...this.secrets, ...values.filter(Boolean)]);
    this.secrets = [...all].sort((a, b) => b.length - a.length);
  }

  async run({ timeoutMs, ...request }: Params<'run'>): Promise<CommandResult> {
    if (!this.records.jobs.has(request.id)) {
      if (!(timeoutMs > 0)) throw new ToolError('The timeout must be more than zero.');
      const live = this.launch(request, 'command');
      const timer = setTimeout(() => live.end('timed-out').catch(console.error), Math.min(timeoutMs, LONGEST_TIMER_MS));
      void live.ended.then(() => clearTimeout(timer));
    }
    await this.live.get(request.id)?.ended;
    const { ending = 'lost', exitCode, output, partial, durationMs } = this.view(request.id);
    const { cap, refused } = this.records.jobs.get(request.id)!.end ?? {};
    return { ending, exitCode, output, partial, durationMs, cap, refused };
  }

  start(request: JobRequest): Job {
    const known = this.records.jobs.get(request.id);
    if (known && !(request.service && known.end)) return this.describe(request.id);
    if (!request.service && this.list().filter(({ status }) => status === 'running').length >= MAX_JOBS) {
      throw new ToolError(`${MAX_JOBS} jobs are running, which is the limit. Stop one, or wait for one to end.`);
    }
    this.launch(request, request.service ? 'service' : 'job');
    return this.describe(request.id);
  }

  list(): Job[] {
    const { current, jobs } = this.records;
    return [...current].filter((id) => jobs.get(id)?.kind === 'job').map((id) => this.describe(id));
  }

  view(id: string, part: Excerpt = {}): JobView {
    const job = this.describe(id);
    const log = this.logOf(id);
    return { ...job, ...excerpt(log, part), bytes: log.bytes };
  }

  async stop(id: string): Promise<Job> {
    await this.live.get(id)?.end('stopped');
    return this.describe(id);
  }

  async stopAll(): Promise<void> {
    await Promise.allSettled(this.running().map(({ id }) => this.stop(id)));
  }

  async wait({ id, timeoutMs, pattern, port }: Params<'wait'>): Promise<WaitResult> {
    const deadline = Date.now() + timeoutMs;
    const polls = pattern !== undefined || port !== undefined;
    const printed = pattern === undefined ? () => true : this.watchFor(id, pattern);
    const result = (outcome: WaitResult['outcome']): WaitResult => ({ ...this.view(id), outcome });
    const live = this.live.get(id);
    for (;;) {
      const ended = this.describe(id).ending !== undefined && !(polls && live?.printing());
      if (polls && printed() && (port === undefined || (await this.accepts(port)))) return result('ready');
      if (ended) return result('ended');
      if (Date.now() >= deadline) return result('timeout');
      await (polls
        ? sleep(READY_POLL_MS)
        : Promise.race([live?.ended, sleep(Math.min(deadline - Date.now(), LONGEST_TIMER_MS))]));
    }
  }

  private running(): JobRecord[] {
    return [...this.live.keys()].map((id) => this.records.jobs.get(id)!).filter(({ end }) => !end);
  }

  private watchFor(id: string, pattern: string): () => boolean {
    const log = this.logOf(id);
    let searched = -1;
    let found = false;
    return () => {
      if (found || log.bytes === searched) return found;
      forEachMatch(log, { pattern, offset: Math.max(0, searched - RESCAN_BYTES) }, () => (found = true));
      searched = log.bytes;
      return found;
    };
  }

  /** Asked from inside, where the sandbox's own loopback is. */
  private async accepts(port: number | '$PORT'): Promise<boolean> {
    const command = `(: </dev/tcp/127.0.0.1/${port}) || (: </dev/tcp/::1/${port})`;
    const probe = this.launcher.start({ command, cwd: '/', env: {}, onOutput() {}, onOutputEnd() {} });
    const timer = setTimeout(() => probe.end().catch(console.error), 2_000);
    return (await probe.exitCode.finally(() => clearTimeout(timer))) === 0;
  }

  private launch({ id, command, cwd = '.', env = {} }: JobRequest, kind: JobRecord['kind']): Live {
    check(command, env);
    const folder = resolveInside(this.dir, cwd);
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ToolError(`There is no folder ${cwd} in the workspace. Create it, or choose another cwd.`);
    }
    const record: JobRecord = { id, kind, command, startedAt: Date.now() };
    this.records.add({ job: record });

    const log = new Log(logPath(id));
    const text = new CleanText(() => this.secrets);
    const flush = (): void => {
      log.append(text.flush());
      log.close();
    };
    const onOutput = (chunk: Buffer): void => log.append(text.push(chunk));
    const started = this.launcher.start({ command, cwd: folder, env, onOutput, onOutputEnd: flush });
    let ending: CommandResult['ending'] = 'exited';
    let descendantsGone: Promise<void> | undefined;
    const ended = started.exitCode.then(async (code) => {
      if (this.guards.watch.temporaryOverflows()) this.onCap('tmp');
      // One that was ended for the cap has not succeeded, whatever it makes of the signal.
      const end = { ending, exitCode: ending === 'exited' ? (live.cap === 'tmp' ? KILLED : code) : null };
      await descendantsGone?.catch(console.error);
      const { words, ...limits } = this.afterword(live, end.exitCode !== 0);
      for (const word of words) onOutput(Buffer.from(`\n[${word}]`));
      flush();
      this.records.add({ job: { ...record, end: { ...end, ...limits, at: Date.now() } } });
    });
    const end: Live['end'] = async (reason) => {
      if (ending === 'exited') ending = reason;
      await (descendantsGone ??= started.end());
      await ended;
    };
    const live: Live = { log, ended, end, printing: started.printing };
    this.live.set(id, live);
    return live;
  }

  /** What stood in a command's way, for the end of its output, where every reader of a log looks. */
  private afterword(live: Live, failed: boolean): Pick<CommandResult, 'cap' | 'refused'> & { words: string[] } {
    const { watch, proxy } = this.guards;
    const { refused = [], refusals = [], troubles = [] } = proxy?.news() ?? {};
    const cap = failed ? live.cap : undefined;
    const words = [...(failed ? troubles : []), ...refusals, ...(cap ? [watch.describe(cap)] : [])];
    return { words, cap, refused: refused.length > 0 ? refused : undefined };
  }

  private logOf(id: string): Log {
    return this.live.get(id)?.log ?? Log.recover(logPath(id));
  }

  private describe(id: string): Job {
    const record = this.records.jobs.get(id);
    if (!record) throw new ToolError(`There is no job ${id}. list_background_jobs shows the ids.`);
    const { command, kind, startedAt, end } = record;
    return {
      id,
      command,
      service: kind === 'service',
      status: statusOf(end),
      ending: end?.ending,
      exitCode: end?.exitCode ?? null,
      durationMs: (end?.at ?? Date.now()) - startedAt,
    };
  }
}

function statusOf(end: JobRecord['end']): Job['status'] {
  if (!end) return 'running';
  if (end.ending === 'stopped') return 'stopped';
  return end.exitCode === 0 ? 'completed' : 'failed';
}

function logPath(id: string): string {
  return `logs/${encodeURIComponent(id)}.log`;
}

function check(command: string, env: Record<string, string>): void {
  if (command.trim() === '') throw new ToolError('The command is empty. Give a shell command to run.');
  if ([command, ...Object.values(env)].some((text) => text.includes('\0'))) {
    throw new ToolError("A command cannot hold a NUL character. Write it as printf '\\0'.");
  }
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new ToolError(`The command is over ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`);
  }
}
