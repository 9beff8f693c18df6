import type { Decision, Limit, Topic } from '../questions/questions';
import { confirmedFindings } from '../review/outcome';
import { sameCause, topicOf, type Outcome } from './assignment';
import { linesOf, type Line, type LineOf, type Stamped } from './journal';
import { recordOf, type RunRecord } from './record';

/** Where a run stands: all that the workflow knows when it chooses the next step. It comes from the journal alone. */
export interface Progress {
  /** The setup works, or the person has said to go on without it. */
  prepared: boolean;
  /** Tests are unprotected, and no person has said to go on so. */
  needsConsent: boolean;
  plan: {
    drafts: number;
    /** Whether the Curator has checked the latest draft, and whether it has concerns that the Architect must answer. */
    checked: boolean;
    concernsDue: boolean;
    /** The person has amended the latest draft. */
    amended: boolean;
    /** The person has words that the latest draft does not answer, and has not been shown that draft yet. */
    messagesDue: boolean;
    revision: number;
    approved: boolean;
  };
  /** One that a seat has given in place of a change. */
  answer?: {
    number: number;
    checked: boolean;
    /** By the person, or once by the Curator. */
    sentBack: boolean;
    /** The Curator has concerns, and the person has not taken it as it is. */
    inDoubt: boolean;
    passed: boolean;
  };
  /** Its decisions that are not agreed, its latest round with a vote, and the latest in which a seat moved. */
  meeting: { disputed: number; round: number; movedIn: number };
  stages: number;
  passedStages: number;
  /** The latest round that has begun in the first stage that has not passed. */
  round: number;
  gateProposed: boolean;
  /** A quick run has the Breaker alone, until its change is too large for that and the person wants all the judges. */
  judges: 'all' | 'breaker' | 'outgrown';
  handOff?: HandedOff;
  /** The person's latest answer to each kind of question, since the latest hand-off. */
  answers: Partial<Record<Exclude<Topic['kind'], 'limit'> | `${Limit}-limit`, Decision>>;
  /** Hand-offs and rounds since the person was last asked at their limit. */
  attempts: number;
  rounds: number;
  findings: { open: number; confirmed: number; answered: number; held: number };
  notes: { open: number; answered: number; held: number };
  messages: { unanswered: number };
  /** Of the stage that is under way. */
  criteria: number;
  missingCriteria: number;
  /** Those whose evidence waits for a wrong version of the code. */
  untriedCriteria: number;
  /** A catch-up or a message has brought nothing that Code wrote, and nothing is left to settle. */
  nothingToJudge: boolean;
  /** The stage that is under way cannot pass until Code has answered the person. */
  owesAnswers: boolean;
  limits: { gateAttempts: number; reviewRounds: number; quickLines: number };
  /** Only in a review. `confirmed` counts the findings that its report will hold. */
  review?: { commit: string; described: boolean; gateDue: boolean; confirmed: number; postDue: boolean };
}

export interface HandedOff {
  stage: number;
  round: number;
  commit: string;
  /** Missing until the gate has judged it, and again after an excuse. */
  verdict?: { commit: string; green: boolean; excusable: boolean };
  /** Whether an earlier round of the stage reviewed, and validated, this very commit. */
  reviewedBefore: boolean;
  validatedBefore: boolean;
  /** It has got past the review in this round, so what is open now was found later. */
  passedReview: boolean;
}

/** The latest turn that an assignment has begun. */
export interface LastTurn {
  number: number;
  outcome?: Outcome;
  /** The question that the outcome raises has had its answer. */
  answered?: boolean;
}

const UNSETTLED = ['open', 'confirmed', 'answered', 'held'];

type Test = (line: Line) => boolean;

export function progressOf(events: readonly Stamped[], limits: Progress['limits']): Progress {
  const record = recordOf(events);
  const { findings, ledger } = record;
  const passedStages = record.stages.passed;
  const lines = linesOf(events);
  const setupFailed = record.setup.setupFailure !== undefined;
  const sinceDraft = since(lines, is('planned'));
  return {
    prepared: record.work.base !== undefined && (!setupFailed || lines.some(answers('setup', 'approve'))),
    needsConsent: record.setup.needsConsent,
    plan: {
      drafts: count(lines, is('planned')),
      checked: sinceDraft.some(is('plan-checked')),
      // The Architect answers the Curator once. What the Curator still sees then is shown to the person.
      concernsDue:
        Boolean(record.planning.draft?.concerns.length) && count(since(lines, answers('plan')), is('planned')) === 1,
      amended: sinceDraft.some(answers('plan', 'reply')),
      messagesDue: record.messages.unanswered.length > 0 && !sinceDraft.some(asksForApproval),
      revision: count(lines, answers('plan', 'reply')) + 1,
      approved: record.planning.plan?.approval !== undefined,
    },
    answer: answerIn(record),
    meeting: {
      disputed: record.planning.meeting.filter(({ agreed }) => !agreed).length,
      round: Math.max(0, ...record.planning.meeting.map(({ debateRounds }) => debateRounds)),
      movedIn: record.planning.movedIn,
    },
    stages: record.planning.plan?.stages.length ?? 1,
    passedStages: passedStages.size,
    round: record.stages.rounds.get(passedStages.size + 1) ?? 1,
    gateProposed: record.setup.proposal !== undefined,
    judges: judgesOf(record, limits.quickLines),
    handOff: handOffIn(lines),
    answers: Object.fromEntries(
      since(lines, is('handed-off')).flatMap((line) =>
        line.type === 'answered' ? [[nameOf(line.topic), line.decision]] : [],
      ),
    ),
    attempts: count(since(lines, isGreen, answers('gate-limit')), is('handed-off')),
    rounds: count(since(lines, is('stage-passed'), answers('review-limit'), answers('criteria-limit')), isGreen),
    findings: {
      open: findings.having('open').length,
      confirmed: findings.having('confirmed').length,
      answered: findings.having('answered').length,
      held: findings.held.size,
    },
    notes: {
      open: ledger.having('open').length,
      answered: ledger.having('answered').length,
      held: ledger.having('held').length,
    },
    messages: { unanswered: record.messages.unanswered.length },
    criteria: record.planning.criteriaOf(passedStages.size + 1).length,
    nothingToJudge: nothingToJudge(record, lines),
    missingCriteria: record.stages.missing.length,
    untriedCriteria: [...record.stages.validations.values()].filter(({ untried }) => untried).length,
    owesAnswers: !mayPass(record, passedStages.size + 1),
    limits,
    review: record.review && {
      commit: record.review.commit,
      described: record.review.described,
      gateDue: record.setup.commands.test !== undefined && !record.gates.last,
      confirmed: confirmedFindings(findings.all).length,
      postDue: Boolean(record.review.pull?.post) && !record.review.posted,
    },
  };
}

/** `endedAt` is when the turn's outcome was stored. */
export function lastTurnOf(
  events: readonly Stamped[],
  assignment: string,
  { number, outcome, endedAt = '' }: Omit<LastTurn, 'answered'> & { endedAt?: string },
): LastTurn {
  const topic = outcome && topicOf(outcome, assignment);
  const settles: Test = (line) => line.type === 'answered' && line.at >= endedAt && sameCause(line.topic, topic!);
  return { number, outcome, answered: topic && linesOf(events).some(settles) };
}

/** The last stage or an answer has passed, so no seat has another turn. A run without a plan has one stage. */
export function isComplete({ stages, planning, taskAnswer }: RunRecord): boolean {
  return taskAnswer.standing?.passed ?? stages.passed.size >= (planning.plan?.stages.length ?? 1);
}

/** After the last stage nobody is left to answer the person, so it passes only once they have all their answers. */
export function mayPass({ planning, messages }: RunRecord, stage: number): boolean {
  return stage < (planning.plan?.stages.length ?? 1) || messages.unanswered.length === 0;
}

/** The number of the latest question, or 0. */
export function latestQuestion(events: readonly Stamped[]): number {
  return Number(events.findLast((event) => event.type === 'asked')?.question.id.slice(1) ?? 0);
}

function answerIn({ taskAnswer: { standing, given, tries } }: RunRecord): Progress['answer'] {
  if (!standing) return undefined;
  const inDoubt = Boolean(standing.concerns?.length) && !standing.taken;
  return {
    number: given,
    checked: standing.concerns !== undefined,
    sentBack: standing.taken === false || (inDoubt && tries === 1),
    inDoubt,
    passed: standing.passed ?? false,
  };
}

function judgesOf({ kind, quick }: RunRecord, limit: number): Progress['judges'] {
  if (kind !== 'quick' || quick.wantsFull) return 'all';
  return quick.wantsFull === undefined && quick.lines > limit ? 'outgrown' : 'breaker';
}

/** Once a judge has begun, the review is finished as any other. */
function nothingToJudge({ work, planning, findings, ledger }: RunRecord, lines: Line[]): boolean {
  const unsettled = [...findings.all, ...ledger.notes].some(({ status }) => UNSETTLED.includes(status));
  const begun = lines.filter(is('phase')).some(({ phase }) => phase === 'review');
  const hasCriteria = planning.criteriaOf(1).length > 0;
  return work.head === work.reviewed && !hasCriteria && !unsettled && !begun;
}

function handOffIn(lines: Line[]): HandedOff | undefined {
  const at = lines.findLastIndex(is('handed-off'));
  const handOff = lines[at];
  if (handOff?.type !== 'handed-off') return undefined;
  const { commit } = handOff;
  const earlier = since(lines.slice(0, at), is('stage-passed'));
  const { stage = 1, round = 1 } = earlier.filter(is('phase')).findLast((phase) => phase.round) ?? {};
  const outdates = [is('handed-off'), answers('tests', 'approve'), answers('tests', 'excuse')];
  const gated = since(lines, ...outdates).findLast(is('gated'));
  return {
    stage,
    round,
    commit,
    verdict: gated && { commit: gated.gate.commit, green: gated.gate.green, excusable: Boolean(gated.red?.excusable) },
    reviewedBefore: earlier.filter(is('gated')).some(({ gate }) => gate.green && gate.commit === commit),
    passedReview: lines.slice(at).some(({ type }) => type === 'validated' || type === 'wrong-versions'),
    validatedBefore: earlier.filter(is('validated')).some((validated) => validated.commit === commit),
  };
}

/** The lines after the last one that passes any of the tests. */
function since(lines: Line[], ...tests: Test[]): Line[] {
  return lines.slice(lines.findLastIndex((line) => tests.some((test) => test(line))) + 1);
}

function count(lines: Line[], test: Test): number {
  return lines.filter(test).length;
}

function is<Type extends Line['type']>(type: Type): (line: Line) => line is LineOf<Type> {
  return (line): line is LineOf<Type> => line.type === type;
}

function answers(about: keyof Progress['answers'], decision?: Decision): Test {
  return (line) =>
    line.type === 'answered' && nameOf(line.topic) === about && line.decision === (decision ?? line.decision);
}

function nameOf(topic: Topic): keyof Progress['answers'] {
  return topic.kind === 'limit' ? `${topic.limit}-limit` : topic.kind;
}

function asksForApproval(line: Line): boolean {
  return line.type === 'asked' && line.topic.kind === 'plan';
}

function isGreen(line: Line): boolean {
  return line.type === 'gated' && line.gate.green;
}
