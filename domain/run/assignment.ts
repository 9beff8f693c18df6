import type { Seat } from '../models/seats';
import type { Allowance, Limit, Topic } from '../questions/questions';

/** A piece of work for one seat. Its brief is made from the run's record, so it carries only ids. */
export interface Assignment {
  id: string;
  seat: Seat;
  duty: string;
  stage?: number;
  round?: number;
  agent?: string;
}

/** What has happened since the assignment's last outcome. */
export type Trigger =
  'met' | 'concerns' | 'amended' | 'doubted' | 'told' | 'red' | 'agents-done' | 'answered' | 'go-on' | 'mended';

/** One stretch of an assignment, up to its next outcome. Asking for a turn again gives the same outcome. */
export interface Turn {
  assignment: Assignment;
  number: number;
  trigger?: Trigger;
}

export type Outcome =
  | { kind: 'submitted' }
  /** Code starts agents, and the Architect a meeting. */
  | { kind: 'delegate'; agents: string[] }
  /** Without a `topic`, the question is in the seat's own words. */
  | { kind: 'ask'; topic?: Topic }
  | { kind: 'limit'; limit: Limit; reason?: string; raiseTo?: Allowance }
  | { kind: 'parked'; reason: string };

/** What the person must be asked before the assignment's next turn. */
export function topicOf(outcome: Outcome, assignment: string): Topic | undefined {
  if (outcome.kind === 'ask') return outcome.topic ?? { kind: 'seat', assignment };
  if (outcome.kind === 'limit') return { ...outcome, assignment };
  return outcome.kind === 'parked' ? outcome : undefined;
}

/** Whether one answer serves both. Seats that wait for a mending, or for money, all wait for the same. */
export function sameCause(a: Topic, b: Topic): boolean {
  const causeOf = (topic: Topic): string => {
    const { limit, assignment } = { limit: undefined, assignment: undefined, ...topic };
    return `${topic.kind} ${limit} ${limit === 'money' ? '' : assignment}`;
  };
  return causeOf(a) === causeOf(b);
}
