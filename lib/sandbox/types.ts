import type { Config } from '../../domain/config';
import type { Cap, Caps } from './caps';

export interface SandboxSpec extends Partial<Caps> {
  /** The workspace: the commands' folder, and writable. A `.git` directly inside it is not. */
  dir: string;
  /** The supervisor's socket, job records and logs. Whoever opens the same folder finds the same jobs. */
  stateDir: string;
  /** `auto` runs unconfined where no sandbox works, so a caller passes it only with the person's leave. */
  mode: Config['sandbox']['mode'];
  /** `none` has its own loopback only. `setup` also has a proxy, which leads to package hosts. */
  network: 'none' | 'host' | 'setup';
  /** What else that proxy lets through. */
  hosts?: string[];
  /** Added to a clean environment that holds the toolchains' variables and no key. */
  env: Record<string, string>;
  /** Further paths that commands need, visible where they are on the host. */
  readable: string[];
  writable: string[];
  /** Asked at each start of the sandbox. Only for where `canLayer` has said yes. */
  layers?(): Layer[];
  /** Real folders, each with the path at which bubblewrap shows it instead. Its own name is then a link to that. */
  moved?: Record<string, string>;
  /** Other values of PATH that commands will be given, so that the programs there are visible too. */
  searchPaths?: string[];
  /** Paths to put out of reach, such as Septet's home. `dir`, `readable` and `writable` win over these. */
  hidden: string[];
  /** Values that are replaced in all output. */
  secrets: string[];
  /** Grows with each attempt. Once a higher one has opened the sandbox, a lower one can start and stop nothing. */
  epoch: number;
  /** Ends everything and removes `stateDir` when its opener goes away, for callers that no retry follows. */
  endsWithCaller?: boolean;
}

/** An overlay mount. Removing the empty folder `at` on the host ends it, in a running sandbox too. */
export interface Layer {
  /** Where commands see `lower` with their own changes. */
  at: string;
  /** Never written. */
  lower: string;
  /** Takes the changes. Two sandboxes must not have it at the same time. */
  upper: string;
  work: string;
}

export interface Command {
  /** A command with a known id is not started again: the caller gets the first one's result. */
  id?: string;
  command: string;
  /** Relative to the workspace. */
  cwd?: string;
  env?: Record<string, string>;
  timeoutMs: number;
  /** Abandons the wait and throws. The command goes on, for a retry to find; `close` ends it. */
  signal?: AbortSignal;
}

export interface CommandResult {
  /** `lost`: the supervisor died under the command, so nobody knows how far it got. */
  ending: 'exited' | 'timed-out' | 'stopped' | 'lost';
  exitCode: number | null;
  /** stdout and stderr together as clean text, cut to head and tail. */
  output: string;
  /** Whether it was cut. `view` has the rest. */
  partial?: boolean;
  durationMs: number;
  /** Set when it failed, and the sandbox went over this cap meanwhile. The output's end says so too. */
  cap?: Cap;
  /** The entries of `hosts` that would allow what the proxy refused it. The output's end names them too. */
  refused?: string[];
}

export interface JobRequest {
  /** A job with a known id is not started again. Only a service that has ended is. */
  id: string;
  command: string;
  cwd?: string;
  env?: Record<string, string>;
  /** Septet's own, such as a database: not listed, and not counted against the limit of jobs. */
  service?: boolean;
}

export interface Job {
  id: string;
  command: string;
  service: boolean;
  status: 'running' | 'completed' | 'failed' | 'stopped';
  /** Absent while it runs. */
  ending?: CommandResult['ending'];
  exitCode: number | null;
  durationMs: number;
}

/** Which part of a log to show. Without any of these, its head and tail. */
export interface Excerpt {
  /** In bytes from the start of the output. */
  offset?: number;
  /** The last so many lines. */
  tail?: number;
  /** A regular expression: only the lines that match. */
  pattern?: string;
}

export interface JobView extends Job {
  output: string;
  /** How much it has printed in all. */
  bytes: number;
  /** Whether `output` leaves some of that out. */
  partial: boolean;
}

/** A wait ends with the job, at the timeout, or as soon as all of `pattern` and `port` that are given hold. */
export interface Wait {
  timeoutMs: number;
  /** A regular expression that a line of the output matches. */
  pattern?: string;
  /** A TCP port that accepts connections on the sandbox's loopback. */
  port?: number | '$PORT';
  signal?: AbortSignal;
}

export interface WaitResult extends JobView {
  outcome: 'ended' | 'ready' | 'timeout';
}

/** A request that its author can mend, such as an unknown id or a missing `cwd`, throws a `ToolError`. */
export interface Sandbox {
  readonly confined: boolean;
  run(command: Command): Promise<CommandResult>;
  start(job: JobRequest): Promise<Job>;
  /** The background jobs since the sandbox was last closed, oldest first. */
  list(): Promise<Job[]>;
  /** Also takes the id of a command that was `run`. */
  view(id: string, excerpt?: Excerpt): Promise<JobView>;
  /** Returns once the job and its descendants are gone, those that outlived it included. */
  stop(id: string): Promise<Job>;
  wait(id: string, wait: Wait): Promise<WaitResult>;
  /** Lets go of the supervisor and leaves its jobs running. */
  detach(): void;
  /** Ends the supervisor and every descendant, and returns when they are gone. */
  close(): Promise<void>;
}
