import { seatName, type Seat } from '../../../domain/models/seats';
import { followingWarnings, roundState } from '../../../domain/pull-request/wording';
import type { Finding } from '../../../domain/review/types';
import type { DecisionView, RunView } from '../../../domain/run/run-view';
import { clip, oneLine, sentBy, shortCommit, testCounts } from '../../wording';
import type { Look } from '../output';
import { speaker } from './board';
import { hang, pad } from './layout';

/** Something that has happened in a run. Its key is the same in every later view, so it is told once. */
export interface Moment {
  key: string;
  /** Absent where the view does not say; such a moment is told last. */
  at?: string;
  who: string;
  tone: 'plain' | 'good' | 'bad' | 'warning';
  text: string;
  details?: string[];
}

const MARKS = {
  plain: ['·', 'dim'],
  good: ['✓', 'green'],
  bad: ['✗', 'red'],
  warning: ['!', 'yellow'],
} as const;
const LONGEST = 300;

export function tell({ who, tone, text, details = [] }: Moment, { colours, width }: Look): string[] {
  const [mark, colour] = MARKS[tone];
  const short = (line: string): string => clip(oneLine(line), LONGEST);
  const sign = `${colours[colour](mark)} `;
  const narrow = width < 50;
  const first = narrow
    ? hang(sign, `${colours.bold(who)} ${short(text)}`, width)
    : hang(`${sign}${colours.bold(pad(who, 9))} `, short(text), width);
  return [...first, ...details.flatMap((line) => hang(pad('', narrow ? 2 : 12), colours.dim(short(line)), width))];
}

/** All that has happened so far, in order. */
export function storyOf(whole: RunView): Moment[] {
  // What a follow-up has inherited did not happen in it.
  const own = <Item extends { run?: string }>(items: Item[] = []): Item[] => items.filter(({ run }) => !run);
  const run = { ...whole, findings: own(whole.findings), notes: own(whole.notes), messages: own(whole.messages) };
  const moments = [
    ...gates(run),
    ...meeting(run),
    ...receipts(run),
    ...answers(run),
    ...run.findings.flatMap((finding) => findingMoments(run, finding)),
    ...notes(run),
    ...stages(run),
    ...assignments(run),
    ...following(run),
    ...run.warnings.map((text): Moment => ({ key: `warning ${text}`, who: 'Warning', tone: 'warning', text })),
  ];
  const time = ({ at }: Moment): number => (at ? Date.parse(at) : Number.MAX_SAFE_INTEGER);
  return moments.sort((a, b) => time(a) - time(b));
}

/** Each seat's current step, for output that has no live board to show it on. */
export function stepsOf(run: RunView): Moment[] {
  return run.assignments
    .filter(({ status, doing }) => doing && (status === 'working' || status === 'waiting'))
    .map((assignment) => ({
      key: `step ${assignment.id} ${assignment.step} ${assignment.doing}`,
      who: speaker(assignment),
      tone: 'plain',
      text: `step ${Math.max(1, assignment.step)}: ${assignment.doing}`,
    }));
}

function following({ following: view }: RunView): Moment[] {
  if (!view) return [];
  const rounds = view.rounds.flatMap((round): Moment[] => {
    const { runId, title, at, outcome, status } = round;
    const begun: Moment = { key: `round ${runId}`, at, who: 'Follow', tone: 'plain', text: `Run ${runId}, ${title}` };
    const asks = status === 'waiting' || status === 'parked';
    if (!outcome && !asks) return [begun];
    const text = `Run ${runId}: ${roundState(round)}`;
    return [begun, { ...begun, key: text, text, tone: outcome === 'pushed' ? 'good' : 'warning' }];
  });
  const warnings = followingWarnings(view);
  return [...rounds, ...warnings.map((text): Moment => ({ key: text, who: 'Follow', tone: 'warning', text }))];
}

function assignments(run: RunView): Moment[] {
  return run.assignments.map((assignment) => ({
    key: `assignment ${assignment.id}`,
    at: assignment.startedAt,
    who: speaker(assignment),
    tone: 'plain',
    text: assignment.title,
  }));
}

function gates(run: RunView): Moment[] {
  return run.gates.map(({ stage, commit, green, tests, reasons, flaky, endedAt }, index) => ({
    key: `gate ${index}`,
    at: endedAt,
    who: 'Gate',
    tone: green ? 'good' : stage === undefined ? 'warning' : 'bad',
    text: `${green ? 'Green' : 'Red'} on ${stage === undefined ? 'the base commit' : shortCommit(commit)}: ${testCounts(tests)}`,
    details: [...reasons, ...flaky.map((test) => `Flaky: ${test}`)],
  }));
}

function meeting(run: RunView): Moment[] {
  // Until the debate is over, a decision that is not agreed yet looks like a disputed one.
  const isOver = ({ agreed }: DecisionView): boolean =>
    run.plan !== undefined || (agreed !== undefined && run.phase !== 'meeting');
  const at = run.assignments.findLast(({ id }) => id.includes('.meeting'))?.endedAt ?? run.createdAt;
  return run.meeting.filter(isOver).map(({ id, question, options, agreed }) => ({
    key: `decision ${id}`,
    at,
    who: 'Meeting',
    tone: agreed === undefined ? 'warning' : 'good',
    text: `${agreed === undefined ? 'Disputed' : 'Agreed'}: ${question}`,
    details: options.filter((option) => option.id === agreed).map((option) => option.text),
  }));
}

function receipts(run: RunView): Moment[] {
  return run.signals.map((receipt, index) => ({
    key: `signal ${index}`,
    at: receipt.at,
    who: 'Person',
    tone: receipt.outcome === 'ignored' ? 'warning' : 'good',
    text: `${receipt.signal} from ${sentBy(receipt)}: ${receipt.detail}`,
  }));
}

function answers({ messages = [], gates }: RunView): Moment[] {
  return messages.flatMap(({ id, text, answer }): Moment[] => {
    if (!answer) return [];
    const at = gates.find(({ commit }) => commit === answer.commit)?.startedAt;
    const who = seatName(answer.seat);
    return [{ key: `answer ${id}`, at, who, tone: 'good', text: `Answered: ${text}`, details: [answer.text] }];
  });
}

/** When `seat` finished its `nth` assignment of a stage; a negative number counts from the end. */
function finished(run: RunView, seat: Seat, stage: number, nth: number): string | undefined {
  const own = run.assignments.filter((one) => one.seat === seat && one.stage === stage && !one.agent);
  return own.at(nth > 0 ? nth - 1 : nth)?.endedAt;
}

function findingMoments(run: RunView, finding: Finding): Moment[] {
  const { id, stage, round, severity, raisedAs, title, place, status, ruling } = finding;
  const raisedAt = finished(run, 'breaker', stage, round);
  const ruledAt = run.assignments.find(
    ({ seat, endedAt }) => seat === 'skeptic' && raisedAt && endedAt && endedAt > raisedAt,
  )?.endedAt;
  const raised: Moment = {
    key: `raised ${id}`,
    at: raisedAt,
    who: 'Breaker',
    tone: 'warning',
    text: `Found (${raisedAs ?? severity}): ${title}`,
    details: place ? [place] : [],
  };
  if (status === 'open') return run.review ? [] : [raised];
  const ruled: Moment = {
    key: `ruled ${id}`,
    at: ruledAt ?? raisedAt,
    who: 'Skeptic',
    tone: status === 'refuted' ? 'good' : 'bad',
    text: `${status === 'refuted' ? 'Refuted' : raisedAs ? `Confirmed as ${severity}` : 'Confirmed'}: ${title}`,
    details: ruling ? [ruling] : [],
  };
  // A review tells only what the Skeptic confirmed.
  if (run.review) return status === 'refuted' ? [] : [ruled];
  const fixed: Moment = {
    key: `fixed ${id}`,
    at: finished(run, 'breaker', stage, -1),
    who: 'Review',
    tone: 'good',
    text: `Fixed: ${title}`,
  };
  return status === 'fixed' ? [raised, ruled, fixed] : [raised, ruled];
}

function notes(run: RunView): Moment[] {
  return run.notes
    .filter(({ status }) => status !== 'merged')
    .flatMap(({ id, stage, title, status }) => {
      const at = finished(run, 'curator', stage, -1);
      const raised: Moment = { key: `note ${id}`, at, who: 'Curator', tone: 'warning', text: `Note: ${title}` };
      const settled: Moment = { key: `settled ${id}`, at, who: 'Curator', tone: 'good', text: `Settled: ${title}` };
      return status === 'accepted' ? [raised, settled] : [raised];
    });
}

function stages(run: RunView): Moment[] {
  return run.stages
    .filter(({ status }) => status === 'passed')
    .map(({ number, title }) => ({
      key: `passed ${number}`,
      at: finished(run, 'validator', number, -1),
      who: `Stage ${number}`,
      tone: 'good',
      text: `Passed: ${title}`,
    }));
}
