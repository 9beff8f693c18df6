import type { Independence } from '../config';
import type { Seat } from './seats';

/** Each producer, with the seats that judge its work. */
export const JUDGES: Partial<Record<Seat, readonly Seat[]>> = {
  code: ['breaker', 'skeptic', 'reviewer', 'curator', 'validator'],
  architect: ['curator'],
  breaker: ['skeptic'],
};

/** The seats with the most judges and judged come first, since they are the hardest to fill. */
export const SEATING_ORDER = ['code', 'breaker', 'skeptic', 'architect', 'curator', 'validator', 'reviewer'] as const;

/**
 * Who may sit where, for the whole of a run. A party is a lab or, at the weaker levels, an underlying model; its side
 * is the seats that it may take, none of which judges another.
 */
export interface Sides {
  independence: Independence;
  parties: { party: string; seats: Seat[] }[];
  /** The labs that wrote a change under review. */
  authors?: string[];
}

function opposed(a: Seat, b: Seat): boolean {
  return Boolean(JUDGES[a]?.includes(b) || JUDGES[b]?.includes(a));
}

/** The seats that each party has taken so far. Seats are only ever added, so no party changes sides. */
export class Seating {
  private readonly taken: Map<string, Seat[]>;
  private readonly independence: Independence;

  constructor({ independence, parties }: Sides) {
    this.independence = independence;
    this.taken = new Map(parties.map(({ party, seats }) => [party, seats]));
  }

  allows(party: string, seat: Seat): boolean {
    return this.independence === 'seat' || !this.seatsOf(party).some((other) => opposed(seat, other));
  }

  /** Gives `seat` to `party`, unless that would leave no way to fill `open` from `parties`. */
  take(party: string, seat: Seat, open: readonly Seat[] = [], parties: readonly string[] = []): boolean {
    if (!this.allows(party, seat) || !this.supposing(party, seat, () => this.canFill(open, parties))) return false;
    this.taken.set(party, [...new Set([...this.seatsOf(party), seat])]);
    return true;
  }

  canFill([seat, ...rest]: readonly Seat[], parties: readonly string[]): boolean {
    if (!seat) return true;
    // Parties that hold the same seats are interchangeable, which keeps the search small however many there are.
    const distinct = new Map(parties.map((party) => [this.seatsOf(party).join(), party]));
    return [...distinct.values()].some(
      (party) => this.allows(party, seat) && this.supposing(party, seat, () => this.canFill(rest, parties)),
    );
  }

  /** Widens each side until no seat can be added, so that a later edit of the configuration cannot shift it. */
  settle(): Sides {
    for (const party of this.taken.keys()) for (const seat of SEATING_ORDER) this.take(party, seat);
    const parties = [...this.taken].map(([party, seats]) => ({ party, seats }));
    return { independence: this.independence, parties };
  }

  seatsOf(party: string): Seat[] {
    return this.taken.get(party) ?? [];
  }

  private supposing(party: string, seat: Seat, question: () => boolean): boolean {
    const before = this.taken.get(party);
    this.taken.set(party, [...(before ?? []), seat]);
    const answer = question();
    if (before) this.taken.set(party, before);
    else this.taken.delete(party);
    return answer;
  }
}
