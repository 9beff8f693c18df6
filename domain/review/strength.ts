import type { CriterionView } from '../run/run-view';
import type { Evidence, Strength, WrongVersion } from './types';

/** Strongest first. */
export const STRENGTHS: Record<Strength, string> = {
  'failed-before': 'failed before, and passes now',
  'caught-wrong': 'caught a wrong version',
  'only-passes': 'only passes',
  'only-lines': 'only lines of code',
};

/** That of the strongest piece. */
export function strengthOf(evidence: readonly Evidence[]): Strength | undefined {
  const own = evidence.map((one) => (one.kind === 'lines' ? 'only-lines' : (one.strength ?? 'only-passes')));
  return (Object.keys(STRENGTHS) as Strength[]).find((strength) => own.includes(strength));
}

/** A test's id, or a command. */
export function nameOf(evidence: Evidence): string {
  return evidence.kind === 'test' ? evidence.test : evidence.kind === 'command' ? evidence.command : evidence.path;
}

export function withStrength(
  evidence: Evidence[],
  strength: 'failed-before' | 'caught-wrong',
  names: string[],
): Evidence[] {
  return evidence.map((one) => (one.kind !== 'lines' && names.includes(nameOf(one)) ? { ...one, strength } : one));
}

export function strengthText({
  strength = 'only-passes',
  unchanged,
}: Pick<CriterionView, 'strength' | 'unchanged'>): string {
  return STRENGTHS[strength] + (unchanged ? ', and keeps behaviour as it is' : '');
}

/** For a criterion that is met. */
export function wrongVersionLead({ edits, caughtBy }: WrongVersion): string {
  if (edits.length === 0) return 'The Breaker found no wrong version';
  return caughtBy.length > 0 ? 'The wrong version' : 'A version passed that the Skeptic found not to be wrong';
}
