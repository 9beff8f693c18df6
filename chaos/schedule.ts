// The seed decides which faults each run gets, and at which of its requests. What else they hit is up to timing.
import { createHash } from 'node:crypto';
import { MOMENTS, type Variant } from './script';

export const PROCESS_FAULTS = ['kill-worker', 'freeze-worker', 'kill-temporal', 'kill-postgres'] as const;
/** These make Temporal and Postgres disagree. */
export const DATA_FAULTS = ['terminate-workflow', 'reset-workflow', 'lose-temporal', 'restore-database'] as const;
export const PROVIDER_FAULTS = ['provider-fails', 'provider-stalls', 'stream-breaks'] as const;
export const SIGNAL_FAULTS = ['early-signal', 'repeated-signal', 'stale-signal'] as const;
export const KINDS = [...PROCESS_FAULTS, ...DATA_FAULTS, 'fill-disk' as const, ...PROVIDER_FAULTS, ...SIGNAL_FAULTS];

export type Kind = (typeof KINDS)[number];

/** What the harness does to the stack, one at a time. */
export const STRIKES: readonly Kind[] = [...PROCESS_FAULTS, ...DATA_FAULTS, 'fill-disk'];

export interface Fault {
  kind: Kind;
  /** The request that sets it off. Repeated signals, and stale ones at a revised plan, go with the person's answers. */
  moment: string;
  /** Two numbers from 0 to 1, which choose among the forms that this kind has. */
  dice: [number, number];
  injected?: true;
}

export interface Scenario extends Variant {
  number: number;
  faults: Fault[];
}

export const pick = <T>(choices: readonly T[], die: number): T => choices[Math.floor(die * choices.length)];

export const isOneOf = (kinds: readonly Kind[], { kind }: Fault): boolean => kinds.includes(kind);

/** Each run gets one process fault and one data fault, dealt in turn, and one of every other kind. Every fourth fills the disk. */
export function scenarioOf(seed: number, number: number, kinds: readonly Kind[]): Scenario {
  const roll = (what: string): number =>
    createHash('sha256').update(`${seed} ${number} ${what}`).digest().readUInt32BE() / 2 ** 32;
  const amended = roll('amended') < 0.4;
  const momentOf = (kind: Kind): string => {
    if (kind === 'early-signal') return pick(['plan.0', 'plan.1', 'plan-check.0'], roll(kind));
    if (kind === 'repeated-signal') return 'answer';
    if (kind !== 'stale-signal') return pick(MOMENTS, roll(kind));
    const afterApproval = MOMENTS.filter((moment) => !moment.startsWith('plan'));
    return amended ? 'revised' : pick(afterApproval, roll(kind));
  };
  const deal = (deck: readonly Kind[], turn: number): Kind => {
    const wanted = deck.filter((kind) => kinds.includes(kind));
    return wanted[turn % wanted.length];
  };
  // The decks slip against each other, so that every pair meets.
  const dealt = [deal(PROCESS_FAULTS, seed + number), deal(DATA_FAULTS, seed + number + Math.floor((number - 1) / 4))];
  if (number % 4 === 1 || kinds.length === 1) dealt.push('fill-disk');
  const faults = kinds
    .map((kind): Fault => ({ kind, moment: momentOf(kind), dice: [roll(`${kind} form`), roll(`${kind} time`)] }))
    .filter((fault) => dealt.includes(fault.kind) || !isOneOf(STRIKES, fault));
  return { number, amended, meeting: roll('meeting') < 0.25, faults };
}
