import type { Sides } from '../models/sides';
import { Following } from '../pull-request/following';
import type { Messages } from '../questions/messages';
import type { RunKind } from '../questions/signals';
import { Findings } from '../review/findings';
import { Ledger } from '../review/ledger';
import { Readings } from '../review/readings';
import type { Posting, Subject } from '../review/subject';
import { GateSetup } from './gate-setup';
import { Gates } from './gates';
import { linesOf, type LineOf, type Stamped } from './journal';
import type { Lineage } from './lineage';
import { Planning } from './planning';
import { Questions } from './questions';
import { QuickReview } from './quick';
import { Stages } from './stages';
import { TaskAnswer } from './task-answer';
import { Work } from './work';

/** A part of the record as all others see it: only the journal changes it. */
type ReadOnly<Part> = Omit<{ readonly [Key in keyof Part]: Frozen<Part[Key]> }, 'apply' | 'add' | 'answer'>;
type Frozen<T> = T extends (infer Item)[] ? readonly Item[] : T extends Map<infer K, infer V> ? ReadonlyMap<K, V> : T;

/** All that is known of a run, read from its journal. Briefs, questions and every client's view are made from it. */
export interface RunRecord {
  readonly kind: RunKind;
  readonly stages: ReadOnly<Stages>;
  readonly planning: ReadOnly<Planning>;
  readonly taskAnswer: ReadOnly<TaskAnswer>;
  readonly quick: ReadOnly<QuickReview>;
  readonly setup: ReadOnly<GateSetup>;
  readonly gates: ReadOnly<Gates>;
  readonly work: ReadOnly<Work>;
  readonly questions: ReadOnly<Omit<Questions, 'messages'>>;
  readonly messages: ReadOnly<Messages>;
  readonly findings: ReadOnly<Findings>;
  readonly ledger: ReadOnly<Ledger>;
  readonly readings: ReadOnly<Readings>;
  readonly following: ReadOnly<Following>;
  readonly warnings: ReadonlySet<string>;
  readonly sides?: Sides;
  /** Only a follow-up has one. */
  readonly lineage?: Lineage;
  /** Only a review has one. */
  readonly review?: Subject & { posted?: Posting };
  readonly end?: LineOf<'ended'>;
}

export function recordOf(events: readonly Stamped[]): RunRecord {
  const warnings = new Set<string>();
  const [stages, planning] = [new Stages(warnings), new Planning()];
  const [work, setup] = [new Work(stages), new GateSetup(planning, warnings)];
  const gates = new Gates(planning, setup);
  const questions = new Questions(work, gates);
  const judged = { findings: new Findings(), ledger: new Ledger(), readings: new Readings() };
  // In this order: the questions need the head as it was before a hand-off, and the gate a plan as it is once approved.
  const parts = {
    questions,
    stages,
    planning,
    setup,
    gates,
    work,
    ...judged,
    taskAnswer: new TaskAnswer(),
    quick: new QuickReview(),
    following: new Following(),
  };
  const inOrder = Object.values(parts);
  for (const line of linesOf(events)) {
    if (line.type === 'warned') for (const warning of line.warnings) warnings.add(warning);
    for (const part of inOrder) part.apply(line);
  }
  const lineage = events.find((event) => event.type === 'continued');
  const subject = events.find((event) => event.type === 'under-review');
  const review = subject && { ...subject, posted: events.find((event) => event.type === 'posted') };
  const sides = events.findLast((event) => event.type === 'seated')?.sides ?? lineage?.sides;
  const end = events.findLast((event) => event.type === 'ended');
  const kind = events.find((event) => event.type === 'begun')?.kind ?? 'full';
  return { ...parts, kind, messages: questions.messages, warnings, sides, lineage, review, end };
}
