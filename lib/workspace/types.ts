import type { Config, Env } from '../../domain/config';
import type { GateCommands } from '../../domain/gate/gate';
import type { CommandResult, Sandbox } from '../sandbox/types';
import type { Layers } from './dependencies/layers';
import type { Access } from './git/bare-repository';

/** Septet's private clone. Commits are full hashes. Nothing here runs a repository's code or hooks. */
export interface Repository {
  readonly gitDir: string;
  readonly access: Access;
  /** Runs git on the clone and returns its stdout. */
  git(args: string[]): Promise<string>;
  has(commit: string): Promise<boolean>;
  /** As it is stored, unless a filter or Git LFS stands between that and what people read. */
  readFile(commit: string, path: string): Promise<Buffer | undefined>;
  /** The bytes that a checkout has, with all that attributes do to them. Slower. */
  readCheckedOut(commit: string, path: string): Promise<Buffer | undefined>;
  /** Makes a blob of what `readFile` would give for that path. */
  storeFile(commit: string, path: string, content: string): Promise<string>;
  listFiles(commit: string): Promise<string[]>;
  changedFiles(from: string, to: string): Promise<{ path: string; change: 'added' | 'modified' | 'deleted' }[]>;
  diff(from: string, to: string, paths?: string[]): Promise<string>;
  /** The commits after `since` up to `commit`, as a git bundle with their Git LFS objects, and the way back in. */
  bundle(since: string, commit: string): Promise<Buffer>;
  unbundle(bundle: Buffer): Promise<void>;
  /** Throws a `UsageError` if the person's settings ask for signed commits and their signer does not sign. */
  checkSigning(): Promise<void>;
  /** Adds `branch` at `commit` to the person's repository. Again is a no-op; a branch elsewhere is a `UsageError`. */
  deliver(branch: string, commit: string): Promise<void>;
}

/** One run's place on this host, or that of one `septet gate`. */
export interface WorkArea {
  readonly dir: string;
  /** The person's repository: a folder or a git URL. */
  readonly source: string;
  /** The name of the person whom it works for, on a machine that several share. */
  readonly person?: string;
  /** What the diff is taken from, and where a first run starts. For a repository with no commits, an empty root commit. */
  readonly base: string;
  /** The person's own commit, which nobody judges. Only its build is kept for other commits to start from. */
  readonly trusted: string | null;
  readonly repository: Repository;
  readonly config: Config;
  readonly env: Env;
  readonly cacheDir: string;
  /** False where the operator's `repos` entry turns the commit hooks off. */
  readonly runsHooks: boolean;
  /** What the checkouts lack of the repository, such as a submodule that could not be fetched. */
  warnings(): Promise<string[]>;
  /** A warning for each host that an install was refused. */
  refusedHosts(): Promise<string[]>;
  /** Replaces keys and the values of the operator's `repos` entry. */
  redact(text: string): string;
  /** Makes the checkout, or finds the one of that name as it was left. */
  openWorkspace(options: WorkspaceOptions): Promise<Workspace>;
  /** Whether a command may have failed only for that workspace's layers. If so, later workspaces get copies. */
  blamesLayers(workspace: Workspace, complaint: string | undefined): boolean;
  /** Later workspaces get copies. */
  stopLayers(): void;
  hasWorkspace(name: string): boolean;
  /** The workspaces' names, where those are short and in lower case. */
  listWorkspaces(): string[];
  /** Ends the commands of every workspace, and keeps their files. */
  stopCommands(): Promise<void>;
}

export interface WorkspaceOptions {
  name: string;
  commit: string;
  /** For dependencies and services. */
  commands: GateCommands;
  /** Runs their build before the first command. Its failure shows in the commands that need it. */
  built?: boolean;
  /** Gets copies of large installs, where it could have had layers. */
  copies?: boolean;
  /** Once a higher one has opened the workspace, a lower one cannot commit, merge, stop or remove it. */
  epoch: number;
}

export interface Workspace {
  readonly dir: string;
  /** For what belongs to this workspace but not in its checkout. Commands cannot write it. */
  readonly stateDir: string;
  /** Outside the checkout and writable by its commands, at the same path: for reports and package caches. */
  readonly scratchDir: string;
  readonly layers: Pick<Layers, 'list' | 'areLost'>;
  /**
   * Provides dependencies, from the cache or by `setup`, once.
   * Returns setup's result if it failed; a workspace opened on a later commit then tries again.
   */
  setUp(signal?: AbortSignal): Promise<CommandResult | undefined>;
  /** Starts the supervisor and the services on first use, after `setUp` whatever came of that. */
  sandbox(): Promise<Sandbox>;
  /** Starts them now, in the background, so that the first command need not wait. A failure shows at that command. */
  warmUp(): void;
  /** Only commands see into a layer. This makes a real folder of each that the text, such as a path, names. */
  reveal(text: string): Promise<void>;
  /** Runs one command that can reach package hosts, in a sandbox of its own. */
  install(command: { id: string; command: string; signal?: AbortSignal }): Promise<CommandResult>;
  /** The commit that the checkout stands on. */
  head(): Promise<string>;
  /**
   * Commits every change on top of `head`, and returns the commit: `head` itself when nothing changed.
   * With `hooks`, the repository's commit hooks run first, in the sandbox, and may reject it.
   * It is rejected once for files that commands wrote in a folder of `setup`'s, and then leaves those out.
   * It is signed if the person's commits are. A `SigningFailure` leaves the files and `head` as they are.
   */
  commit(options: {
    message: string;
    hooks: boolean;
    /** A merge with its conflicts marked. While that is `head`, the commit takes its place, changed or not. */
    replaces?: string;
    signal?: AbortSignal;
  }): Promise<{ commit: string } | { rejected: string }>;
  /**
   * The files as they are now, as a commit on top of `head` that moves nothing and runs no hook. One `forBranch` leaves
   * out each change that adds a marker or a secret.
   */
  snapshot(message: string, options?: { forBranch?: boolean }): Promise<string>;
  /** Says so if git has a stash or stands on another commit, so that the files may lack work. `commit` then refuses. */
  putAside(): Promise<string | undefined>;
  /** For a seat that is stopped in the middle of a trial: ends its commands, and takes back what it has put aside. */
  takeBack(): Promise<void>;
  /** The same as a tree, only to be shown. It changes nothing, so it may be taken while anything else goes on. */
  peek(): Promise<string>;
  /** Names the changes that no commit or snapshot can hold, such as those inside a submodule. */
  refusal(): Promise<string | undefined>;
  /** Why a file tool must not make this change: it would corrupt the file. `path` is relative and has no links. */
  objection(path: string, before: Buffer | undefined, after: Buffer): Promise<string | undefined>;
  /** Marks files as a seat's own work, to be committed even from a folder that `setup` made. */
  claim(paths: string[]): void;
  /** Merges what changed between two commits into the files. Conflicts are left in them with both sides marked. */
  merge(change: { from: string; to: string; label: string }): Promise<{ conflicts: string[] }>;
  /** Lets go of the supervisor and leaves its jobs running. */
  detach(): void;
  /** Ends all commands and services, and keeps the files. */
  stop(): Promise<void>;
  /** For the gate, before `remove`: ends all commands, and gives the cache what later workspaces may use. */
  retire(options: { built: boolean }): Promise<void>;
  /** Ends all commands and removes the checkout. Job logs stay. */
  remove(): Promise<void>;
}
