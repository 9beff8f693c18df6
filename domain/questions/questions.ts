import type { SignalName } from './signals';

export type Limit = 'steps' | 'stuck' | 'money' | 'gate' | 'review' | 'criteria' | 'follow';

/** Money or tokens that the person allows, beyond the configured limit. */
export interface Allowance {
  usd?: number;
  tokens?: number;
  /** Follow-ups of a pull request. */
  rounds?: number;
  /** The hosted models that may be used with no known price. */
  unpriced?: string[];
}

/** What a question is about. It is small enough for Temporal's history; the question's text is made from the record. */
export type Topic =
  | { kind: 'plan'; revision: number }
  | { kind: 'setup' | 'tests' | 'notes' | 'findings' | 'answer' | 'size' | 'paused' }
  /** With `trial`, the commands are only to be tried on the base commit. */
  | { kind: 'gate'; trial?: true }
  /** No sandbox works on the host with this id. */
  | { kind: 'sandbox'; host: string; reason: string }
  | { kind: 'seat'; assignment: string }
  | { kind: 'limit'; limit: Limit; assignment?: string; reason?: string; raiseTo?: Allowance }
  | { kind: 'parked'; reason: string };

/** `reply` is text for the seats. `excuse`, `drop` and `accept` are replies that give something up. */
export type Decision = 'approve' | 'resume' | 'reply' | 'excuse' | 'drop' | 'accept';

interface Kind {
  /** The answers that it takes. */
  takes: Decision[];
  /** The run had stopped, so whoever answers may have mended something. */
  stopped?: true;
  /** Code or the Architect is itself waiting for the words, so they need no answer of their own. */
  seatWaits?: true;
}

const KINDS: Record<Topic['kind'], Kind> = {
  plan: { takes: ['approve', 'reply'], seatWaits: true },
  gate: { takes: ['approve', 'reply'] },
  sandbox: { takes: ['approve', 'resume'], stopped: true },
  setup: { takes: ['approve', 'resume'], stopped: true },
  tests: { takes: ['approve', 'excuse', 'reply'], seatWaits: true },
  notes: { takes: ['approve', 'drop', 'reply'] },
  findings: { takes: ['approve', 'accept', 'reply'] },
  answer: { takes: ['approve', 'reply'], seatWaits: true },
  size: { takes: ['approve', 'accept'] },
  seat: { takes: ['reply'], stopped: true, seatWaits: true },
  paused: { takes: ['resume'] },
  parked: { takes: ['resume'], stopped: true },
  limit: { takes: ['approve', 'resume', 'reply', 'accept'], stopped: true },
};

export function kindOf(topic: Topic): Kind {
  const kind = KINDS[topic.kind];
  if (topic.kind !== 'limit') return kind;
  if (topic.limit === 'money' || topic.limit === 'follow') return { ...kind, takes: ['approve', 'resume'] };
  return topic.limit === 'gate' ? { ...kind, seatWaits: true } : kind;
}

/** Approving it lets a run spend more, or reach more of its host, than the configuration allows. */
export function needsAdmin(topic: Topic): boolean {
  return topic.kind === 'sandbox' || (topic.kind === 'limit' && (topic.limit === 'money' || topic.limit === 'follow'));
}

export interface Answer {
  question: string;
  decision: Decision;
  by: string;
  /** The person's own words, with `reply`. */
  text?: string;
  /** The tests to excuse, the notes to drop or the findings to accept. None means all that the question lists. */
  items?: string[];
}

export interface Question {
  id: string;
  kind: Topic['kind'];
  title: string;
  /** Markdown, with text from models and repositories in it. For a plan, the whole plan. */
  body: string;
  /** What each signal that this question takes will do, in a few words. */
  actions: Partial<Record<SignalName, string>>;
  openedAt: string;
}

export interface Receipt {
  signal: SignalName;
  /** Who the payload says sent it, or else `identity`. */
  sender: string;
  /** The client's identity in Temporal's history, where it gave one. */
  identity?: string;
  key?: string;
  question?: string;
  text?: string;
  /** `answered` closed the question or did what it asked, `noted` is kept for the seats, `ignored` decided nothing. */
  outcome: 'answered' | 'noted' | 'ignored';
  /** The outcome as a sentence. */
  detail: string;
  /** The id of the message that its text became. */
  message?: string;
  /** Its text came after the last stage had passed, and went to no seat. */
  late?: boolean;
  at: string;
}

export const MESSAGE_OUTCOMES = ['changed', 'unchanged', 'needs-person'] as const;
export type MessageOutcome = (typeof MESSAGE_OUTCOMES)[number];

/** A person's words, which Code, or the Architect before approval, must answer before the run can be delivered. */
export interface Message {
  id: string;
  /** The earlier run that it comes from. */
  run?: string;
  /** "A note", or the question that it came in answer to. */
  about: string;
  text: string;
  by: string;
  /** For one that a followed pull request brought: the ids of its comments or checks. Its answer has an `outcome`. */
  covers?: string[];
  /** `commit` is missing when Code handed off no change with its answer. */
  answer?: { seat: 'architect' | 'code'; text: string; commit?: string; outcome?: MessageOutcome };
}

/** Without an id, it is itself an answer, to Code or the Architect. */
export type Said = Omit<Message, 'id'> & { id?: string };
