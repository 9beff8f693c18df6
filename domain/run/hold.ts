/** How far a run's journal had come. The journal only grows, so one that lacks a mark has been replaced by another. */
export interface Mark {
  events: number;
  /** When the last of them was stored. */
  at?: string;
}

/** What a workflow execution presents with every activity: who it is, and the most that it has seen of the journal. */
export interface Hold {
  runId: string;
  /** Temporal's id for the execution. Null stands for the time before any has opened the run. */
  execution: string | null;
  mark: Mark;
}

/** Every activity's result comes with the mark at its end. */
export interface Marked<T> {
  value: T;
  mark: Mark;
}

/** Temporal and Postgres disagree. The execution ends, and the run parks on what the journal holds. */
export class Mismatch extends Error {
  override readonly name = 'Mismatch';
}

/** What an execution tells of itself in Temporal's memo, where it can be read with no worker. */
export interface Memo {
  /** Only the code that wrote a history ever replays it. */
  version?: string;
  /** The number of its latest question. */
  asked?: number;
  /** Set while that question is open. A workflow that waits calls no activity, so its mark is checked from outside. */
  waitsAt?: Mark | null;
}
