import type { Seat } from '../models/seats';

export type Severity = 'critical' | 'major' | 'minor';

/** `exitCode` is null if it did not finish. */
export type CommandRun = { command: string; exitCode: number | null; output: string };

export interface Finding {
  id: string;
  /** The earlier run that it comes from. */
  run?: string;
  stage: number;
  round: number;
  /** The Skeptic's, once it has ruled. `raisedAs` is the Breaker's, where that differs. */
  severity: Severity;
  raisedAs?: Severity;
  title: string;
  place: string;
  detail: string;
  /** The bug was there before this run. */
  older: boolean;
  /** It is that this criterion's evidence passes on a wrong version of the code. */
  criterion?: string;
  reproduction?: CommandRun;
  /**
   * `open` waits for the Skeptic, `confirmed` for Code, and `answered` for a control round. The rest are final:
   * `reported` is real but left for the report, and `accepted` is serious but let through by the person.
   */
  status: 'open' | 'confirmed' | 'answered' | 'fixed' | 'refuted' | 'reported' | 'accepted';
  /** The Skeptic's reason, the Reviewer's fix and Code's answer. */
  ruling?: string;
  fix?: string;
  answer?: string;
  /** What a seat said of it before it said something else, oldest first. */
  earlier?: { by: Seat; text: string }[];
}

export interface Note {
  id: string;
  /** The earlier run that it comes from. */
  run?: string;
  stage: number;
  title: string;
  detail: string;
  /**
   * `open` waits for Code, `answered` for the Curator, and `held` for the person.
   * `accepted`, `merged` (into `repeats`) and `dropped` (by the person) are final.
   */
  status: 'open' | 'answered' | 'held' | 'accepted' | 'merged' | 'dropped';
  /** The earlier note that this one certainly or probably repeats. */
  repeats?: string;
  thread: { by: 'code' | 'curator' | 'person'; text: string }[];
}

/** Only these kinds of file can go unread. `bytes` is missing for one that was deleted. */
export interface UnreadFile {
  path: string;
  why: 'large' | 'binary' | 'lockfile';
  bytes?: number;
}

/** How far a criterion's evidence has been seen to be able to fail. */
export type Strength = 'failed-before' | 'caught-wrong' | 'only-passes' | 'only-lines';

export interface SourceEdit {
  path: string;
  old_text: string;
  new_text: string;
}

/** The Breaker's version of `commit` that breaks one criterion. With no edits, `what` says why there is none. */
export interface WrongVersion {
  what: string;
  commit: string;
  edits: SourceEdit[];
  /** The criterion is only that something does not throw, so an error catches it too. */
  mayThrow?: boolean;
  /** The tests and commands that failed on it. If none did, `finding` says so. */
  caughtBy: string[];
  finding?: string;
}

/** Checked by the program against `commit`. Without a `strength` it has not been seen to fail. */
export type Evidence = { commit: string; strength?: 'failed-before' | 'caught-wrong' } & (
  | { kind: 'test'; test: string; cases?: number }
  | ({ kind: 'command' } & CommandRun)
  | { kind: 'lines'; path: string; from: number; to: number }
);
