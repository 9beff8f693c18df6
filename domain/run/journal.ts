import type { BaseRun, Trial } from '../gate/baselines';
import type { GateCommands, TestResult, GateView } from '../gate/gate';
import type { Origins } from '../gate/origins';
import type { Seat } from '../models/seats';
import type { Sides } from '../models/sides';
import type { FollowingEvent } from '../pull-request/round';
import type { Answer, Limit, MessageOutcome, Topic, Question, Receipt } from '../questions/questions';
import type { RunKind } from '../questions/signals';
import type { Posting, Subject } from '../review/subject';
import type { Evidence, Finding, Note, Severity, UnreadFile, WrongVersion } from '../review/types';
import type { Behind } from './behind';
import type { Lineage } from './lineage';
import type { Plan } from './plan';
import type { EndStatus, Phase } from './run-view';

/**
 * What happened in a run, in order. The journal is the lasting record, and `recordOf` reads it. Stored events are
 * never rewritten, so an event's meaning is fixed once it is released: add types and optional fields only.
 */
export type RunEvent =
  | { type: 'phase'; phase: Phase; stage?: number; round?: number }
  /** Only in a run that is not a full one. */
  | { type: 'begun'; kind: RunKind; by: string }
  | ({ type: 'continued' } & Lineage)
  | ({ type: 'under-review' } & Subject)
  | ({ type: 'posted' } & Posting)
  | FollowingEvent
  | Merged
  /** `failure` says why no test passes on the commit that was merged in, though they did before it. */
  | { type: 'incoming-tested'; failure?: string }
  | ({ type: 'behind' } & Behind)
  | { type: 'seated'; sides: Sides }
  | { type: 'warned'; warnings: string[] }
  | {
      type: 'prepared';
      base: string;
      commands: GateCommands;
      origins?: Origins;
      empty?: boolean;
      setupFailure?: string;
      proposal?: HandOff['proposal'];
    }
  | ({ type: 'baseline' } & BaseRun)
  | ({ type: 'tried' } & Trial)
  | { type: 'leave-asked'; commands: GateCommands }
  | { type: 'framed'; decisions: { id: string; question: string; options: { id: string; text: string }[] }[] }
  | { type: 'voted'; seat: Seat; round: number; votes: Vote[] }
  | { type: 'planned'; plan: Plan; answers?: string; replies?: SeatAnswer[] }
  | { type: 'plan-checked'; concerns: string[] }
  | TaskAnswered
  | { type: 'answer-checked'; concerns: string[] }
  | { type: 'answer-passed' }
  | { type: 'approved-in-advance'; by: string; markdown: string }
  | { type: 'asked'; topic: Topic; question: Omit<Question, 'openedAt'> }
  | { type: 'signalled'; receipt: Omit<Receipt, 'at'> }
  | { type: 'answered'; answer: Answer }
  | { type: 'seat-asked'; assignment: string; text: string }
  | { type: 'delegated'; parent: string; snapshot: string; agents: AgentTask[] }
  | { type: 'agent-finished'; name: string; parent: string; complete: boolean; report: string; commit?: string }
  | HandOff
  | {
      type: 'gated';
      gate: GateView;
      observation: string;
      excused: Record<string, string[]>;
      red?: Red;
      /** Fixed findings whose commands fail again on this commit. */
      returned?: RaisedFinding[];
      /** Findings that Code answered without changing the commit, which go back to the Skeptic. */
      disputed?: string[];
    }
  | Read
  | { type: 'broke'; findings: RaisedFinding[]; fixed: string[] }
  | { type: 'ruled'; rulings: Ruling[] }
  | { type: 'fixes-planned'; fixes: { id: string; fix: string }[] }
  | { type: 'curated'; notes: RaisedNote[]; rulings: NoteRuling[] }
  | { type: 'validated'; commit: string; criteria: Validation[]; tests: TestResult[] }
  | { type: 'wrong-versions'; versions: { id: string; wrong: WrongVersion }[]; findings: RaisedFinding[] }
  | { type: 'stage-passed'; stage: number; commit: string }
  /** `by` is who cancelled it, as Temporal knows them. */
  | { type: 'ended'; status: EndStatus; branch?: string; commit?: string; failure?: string; by?: string };

export type Ending = Omit<Extract<RunEvent, { type: 'ended' }>, 'type'>;

export type Stamped = RunEvent & { at: string };

/** An event as the record reads it: an answer comes with the question that it closed. */
export type Line = Exclude<Stamped, { type: 'answered' }> | Answered;
export type Answered = Answer & { type: 'answered'; topic: Topic; title: string; at: string };
export type LineOf<Type extends Line['type']> = Extract<Line, { type: Type }>;

export function linesOf(events: readonly Stamped[]): Line[] {
  let open: LineOf<'asked'> | undefined;
  return events.flatMap((event): Line[] => {
    if (event.type === 'asked') open = event;
    if (event.type !== 'answered') return [event];
    if (open?.question.id !== event.answer.question) return [];
    const { topic, question } = open;
    open = undefined;
    return [{ ...event.answer, type: 'answered', topic, title: question.title, at: event.at }];
  });
}

/** Whether the person lets a stage pass with what it lacks at this limit. */
export function acceptsAt(limit: Limit, line: Line): line is Answered {
  return line.type === 'answered' && line.decision === 'accept' && 'limit' in line.topic && line.topic.limit === limit;
}

export interface Vote {
  decision: string;
  /** An option's id, or the text of a new one. */
  option: string;
  reason: string;
  concern?: string;
}

export interface AgentTask {
  name: string;
  access: 'read' | 'write';
  task: string;
}

/** To a finding, a note or a message, by its id. */
export interface SeatAnswer {
  id: string;
  answer: string;
  /** To a message that `covers` something on a pull request. */
  outcome?: MessageOutcome;
}

/** The task needs no change, and this says why. */
export interface TaskAnswered {
  type: 'task-answered';
  seat: 'architect' | 'code';
  text: string;
  replies: SeatAnswer[];
}

/** With conflicts, `commit` has both sides marked, and Code's resolution takes its place. */
export interface Merged {
  type: 'merged';
  commit: string;
  message: string;
  conflicts: string[];
  incoming: string;
  /** From where the judges read. */
  reviewed: string;
}

/** Code's, or the program's own where a catch-up leaves Code nothing to do. */
export interface HandOff {
  type: 'handed-off';
  commit: string;
  message: string;
  /** Of the whole branch, for the report and a pull request. */
  description?: string;
  answers: SeatAnswer[];
  newPackages: string[];
  /** In a quick run: the lines added and removed since the last commit that needs no judge. */
  lines?: number;
  proposal?: { commands: GateCommands; reason: string };
}

export interface Red {
  /** For Code. */
  explanation: string;
  /** When excuses would make it green: the tests, and the diff that the person needs to decide. */
  excusable?: { tests: (TestResult & { why: string })[]; diff: string };
}

/** A judge has finished with a commit. It has read all that the run changed, but for `unread`. */
export interface Read {
  type: 'read';
  seat: Seat;
  stage: number;
  commit: string;
  unread: UnreadFile[];
}

export type RaisedFinding = Omit<Finding, 'status' | 'ruling' | 'fix' | 'answer' | 'raisedAs' | 'earlier'> & {
  /** It lies in a file that this run changes. */
  touched: boolean;
  commit: string;
  /** Set once it has come back after a fix: the commit that had the bug before that fix. */
  brokenAt?: string;
};

export interface Ruling {
  id: string;
  confirmed: boolean;
  reason: string;
  severity?: Severity;
  /** In a review, the Skeptic's word on this replaces the Breaker's. */
  older?: boolean;
  status?: Finding['status'];
  /** The fix holds, and only its command was outdated. This one passes now, and had this result at `brokenAt`. */
  mended?: Finding['reproduction'];
  /** It is confirmed, and the person is asked whether they still want it fixed. */
  held?: boolean;
}

export interface NoteRuling {
  id: string;
  accepted: boolean;
  reason: string;
  status?: Note['status'];
}

export interface RaisedNote {
  id: string;
  stage: number;
  title: string;
  detail: string;
  /** Decided when it was raised, so that a later `compareNotes` cannot change the past. */
  repeats?: { id: string; certain: boolean };
}

export interface Validation {
  id: string;
  evidence: Evidence[];
  missing?: string;
  /** Only a wrong version of the code can show whether the evidence can fail, and none has been tried. */
  untried?: boolean;
  /** It is missing after a test or a command was refused for it, so lines of code cannot take their place. */
  refused?: boolean;
  wrong?: WrongVersion;
}
