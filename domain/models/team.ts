import type { Config, Env, Independence } from '../config';
import { type Member, partiesOf, rosterOf, withKeys } from './roster';
import { type Seat, seatName, SEATS } from './seats';
import { JUDGES, Seating, SEATING_ORDER, type Sides } from './sides';
import { checkTeam } from './team-check';

export interface Team {
  sides: Sides;
  /** Each seat's eligible models: the first choice, then the standbys. */
  seats: Record<Seat, string[]>;
  warnings: string[];
}

export const WEAKER_LEVELS = {
  model: 'a model never judges its own work, but may judge that of another model from its lab',
  seat: 'a seat never judges its own work, but one model may both write and judge',
} as const;

/**
 * Decides which models may take each seat. Pass a run's latest sides as `earlier`, and keep those that come back: the
 * run then keeps its level, no party moves, and a seat that has no eligible model gets an empty list, not an error.
 */
export function formTeam(config: Config, env: Env, earlier?: Sides): Team {
  if (!earlier) checkTeam(config, env);
  const sides = earlier ?? { independence: config.independence, parties: [] };
  const roster = rosterOf(config, env, sides.independence);
  return new LineUp(withoutAuthors(config, roster, sides), roster, sides).form();
}

function wroteIt({ authors = [] }: Sides, member: Member | undefined, seat: Seat): boolean {
  return authors.some((lab) => lab === member?.lab) && JUDGES.code!.includes(seat);
}

/** A judge's seat that names an author's model counts as left out. So do the writers' then, whose labs may be needed. */
function withoutAuthors(config: Config, roster: Member[], sides: Sides): Config {
  const named = (seat: Seat): Member | undefined => roster.find(({ name }) => name === config.seats[seat]);
  const barred = SEATS.filter((seat) => wroteIt(sides, named(seat), seat));
  if (barred.length === 0) return config;
  const kept = JUDGES.code!.filter((seat) => !barred.includes(seat));
  return { ...config, seats: Object.fromEntries(kept.map((seat) => [seat, config.seats[seat]])) };
}

class LineUp {
  private readonly seating: Seating;
  private readonly level: Independence;
  private readonly first = new Map<Seat, Member>();
  /** Seats that the file leaves out and that still need a first choice. Nothing may take their last candidate. */
  private open: Seat[] = [];

  constructor(
    private readonly config: Config,
    private readonly roster: Member[],
    private readonly sides: Sides,
  ) {
    this.seating = new Seating(sides);
    this.level = sides.independence;
  }

  /** In order of who gets a contested party: what the file names, then Code, which does most of the work. */
  form(): Team {
    for (const seat of SEATING_ORDER) this.seatNamed(seat);
    for (const seat of SEATING_ORDER.filter((it) => !this.config.seats[it])) {
      if (this.seating.canFill([...this.open, seat], this.parties)) this.open.push(seat);
    }
    this.giveOneStandbyEach([...this.first.keys()]);
    for (const seat of [...this.open]) {
      this.seatOpen(seat);
      if (seat === 'code') this.giveOneStandbyEach([seat]);
    }
    this.giveOneStandbyEach(SEATING_ORDER);
    for (const seat of SEATING_ORDER) for (const member of this.standbys(seat)) this.take(member, seat);

    const sides = { ...this.sides, ...this.seating.settle() };
    const lists = SEATS.map((seat) => [seat, this.eligible(seat).map(({ name }) => name)]);
    return { sides, seats: Object.fromEntries(lists) as Team['seats'], warnings: this.warnings() };
  }

  private get parties(): string[] {
    return partiesOf(withKeys(this.roster));
  }

  private take(member: Member, seat: Seat): boolean {
    if (member.missingKey || wroteIt(this.sides, member, seat)) return false;
    return this.seating.take(member.party, seat, this.open, this.parties);
  }

  private seatNamed(seat: Seat): void {
    const member = this.roster.find(({ name }) => name === this.config.seats[seat]);
    if (!member) return;
    this.first.set(seat, member);
    this.take(member, seat);
  }

  /** The lab with the fewest seats so far goes first, and within a lab the model with the fewest. */
  private seatOpen(seat: Seat): void {
    const seated = [...this.first.values()];
    const load = (member: Member): number =>
      seated.filter(({ lab }) => lab === member.lab).length * SEATS.length +
      seated.filter(({ party }) => party === member.party).length;
    this.open = this.open.filter((other) => other !== seat);
    const member = this.roster.toSorted((a, b) => load(a) - load(b)).find((it) => this.take(it, seat));
    if (member) this.first.set(seat, member);
  }

  /** The seat with the fewest candidates chooses first, so that one with a choice does not take another's only one. */
  private giveOneStandbyEach(seats: readonly Seat[]): void {
    const candidates = (seat: Seat): Member[] => this.standbys(seat).filter((it) => !this.obstacle(it, seat));
    for (const seat of seats.toSorted((a, b) => candidates(a).length - candidates(b).length)) {
      const covered = candidates(seat).some(({ party }) => this.seating.seatsOf(party).includes(seat));
      if (!covered) candidates(seat).some((member) => this.take(member, seat));
    }
  }

  private listedStandbys(seat: Seat): Member[] {
    return (this.first.get(seat)?.standby ?? []).flatMap((name) => this.roster.filter((it) => it.name === name));
  }

  /** A seat that the file leaves out may fall back on any model, after those that its first choice lists. */
  private standbys(seat: Seat): Member[] {
    const first = this.first.get(seat);
    const all = new Set([...this.listedStandbys(seat), ...(this.config.seats[seat] ? [] : this.roster)]);
    return [...all].filter((member) => first && member !== first && !this.sharesLab(member, seat));
  }

  private sharesLab(member: Member, seat: Seat): boolean {
    const first = this.first.get(seat);
    return this.level === 'lab' && member !== first && member.lab === first?.lab;
  }

  private obstacle(member: Member, seat: Seat): string | undefined {
    if (member.missingKey) return `${member.missingKey} is not set`;
    if (wroteIt(this.sides, member, seat)) return `${member.lab} wrote the change`;
    if (this.sharesLab(member, seat)) return 'with independence: lab, a standby must be from another lab';
    if (!this.seating.allows(member.party, seat)) return `${member.party} could then judge its own work`;
    return undefined;
  }

  private eligible(seat: Seat): Member[] {
    const first = this.first.get(seat);
    return first ? [first, ...this.standbys(seat)].filter((member) => !this.obstacle(member, seat)) : [];
  }

  private warnings(): string[] {
    const warnings = SEATS.flatMap((seat) =>
      [...new Set([this.first.get(seat) ?? [], this.listedStandbys(seat)].flat())].flatMap((member) => {
        const obstacle = this.obstacle(member, seat);
        const role = member === this.first.get(seat) ? 'first choice' : 'standby';
        return obstacle ? `${seatName(seat)} cannot use its ${role} ${member.name}: ${obstacle}.` : [];
      }),
    );
    if (this.level !== 'lab') warnings.unshift(`Independence is "${this.level}": ${WEAKER_LEVELS[this.level]}.`);
    if (this.level !== this.config.independence) {
      warnings.push(`This run keeps independence "${this.level}"; "${this.config.independence}" applies to new runs.`);
    }
    return warnings;
  }
}
