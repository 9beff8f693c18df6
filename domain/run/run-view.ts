import type { Independence } from '../config';
import type { GateCommands, GateView } from '../gate/gate';
import type { Seat } from '../models/seats';
import type { PullRequestView, RoundOutcome } from '../pull-request/view';
import type { Message, Question, Receipt, Topic } from '../questions/questions';
import type { RunKind } from '../questions/signals';
import type { ReviewView } from '../review/subject';
import type { Evidence, Finding, Note, Strength, UnreadFile, WrongVersion } from '../review/types';
import type { Behind } from './behind';
import type { Plan } from './plan';

// What a client sees of a run. All of it is plain JSON; times are ISO 8601, and stages count from 1.

/**
 * `queued`: it waits its turn. `waiting`: a question is open. `parked`: something must be mended, then `resume`.
 * `paused`: a person holds it until `resume`.
 */
export type RunStatus = (typeof STATUSES)[number];

const DONE = ['delivered', 'answered', 'reviewed', 'merged', 'closed'] as const;
const ENDED = [...DONE, 'failed', 'cancelled'] as const;
export const STATUSES = ['queued', 'running', 'waiting', 'parked', 'paused', ...ENDED] as const;
export type EndStatus = (typeof ENDED)[number];

export type Phase = 'prepare' | 'meeting' | 'plan' | 'code' | 'gate' | 'review' | 'validate' | 'deliver' | 'follow';

export function statusWhileAsking({ kind }: Pick<Question, 'kind'>): RunStatus {
  return kind === 'parked' || kind === 'paused' ? kind : 'waiting';
}

/** The run has done what it was asked to. */
export function isDone(status: RunStatus): boolean {
  return DONE.some((done) => done === status);
}

export function hasEnded(status: RunStatus): boolean {
  return isDone(status) || status === 'failed' || status === 'cancelled';
}

/** A seat waits for a provider. The run goes on by itself when that is back. */
export interface Outage {
  message: string;
  nextTry: string;
}

export interface RunSummary {
  runId: string;
  /** The task's first line. */
  title: string;
  repo: string;
  /** Who started it: a person of the team, or else user@host. Runs of version 0.1.0 have none. */
  owner?: string;
  status: RunStatus;
  /** What a queued run waits for. */
  queued?: string;
  outage?: Outage;
  phase: Phase;
  createdAt: string;
  endedAt?: string;
  usd: number;
  /** Once delivered, or cancelled with unfinished work. */
  branch?: string;
  pullRequest?: PullRequestView;
}

export interface RunView extends RunSummary {
  kind: RunKind;
  /** Only in a run that follows a pull request. */
  following?: FollowingView;
  /** What a review judges. Its `commit` is the one under review. */
  review?: ReviewView;
  task: string;
  /** The run that a follow-up continues. */
  parent?: string;
  behind?: Behind;
  /** The commit that the run started from, and the latest that Code handed off. */
  base?: string;
  commit?: string;
  /** Code's hand-offs that changed or described something, oldest first. */
  changes?: Change[];
  stage?: number;
  round?: number;
  /** Markdown, once the run has ended `answered`, with the concerns that the Curator kept. */
  answer?: string;
  answeredBy?: { seat: 'architect' | 'code'; concerns: string[] };
  /** Who asked for a run that has no plan. */
  askedBy?: string;
  /** Why a failed run failed. */
  failure?: string;
  cancelledBy?: string;
  /** `lost` when no worker of that home has been heard from lately. */
  host: { id: string; name: string; lost: boolean };
  question?: Question;
  /** What that question is about. */
  topic?: Topic;
  /** The questions before it. Their answers are among the signals. */
  asked?: Question[];
  /** Every signal, in order, with what came of it. */
  signals: Receipt[];
  messages?: Message[];
  independence?: Independence;
  gateCommands?: GateCommands;
  /** What weakens this run's promises, such as unconfined commands. Stated in the plan and the report. */
  warnings: string[];
  meeting: DecisionView[];
  plan?: PlanView;
  stages: StageView[];
  assignments: AssignmentView[];
  gates: GateView[];
  findings: Finding[];
  notes: Note[];
  /** The changed files that no judge read in full, as of the latest review. */
  unread?: UnreadFile[];
  excuses: Excuse[];
  newPackages: string[];
  spend: Spend;
  /** Milliseconds of wall time. Each moment counts once, and as work if anything worked in it. */
  time: { work: number; providers: number; people: number };
  /** When each earlier question was open. */
  waits?: { from: string; to: string }[];
}

export interface FollowingView {
  /** Oldest first. */
  rounds: RoundView[];
  /** Both are for the whole pull request. */
  used: { rounds: number; usd: number };
  limits: { rounds: number; usd: number };
  lookedAt?: string;
  /** Why the last look found the forge out of reach. */
  trouble?: string;
  /** People whose comments started nothing, since they may not write to the repository. */
  outsiders: string[];
}

export interface RoundView {
  runId: string;
  title: string;
  at: string;
  status: RunStatus;
  usd: number;
  /** Missing also where the follow-up changed nothing. */
  pushed?: string;
  /** Missing until it is over. */
  outcome?: RoundOutcome;
}

export interface Change {
  commit: string;
  message: string;
  /** Of the whole branch, as it was at this commit. */
  description?: string;
}

export interface DecisionView {
  id: string;
  question: string;
  options: { id: string; text: string; addedBy?: Seat }[];
  /** Each seat's latest position. */
  votes: { seat: Seat; option: string; reason: string; concern?: string }[];
  /** The option that all chose; absent while it is disputed. */
  agreed?: string;
  /** What the Architect chose for the plan, where it stayed disputed. */
  chosen?: string;
  debateRounds: number;
}

export interface PlanView extends Plan {
  revision: number;
  /** The plan as the person reads it, with dissent, the Curator's concerns, the gate and warnings. */
  markdown: string;
  approval?: { by: string; inAdvance: boolean; at: string };
}

export interface StageView {
  number: number;
  title: string;
  /** `stopped`: the run ended in it. */
  status: 'pending' | 'active' | 'passed' | 'stopped';
  commit?: string;
  rounds: number;
  criteria: CriterionView[];
  /** Labs whose replies wrote this stage, and labs whose replies judged it. */
  wrote: string[];
  judged: string[];
  /** Code's agents that did not finish their parts, with what they reported. */
  unfinished?: { agent: string; report: string }[];
}

export interface CriterionView {
  id: string;
  text: string;
  /** It keeps behaviour as it is, so its evidence need not be able to fail. */
  unchanged?: boolean;
  evidence: Evidence[];
  /** Only for one that is met. */
  strength?: Strength;
  wrong?: WrongVersion;
  missing?: string;
}

export interface AssignmentView {
  /** Readable and unique in the run, such as `s1.r2.breaker`. */
  id: string;
  seat: Seat;
  /** Set for Code's parallel agents. */
  agent?: string;
  stage?: number;
  title: string;
  status: 'working' | 'waiting' | 'done' | 'stopped';
  step: number;
  /** The current step in a few words, or what it waits for. */
  doing: string;
  /** Those that answered, in order of first use. */
  models: { name: string; lab: string }[];
  startedAt: string;
  endedAt?: string;
}

export interface Excuse {
  /** A test name, a file or a glob. */
  pattern: string;
  reason: string;
  /** Code's account of the change, if a question showed that. */
  change?: string;
  by: string;
  /** The tests that it has covered. */
  tests: string[];
}

export interface Spend {
  usd: number;
  limitUsd: number;
  /** Tokens of models with no known price, which have their own limit. */
  unpricedTokens: number;
  limitTokens: number;
  lines: SpendLine[];
}

export interface SpendLine {
  seat: Seat;
  model: string;
  lab: string;
  requests: number;
  input: number;
  cached: number;
  output: number;
  /** Null when the price is unknown. */
  usd: number | null;
}
