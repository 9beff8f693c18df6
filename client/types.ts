import type { Published, PublishOptions } from '../domain/pull-request/view';
import type { RunFilter } from '../domain/run/filter';

export interface PullRequestOptions extends PublishOptions {
  /** Starts a run that follows it until it is merged or closed. That approves the follow-ups which it starts. */
  follow?: boolean;
}
export type PullRequestResult = Published;

export interface SeptetOptions {
  /** Where state lives. Default: `SEPTET_HOME`, or else `~/.septet`. */
  home?: string;
  /** The configuration file for new runs. Default: `config.yaml` in the home. */
  config?: string;
  /** Holds the providers' keys, `TEMPORAL_*` and `SEPTET_*`. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Told, in one line, of anything slow or amiss, such as a server's first start. */
  progress?: (line: string) => void;
  /** For a program that polls: after `septet down`, its calls fail until something else starts the servers. */
  staysDown?: boolean;
}

/** An image: the path of its file, or its bytes. */
export type Attachment = string | { name: string; data: Uint8Array };

export interface StartOptions {
  task: string;
  attach?: Attachment[];
  /** A folder or a git URL. Default: the current folder. */
  repo?: string;
  /** The commit to start from. Default: `HEAD`. */
  from?: string;
  /** Approves the plan unread. It is recorded as such, and excuses no test. */
  approvePlan?: boolean;
  /** For a small task: no plan, and the Breaker alone judges. To ask for it is to approve the work. */
  quick?: boolean;
  /** Starts from one more commit, which holds the checkout as it is. The checkout itself is left alone. */
  withChanges?: boolean;
}

export interface ReviewOptions extends Pick<StartOptions, 'repo' | 'withChanges'> {
  /** A branch, a commit, or a pull request's URL. Default: `HEAD`. */
  target?: string;
  /** What a branch is compared with. Default: `origin/HEAD`, or else `main` or `master`. */
  base?: string;
  /** What the change is meant to do, for the Curator. Default: a pull request's own. */
  description?: string;
  /** The labs whose models wrote it. None of them judges it. */
  authorLabs?: string[];
  /** Tests that it may change or remove, by name, file or glob. */
  excuse?: string[];
  /** Posts the result on the pull request, as one review. */
  post?: boolean;
}

/** One of `text` and `catchUp` is needed, except after a review, whose findings are then fixed. */
export interface ContinueOptions extends Pick<StartOptions, 'approvePlan' | 'quick' | 'attach'> {
  /** What to do next. */
  text?: string;
  /** A ref to merge first, or `true` for the branch that the work started from. */
  catchUp?: string | boolean;
  /** The commit to go on from, after a delivered run. Default: its branch. */
  from?: string;
}

export interface StartedRun {
  runId: string;
  /** Undefined for a repository with no commits. */
  commit: string | undefined;
  /** The checkout holds uncommitted changes, which the run does not see. */
  dirty: boolean;
  /** With `withChanges`: the files that differ from `HEAD`, and the inner repositories whose changes are not taken. */
  changes?: { taken: string[]; leftOut: string[] };
}

export interface StartedReview extends StartedRun {
  /** The branch or the pull request, and the commit at which it left its base. */
  name: string;
  base: string;
}

export interface ContinuedRun extends StartedRun {
  parent: string;
}

export interface ListOptions extends RunFilter {
  /** Default: the runs that have not ended, and the latest 100 of all. */
  all?: boolean;
}

/** What is left out stays as it was, for a person who is known. */
export interface NewPerson {
  name: string;
  email?: string;
  admin?: boolean;
}

export interface LogOptions {
  /** A seat, such as `code`, or an assignment's id, such as `s1.r2.breaker`. Default: all. */
  seat?: string;
  /** The output of commands and jobs, in place of transcripts. */
  jobs?: boolean;
  /** With `jobs`: only the gate's, on this commit. */
  commit?: string;
  /** Goes on until the run ends or `signal` aborts. */
  follow?: boolean;
  signal?: AbortSignal;
}

/** Its text is as a model or a command wrote it: make it safe before it reaches a terminal or a page. */
export type LogEntry =
  | { kind: 'prompt'; assignment: string; text: string }
  | { kind: 'reply'; assignment: string; text: string; model: string; calls: { name: string; arguments: string }[] }
  | { kind: 'result'; assignment: string; text: string; failed: boolean }
  /** A piece of a command's output. `by` says who ran it and on what, and `ending` how it ended, once it has. */
  | { kind: 'job'; workspace: string; job: string; by: string; command: string; ending?: string; text: string };
