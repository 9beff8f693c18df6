// What a run that follows a pull request keeps in its journal. A look that finds nothing new adds nothing.
import type { Message } from '../questions/questions';
import type { Line } from '../run/journal';
import type { Lineage } from '../run/lineage';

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

/** After `joined` and `outdated` the round's asks are another's. Only after `pushed` is its work on the forge. */
export type RoundOutcome = 'pushed' | 'stopped' | 'joined' | 'outdated';

export type FollowingEvent =
  /** Comments that start nothing however they are edited, and pairs of commits that need no catching up. */
  | { type: 'passed-over'; ids: string[]; outsiders: string[] }
  | { type: 'round-begun'; round: Round }
  | { type: 'round-pushed'; commit: string }
  | { type: 'round-ended'; outcome: RoundOutcome; replies: { id: string; answer: NonNullable<Message['answer']> }[] };

export type BegunRound = Round & { at: string; pushed?: string; outcome?: RoundOutcome };

export function pairOf(head: string, base: string): string {
  return `${head}..${base}`;
}

export class Following {
  readonly rounds: BegunRound[] = [];
  /** Those who have commented, and may not write to the repository. */
  readonly outsiders = new Set<string>();
  private readonly passedOver = new Set<string>();

  get current(): BegunRound | undefined {
    return this.rounds.find(({ outcome }) => !outcome);
  }

  /** The ids of all that is no longer news. Each gets one try. */
  get known(): ReadonlySet<string> {
    const taken = this.rounds
      .filter(({ outcome }) => outcome !== 'joined' && outcome !== 'outdated')
      .flatMap(({ asks, head, merge }) => [
        ...asks.flatMap(({ covers }) => covers),
        ...(merge ? [pairOf(head, merge.commit)] : []),
      ]);
    return new Set([...this.passedOver, ...taken]);
  }

  apply(line: Line): void {
    if (line.type === 'passed-over') {
      for (const id of line.ids) this.passedOver.add(id);
      for (const name of line.outsiders) this.outsiders.add(name);
    } else if (line.type === 'round-begun') this.rounds.push({ ...line.round, at: line.at });
    else if (line.type === 'round-pushed') this.current!.pushed = line.commit;
    else if (line.type === 'round-ended') this.current!.outcome = line.outcome;
  }
}
