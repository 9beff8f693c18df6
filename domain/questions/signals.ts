export const WORKFLOW = 'septet';

export const SIGNALS = ['approve', 'reply', 'pause', 'resume'] as const;
export type SignalName = (typeof SIGNALS)[number];

export function isSignal(name: unknown): name is SignalName {
  return SIGNALS.includes(name as SignalName);
}

/** What Septet's own clients send. Others may also send nothing, or a string. */
export interface SignalPayload {
  question?: string;
  text?: string;
  /** The text was written with no question in sight, so it must not answer one that has opened since. */
  note?: boolean;
  sender?: string;
  /** From a shared server, for a person who is no admin: it cannot approve what the configuration decides. */
  member?: boolean;
  /** Chosen by the sender and echoed in the receipt. A signal that repeats a key is taken once. */
  key?: string;
}

/** The most characters in a task, and in an answer or a note. */
export const MAX_TASK_LENGTH = 200_000;
export const MAX_ANSWER_LENGTH = 50_000;

/** How a run was asked for. It is stored with the run, for every workflow that carries it on. */
export interface RunOptions {
  /** Without one it is a full run. To ask for another kind is to approve it, so `approvedBy` says who did. */
  kind?: Exclude<RunKind, 'full'>;
  /** Who approved the plan in advance, if anybody. */
  approvedBy?: string;
  /** Code alone with the gate, without plan or review: what `septet eval` compares the team with. */
  solo?: boolean;
  /** In a round of a followed pull request: what its other runs had cost, and what the person had allowed it. */
  share?: { spent: number; allowed: number };
  /** The number of history events past which the workflow continues as new. */
  historyLimit?: number;
}

/** The workflow's argument. Its id is the run's id, and Postgres holds the rest. */
export interface RunInput extends RunOptions {
  runId: string;
  /** One line, for Temporal's UI. */
  title: string;
  /** The execution that this one takes the run over from. */
  previous?: string | null;
  /** This execution only ends the run, and keeps its work. */
  cancel?: boolean;
}

/** A home's own queue. Without a fleet it carries the workflow too. */
export function hostQueue(homeId: string): string {
  return `septet-${homeId}`;
}

export function workflowQueue(homeId: string, fleet: string | undefined): string {
  return fleet ? `septet-fleet-${fleet}` : hostQueue(homeId);
}

/** Only a `full` run has a plan. A `review` changes nothing. A `follow` ends as its pull request does. */
export type RunKind = 'full' | 'quick' | 'review' | 'follow';
