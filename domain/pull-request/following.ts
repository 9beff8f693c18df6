import type { Line } from '../run/journal';
import type { Round } from './round';
import type { RoundOutcome } from './view';

export type BegunRound = Round & { at: string; pushed?: string; outcome?: RoundOutcome };

export function pairOf(head: string, base: string): string {
  return `${head}..${base}`;
}

/** The rounds of a run that follows a pull request, and all that it has seen there. */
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
    else if (line.type === 'round-pushed') this.named(line.round).pushed = line.commit;
    else if (line.type === 'round-ended') this.named(line.round).outcome ??= line.outcome;
  }

  /** Not `current`: an attempt that was taken for dead may yet write of a round that is over. */
  private named(id: string): BegunRound {
    return this.rounds.find(({ runId }) => runId === id)!;
  }
}
