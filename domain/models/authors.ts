// The labs that wrote a change under review. None of them judges it, at any level of independence.
import type { Config, Env } from '../config';
import { UsageError } from '../errors';
import { LABS } from './catalogue';
import { rosterOf } from './roster';
import { seatName } from './seats';
import type { Sides } from './sides';
import { formTeam } from './team';

const SEATED = ['breaker', 'skeptic', 'reviewer', 'curator'] as const;

/** The sides that a review starts with. A slip in a lab's name would let that lab judge, so it is refused. */
export function sidesWithout(labs: string[], config: Config, env: Env): Sides | undefined {
  if (labs.length === 0) return undefined;
  const { independence } = config;
  const authors = [...new Set(labs.map((lab) => lab.trim().toLowerCase()))];
  const roster = rosterOf(config, env, independence);
  const known = [...new Set([...roster.map(({ lab }) => lab), ...LABS.map(({ name }) => name)])];
  const unknown = authors.find((lab) => !known.includes(lab));
  if (unknown !== undefined) throw new UsageError(`Unknown lab "${unknown}". Name one of ${known.join(', ')}.`);

  const writers = new Set(roster.filter(({ lab }) => authors.includes(lab)).map(({ party }) => party));
  const sides: Sides = { independence, authors, parties: [...writers].map((party) => ({ party, seats: ['code'] })) };
  const { seats } = formTeam(config, env, sides);
  const empty = SEATED.find((seat) => seats[seat].length === 0);
  if (!empty) return sides;
  throw new UsageError(
    `Without ${authors.join(' and ')}, no configured model may take the seat of ${seatName(empty)}. Add one from another lab.`,
  );
}
