import type { Seat } from '../models/seats';

export type Severity = 'critical' | 'major' | 'minor';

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
  reproduction?: { command: string; exitCode: number | null; output: string };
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

/** Checked by the program against `commit`. */
export type Evidence = { commit: string } & (
  | { kind: 'test'; test: string; cases?: number }
  | { kind: 'command'; command: string; exitCode: number | null; output: string }
  | { kind: 'lines'; path: string; from: number; to: number }
);
