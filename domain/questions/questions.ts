export type Limit = 'steps' | 'stuck' | 'money' | 'gate' | 'review' | 'criteria';

/** Money or tokens that the person allows, beyond the configured limit. */
export interface Allowance {
  usd?: number;
  tokens?: number;
  /** The hosted models that may be used with no known price. */
  unpriced?: string[];
}

/** What a question is about. It is small enough for Temporal's history; the question's text is made from the record. */
export type Topic =
  | { kind: 'plan'; revision: number }
  | { kind: 'setup' | 'tests' | 'notes' }
  /** With `trial`, the commands are only to be tried on the base commit. */
  | { kind: 'gate'; trial?: true }
  | { kind: 'seat'; assignment: string }
  | { kind: 'limit'; limit: Limit; assignment?: string; reason?: string; raiseTo?: Allowance }
  | { kind: 'parked'; reason: string };

/** `reply` is text for the seats. `excuse`, `drop` and `accept` are replies that give something up. */
export type Decision = 'approve' | 'resume' | 'reply' | 'excuse' | 'drop' | 'accept';

export interface Answer {
  question: string;
  decision: Decision;
  by: string;
  /** The person's own words, with `reply`. */
  text?: string;
  /** The tests to excuse or the notes to drop. None means all that the question lists. */
  items?: string[];
}
