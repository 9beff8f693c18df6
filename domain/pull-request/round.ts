// What a run that follows a pull request keeps in its journal. A look that finds nothing new adds nothing.
import type { PullRequestState } from '../forge/types';
import type { Message, Topic } from '../questions/questions';
import type { Lineage } from '../run/lineage';
import type { RoundOutcome } from './view';

/** One message for Code, which gets one answer: in a thread, on the whole for the checks, or in the record for a note. */
export interface Ask extends Pick<Message, 'about' | 'text' | 'by'> {
  kind: 'thread' | 'checks' | 'note';
  /** The ids of the comments, of the failed checks or of the note. */
  covers: string[];
  /** On which the checks failed. */
  commit?: string;
}

/** A follow-up, whole, so that it can be started from this alone. */
export interface Round extends Pick<Lineage, 'parent' | 'merge'> {
  runId: string;
  title: string;
  /** Where the branch was on the forge. The follow-up starts there, unless it `joins`. */
  head: string;
  from: string;
  base: string | undefined;
  asks: Ask[];
  /** It merges others' pushes into the round before, whose asks it takes over with their answers. */
  joins?: boolean;
  /** Somebody has rewritten the branch on the forge. */
  rewritten?: boolean;
}

export type FollowingEvent =
  /** Comments that start nothing however they are edited, and pairs of commits that need no catching up. */
  | { type: 'passed-over'; ids: string[]; outsiders: string[] }
  | { type: 'round-begun'; round: Round }
  | { type: 'round-pushed'; round: string; commit: string }
  | {
      type: 'round-ended';
      round: string;
      outcome: RoundOutcome;
      replies: { id: string; answer: NonNullable<Message['answer']> }[];
    };

/** What the workflow learns from one look at the pull request. */
export interface Look {
  ended?: Exclude<PullRequestState, 'open'>;
  ask?: Topic;
  /** Until the next look. */
  restMs: number;
}
