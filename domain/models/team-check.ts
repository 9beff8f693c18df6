import type { Config, Env, Independence } from '../config';
import { UsageError } from '../errors';
import { LABS } from './catalogue';
import { PRESETS } from './presets';
import { type Member, partiesOf, rosterOf, withKeys } from './roster';
import { type Seat, seatName } from './seats';
import { JUDGES, Seating, SEATING_ORDER } from './sides';

/** Code, the Breaker and the Skeptic each judge or are judged by the other two. */
export const PARTIES_NEEDED = 3;

/** Refuses a configuration that cannot start a run, with the smallest change that would. */
export function checkTeam(config: Config, env: Env): void {
  const roster = rosterOf(config, env, config.independence);
  checkKeys(config, roster);
  if (canSeat(config.seats, roster, config.independence)) return;
  const enough = partiesOf(withKeys(roster)).length >= PARTIES_NEEDED;
  const problem = enough ? clash(config, roster) : shortage(config, roster, env);
  const weaker = canSeat(config.seats, rosterOf(config, env, 'model'), 'model') ? 'model' : 'seat';
  throw new UsageError(`${problem} Or choose a weaker level: independence: ${weaker}.`);
}

export function checkKeys(config: Config, roster: Member[]): void {
  const named = roster.filter(({ name, missingKey }) => missingKey && Object.values(config.seats).includes(name));
  const lacking = withKeys(roster).length === 0 && named.length === 0 ? roster : named;
  if (lacking.length > 0) {
    const variables = [...new Set(lacking.map((member) => member.missingKey))].join(', ');
    throw new UsageError(`No key is set for ${lacking.map(({ name }) => name).join(', ')}. Set ${variables}.`);
  }
  if (roster.length === 0) {
    throw new UsageError(
      `No provider key is set. Set OPENROUTER_API_KEY, which reaches every lab, or some of ${labKeys([]).join(', ')}. ` +
        'septet demo needs no key.',
    );
  }
}

function canSeat(seats: Config['seats'], roster: Member[], independence: Independence): boolean {
  const seating = new Seating({ independence, parties: [] });
  const named = SEATING_ORDER.flatMap((seat) =>
    roster.filter(({ name }) => name === seats[seat]).map(({ party }) => ({ party, seat })),
  );
  const open = SEATING_ORDER.filter((seat) => !seats[seat]);
  return (
    named.every(({ party, seat }) => seating.take(party, seat)) && seating.canFill(open, partiesOf(withKeys(roster)))
  );
}

function shortage(config: Config, roster: Member[], env: Env): string {
  const level = config.independence;
  const parties = partiesOf(withKeys(roster));
  const more = PARTIES_NEEDED - parties.length;
  const locked = roster.filter(({ party }) => !parties.includes(party));
  const variables = [...new Set(locked.flatMap((member) => member.missingKey ?? []))];
  const withoutKey = labKeys(parties).filter((variable) => !env[variable]);
  const mend =
    partiesOf(locked).length >= more
      ? `Set ${variables.length > more ? `${more} of ` : ''}${variables.join(', ')}.`
      : level === 'lab'
        ? `Add ${more} more: set OPENROUTER_API_KEY or ${more} of ${withoutKey.join(', ')}, and list the new models if the file has a models section.`
        : `Add ${more} more under models.`;
  const count = `${parties.length} (${parties.join(', ')})`;
  return `independence: ${level} needs ${PARTIES_NEEDED} ${level}s, for Code, the Breaker and the Skeptic, and the keys reach ${count}. ${mend}`;
}

function labKeys(except: string[]): string[] {
  return LABS.filter(({ name }) => !except.includes(name)).flatMap(
    ({ choice }) => (choice && PRESETS[choice.provider]?.keyVariables[0]) ?? [],
  );
}

function clash(config: Config, roster: Member[]): string {
  const partyAt = (seat: Seat): string | undefined => roster.find(({ name }) => name === config.seats[seat])?.party;
  const [example] = SEATING_ORDER.flatMap((producer) =>
    (JUDGES[producer] ?? [])
      .filter((judge) => partyAt(judge) && partyAt(judge) === partyAt(producer))
      .map((judge) => `${partyAt(judge)} would judge its own work, as ${seatName(producer)} and as ${seatName(judge)}`),
  );
  const cause = example ?? `the seats that are named leave no ${config.independence} free for the others`;
  const changes = fewestChanges(config, roster).map(([seat, name]) => `seats.${seat} to ${name}`);
  return `With independence: ${config.independence}, ${cause}. Set ${changes.join(' and ')}.`;
}

/** Frees as few named seats as will do, judges before producers, and finds a model for each. */
function fewestChanges({ seats, independence }: Config, roster: Member[]): [Seat, string][] {
  const subsets = SEATING_ORDER.filter((seat) => seats[seat]).reduceRight<Seat[][]>(
    (all, seat) => [...all, ...all.map((subset) => [seat, ...subset])],
    [[]],
  );
  const without = (freed: Seat[]): Config['seats'] =>
    Object.fromEntries(Object.entries(seats).filter(([seat]) => !freed.includes(seat as Seat)));
  const freed = subsets.sort((a, b) => a.length - b.length).find((it) => canSeat(without(it), roster, independence));
  const mended = without(freed ?? []);
  return (freed ?? []).flatMap((seat) => {
    const member = withKeys(roster).find(({ name }) => canSeat({ ...mended, [seat]: name }, roster, independence));
    mended[seat] = member?.name;
    return member ? [[seat, member.name]] : [];
  });
}
