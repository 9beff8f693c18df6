import type { Config } from '../../domain/config';

export interface SandboxSpec {
  /** The workspace: the commands' folder, and writable. A `.git` directly inside it is not. */
  dir: string;
  /** The supervisor's socket, job records and logs. Whoever opens the same folder finds the same jobs. */
  stateDir: string;
  mode: Config['sandbox']['mode'];
  /** `none` has its own loopback only. `setup` is for installs, which must reach registries. */
  network: 'none' | 'host' | 'setup';
  /** Added to a clean environment that holds the toolchains' variables and no key. */
  env: Record<string, string>;
  /** Further paths that commands need, visible where they are on the host. */
  readable: string[];
  writable: string[];
  /** Paths to put out of reach, such as Septet's home. `dir`, `readable` and `writable` win over these. */
  hidden: string[];
  /** Values that are replaced in all output. */
  secrets: string[];
  /** Grows with each attempt. Once a higher one has opened the sandbox, a lower one can start and stop nothing. */
  epoch: number;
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
  durationMs: number;
}

export interface Sandbox {
  readonly confined: boolean;
  run(command: Command): Promise<CommandResult>;
  /** Lets go of the supervisor and leaves its jobs running. */
  detach(): void;
  /** Ends the supervisor and every descendant, and returns when they are gone. */
  close(): Promise<void>;
}
