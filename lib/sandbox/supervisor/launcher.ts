import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Server } from 'node:net';
import { release } from 'node:os';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../../../domain/text/shell';
import { listFromProc, type Process } from '../../../infra/process-table';
import { onLines, type Launch } from '../protocol';
import { handOutScript, listenOnHost, receiveListeners } from './listeners';
import { OWNER_VARIABLE } from './owner';
import { Pipes } from './pipes';
import { giveWay } from './priority';
import { endProcesses, hostProcesses, withRelatives, type ProcessTable } from './processes';

export const KILLED = 137;
const LATE_REPORT_MS = 500;
const NEVER_STARTED_MS = 10_000;

/**
 * Closes the descriptors that Septet itself inherited, then defines the one thing that the shell is asked to do:
 * `launch SERIAL PIPE FOLDER COMMAND NAME=VALUE…` reports "SERIAL open", "SERIAL pid N" and "SERIAL exit N".
 * Only the first is sure to come, since the command can kill the subshell that reports.
 * Job control is on only to give each command a process group of its own and the default signal handlers.
 * `env` costs a further exec, so it is kept for names that bash will not export, such as UID.
 * A machine that runs out of memory is asked to end a command first, and not the worker or a server.
 */
const prelude = (limits: string): string => `
for fd in /dev/fd/*; do fd=\${fd##*/}; [ "$fd" -gt 2 ] && eval "exec $fd>&-"; done
set -m
launch() {
  (
    exec 4>"$2" 2>/dev/null </dev/null
    echo "$1 open"
    set -m
    (
      { echo 300 >/proc/self/oom_score_adj; ${limits} } 2>/dev/null
      cd -P -- "$3" || exit
      export "\${@:5}" 2>/dev/null && exec "$BASH" -c -- "$4" bash
      exec env -- "\${@:5}" "$BASH" -c -- "$4" bash
    ) >&4 2>&4 4>&- &
    set +m
    echo "$1 pid $!"
    wait $!
    echo "$1 exit $?"
  ) &
  disown
}
echo ready
`;

export interface Start {
  command: string;
  cwd: string;
  env: Record<string, string>;
  onOutput(chunk: Buffer): void;
  /** May come long after the exit, when a child keeps the pipe. */
  onOutputEnd(): void;
}

export interface Started {
  exitCode: Promise<number>;
  printing(): boolean;
  /** Ends the command and its descendants, also those that outlived it. */
  end(): Promise<void>;
}

/**
 * The one shell that starts every command, and all of Septet that is inside the sandbox. With namespaces it is
 * process 1: no command can kill it, and the kernel ends them all when it exits, as it does when the supervisor dies.
 */
export class Launcher {
  readonly exited: Promise<unknown>;
  readonly hasNamespaces: boolean;
  /** The folders that the sandbox keeps in memory, by paths that lead to them from outside. */
  inMemory: string[] = [];
  private readonly shell: ChildProcess;
  private readonly pipes = new Pipes('pipes');
  private readonly reports = new Map<string, (value: number) => void>();
  private table: ProcessTable = hostProcesses;
  private serial = 0;

  constructor(private readonly launch: Launch) {
    const { confinement, proxy, shell, env } = launch;
    this.hasNamespaces = confinement?.namespaces !== undefined;
    const before = confinement ? [confinement.program, ...confinement.args] : [];
    const [program, ...args] = [...before, ...(this.hasNamespaces ? ['--info-fd', '3'] : []), shell];
    const more = this.hasNamespaces ? (['pipe', proxy ? 'ipc' : 'ignore'] as const) : [];
    this.shell = spawn(program, [...args, '--noprofile', '--norc', '-s'], {
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', ...more],
    });
    this.exited = once(this.shell, 'exit');
    this.shell.stdin?.on('error', () => this.shell.kill('SIGKILL'));
  }

  /** Returns the proxy's ports, which listen on the loopback that commands have. */
  async ready(): Promise<Server[]> {
    const { stdout, stderr, stdio } = this.shell;
    const complaint = text(stderr!);
    const info = this.hasNamespaces && text(stdio[3] as Readable);
    const started = new Promise<void>((resolve, reject) => {
      onLines(stdout!, (line) => (line === 'ready' ? resolve() : this.onReport(line)));
      this.exited.then(async () => reject(new Error((await complaint).trim())), reject);
    });
    const listening = this.listen();
    this.send(prelude(this.processLimit()));
    const [listeners] = await Promise.all([listening, started]);
    const pid = info ? (JSON.parse(await info) as { 'child-pid': number })['child-pid'] : this.shell.pid!;
    void giveWay(pid);
    if (!info) return listeners;
    this.inMemory = this.launch.confinement!.namespaces!.inMemory.map((path) => `/proc/${pid}/root${path}`);
    this.table = {
      list: () => listFromProc(`/proc/${pid}/root/proc`).filter((each) => each.pid !== 1),
      signal: (pids, signal) => this.send(`kill -s ${signal} ${pids.join(' ')} 2>/dev/null`),
    };
    return listeners;
  }

  start({ command, cwd, env, onOutput, onOutputEnd }: Start): Started {
    const serial = this.serial++;
    const mark = `${OWNER_VARIABLE}=${this.launch.owner}.${serial}.`;
    let running = true;
    let printing = true;
    const pipe = this.pipes.open({
      onData: onOutput,
      onEnd: () => {
        printing = false;
        onOutputEnd();
        if (running) setTimeout(() => this.abandon(serial), LATE_REPORT_MS);
      },
    });
    const path = `${this.launch.pipes}/${pipe.name}`;
    void this.expect(`${serial} open`).then(pipe.handOver);
    const pid = this.expect(`${serial} pid`);
    const exitCode = this.expect(`${serial} exit`).then((code) => {
      running = false;
      pipe.drain();
      // macOS does not announce the end of a named pipe: only a read finds it.
      setTimeout(pipe.drain, LATE_REPORT_MS);
      return code;
    });
    // A toolset's own PATH must not take a command out of the workspace's environment.
    const first = this.launch.env.SEPTET_PATH_FIRST;
    const own = first && env.PATH ? { ...env, PATH: `${first}:${env.PATH}` } : env;
    const variables = Object.entries(own).map(([name, value]) => `${name}=${value}`);
    this.send(`launch ${serial} ${[path, cwd, command, ...variables, mark].map(quote).join(' ')}`);

    const end = async (): Promise<void> => {
      const group = await Promise.race([pid, sleep(NEVER_STARTED_MS)]);
      // After the exit the group's number may be given to a stranger, but never to one in this session.
      const inGroup = (each: Process): boolean => each.group === group && (running || this.inSession(each));
      const prints = (each: Process): boolean => printing && each.stdout === path;
      await endProcesses(this.table, (each) => inGroup(each) || prints(each) || each.environment.includes(mark));
      await Promise.race([exitCode, sleep(LATE_REPORT_MS)]);
      this.abandon(serial);
    };
    return { exitCode, end, printing: () => printing };
  }

  /** Those of the commands. Without namespaces, one that has left both its parent and the session is missed. */
  processes(): Process[] {
    const all = this.table.list();
    if (this.hasNamespaces) return all;
    const { pid } = this.shell;
    return withRelatives(all, (each) => each.pid === pid || this.inSession(each)).filter((each) => each.pid !== pid);
  }

  /** Ends those of the commands' processes at once, with their descendants. */
  kill(which: (process: Process) => boolean): Promise<void> {
    const chosen = new Set(this.processes().flatMap((each) => (which(each) ? each.pid : [])));
    return endProcesses(this.table, ({ pid }) => chosen.has(pid), 0);
  }

  /** Processes that multiply could outrun any list of them. Only process 1 of a namespace may signal "all". */
  async whileFrozen(action: () => Promise<void>): Promise<void> {
    const signalAll = (signal: string): void => {
      if (this.hasNamespaces) this.send(`[ $$ = 1 ] && kill -s ${signal} -- -1 2>/dev/null`);
    };
    signalAll('STOP');
    await action().finally(() => signalAll('CONT'));
  }

  /** Ends every process, then the shell itself. */
  async close(): Promise<void> {
    const mark = `${OWNER_VARIABLE}=${this.launch.owner}.`;
    const ours = (each: Process): boolean =>
      this.hasNamespaces ||
      each.environment.includes(mark) ||
      each.stdout?.startsWith(`${this.launch.pipes}/`) ||
      (this.inSession(each) && each.pid !== this.shell.pid);
    await endProcesses(this.table, ours);
    this.shell.stdin?.end();
    await this.exited;
  }

  private async listen(): Promise<Server[]> {
    const { proxy } = this.launch;
    if (!proxy) return [];
    if (!this.hasNamespaces) return listenOnHost([proxy.port, proxy.directPort]);
    const ports = [proxy.port, proxy.directPort, ...proxy.loopbackPorts];
    this.send(handOutScript(ports));
    return receiveListeners(this.shell, ports.length);
  }

  /** Holds the line between two looks of the watch. Before Linux 5.14 the kernel counted all of a user's processes. */
  private processLimit(): string {
    const countsOwn = this.hasNamespaces && release().localeCompare('5.14', 'en', { numeric: true }) >= 0;
    return countsOwn ? `ulimit -u ${2 * this.launch.caps.processes};` : '';
  }

  private inSession({ session }: Process): boolean {
    return this.hasNamespaces || session === this.shell.pid;
  }

  /** A command can kill the subshell that would have reported on it. */
  private abandon(serial: number): void {
    this.onReport(`${serial} open`);
    this.onReport(`${serial} pid -1`);
    this.onReport(`${serial} exit ${KILLED}`);
  }

  private expect(report: string): Promise<number> {
    return new Promise((resolve) => this.reports.set(report, resolve));
  }

  private onReport(line: string): void {
    const [serial, kind, value] = line.split(' ');
    this.reports.get(`${serial} ${kind}`)?.(Number(value));
    this.reports.delete(`${serial} ${kind}`);
  }

  private send(script: string): void {
    this.shell.stdin?.write(`${script}\n`);
  }
}
