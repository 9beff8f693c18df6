import { seatName } from '../../../domain/models/seats';
import { statusName } from '../../../domain/pull-request/wording';
import {
  hasEnded,
  isDone,
  type AssignmentView,
  type Phase,
  type RunStatus,
  type RunView,
} from '../../../domain/run/run-view';
import { clip, count, dollars, duration, number, oneLine, shortCommit, testCounts } from '../../wording';
import type { Colours, Look } from '../output';
import { followingFacts, roundLines } from './following';
import { columns, fit, hang, pad, spread, widthOf } from './layout';

const STEPS: [name: string, phases: Phase[]][] = [
  ['Prepare', ['prepare']],
  ['Plan', ['meeting', 'plan']],
  ['Code', ['code']],
  ['Gate', ['gate']],
  ['Review', ['review']],
  ['Validate', ['validate']],
  ['Deliver', ['deliver']],
];
const LEFT_OUT: Partial<Record<RunView['kind'], string[]>> = {
  quick: ['Plan'],
  review: ['Plan', 'Code', 'Validate', 'Deliver'],
};
const STAGES_SHOWN = 7;
const METER = 12;

export function statusWord(run: Pick<RunView, 'status' | 'phase'>, { cyan, yellow, green, red, dim }: Colours): string {
  const { status } = run;
  const others: Partial<Record<RunStatus, typeof dim>> = { running: cyan, failed: red, cancelled: dim };
  return (isDone(status) ? green : (others[status] ?? yellow))(statusName(run));
}

export function speaker({ seat, agent }: Pick<AssignmentView, 'seat' | 'agent'>): string {
  return agent ? `${seatName(seat)}/${oneLine(agent)}` : seatName(seat);
}

/** Where a run stands, at a glance. `busy` marks what is at work, so a changing one makes a spinner. */
export function board(run: RunView, look: Look, busy = '●', now = Date.now()): string[] {
  const { colours, width } = look;
  const active = hasEnded(run.status) ? colours.red('✗') : run.question ? colours.yellow('?') : colours.cyan(busy);
  const state = `${colours.dim(run.runId)} ${statusWord(run, colours)}`;
  const title = colours.bold(oneLine(run.plan?.title ?? run.title));
  const heading = width < 60 ? [fit(title, width), fit(state, width)] : [spread(title, state, width)];
  const blocks = [
    [...heading, ...(isDone(run.status) || run.following ? [] : [steps(run, look)])],
    run.following ? roundLines(run.following, look, busy) : stages(run, look, active),
    seats(run, look, busy, now),
    facts(run, look, now),
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index === 0 ? block : ['', ...block]));
}

function steps(run: RunView, { colours, width }: Look): string {
  const shown = STEPS.filter(([name]) => !LEFT_OUT[run.kind]?.includes(name));
  const current = shown.findIndex(([, phases]) => phases.includes(run.phase));
  const brief = fit(`${hasEnded(run.status) ? 'Stopped at' : 'Now'}: ${run.phase}`, width);
  const trail = shown
    .map(([name], at) => (at === current ? colours.bold(colours.cyan(name)) : at < current ? name : colours.dim(name)))
    .join(colours.dim(' › '));
  return colours.isColorSupported && widthOf(trail) <= width ? trail : brief;
}

function stages(run: RunView, { colours, width }: Look, active: string): string[] {
  const first = Math.max(0, Math.min((run.stage ?? 1) - 3, run.stages.length - STAGES_SHOWN));
  const shown = run.stages.slice(first, first + STAGES_SHOWN);
  const lines = shown.map(({ number, title, status, rounds, commit }) => {
    const name = `${number}. ${oneLine(title)}`;
    if (status === 'pending') return fit(colours.dim(`○ ${name}`), width);
    if (status === 'stopped') return spread(`■ ${name}`, colours.dim('stopped'), width);
    if (status === 'active') {
      return spread(`${active} ${name}`, colours.dim(run.round ? `round ${run.round}` : ''), width);
    }
    const result = [count(rounds, 'round'), commit && shortCommit(commit)].filter(Boolean).join(' · ');
    return spread(`${colours.green('✓')} ${name}`, colours.dim(result), width);
  });
  const hidden = run.stages.length - shown.length;
  return hidden > 0 ? [...lines, fit(colours.dim(`  and ${count(hidden, 'other stage')}`), width)] : lines;
}

function seats(run: RunView, { colours, width }: Look, busy: string, now: number): string[] {
  const open = hasEnded(run.status) ? [] : run.assignments.filter((a) => ['working', 'waiting'].includes(a.status));
  const rows = open.map((assignment) => [
    `${assignment.status === 'working' ? colours.cyan(busy) : colours.yellow('…')} ${colours.bold(speaker(assignment))}`,
    ...(width < 70 ? [] : [colours.dim(fit(oneLine(assignment.models.at(-1)?.name ?? ''), 20))]),
    `${colours.dim(`step ${Math.max(1, assignment.step)}`)} ${clip(oneLine(assignment.doing || assignment.title), 200)}`,
  ]);
  return columns(rows).map((row, at) =>
    spread(row, width < 70 ? '' : colours.dim(duration(now - Date.parse(open[at]?.startedAt ?? ''))), width),
  );
}

function facts(run: RunView, look: Look, now: number): string[] {
  const rows: [string, string | undefined][] = [
    // Only a member of a shared server has a name with no @.
    ['Owner', run.owner?.includes('@') ? undefined : run.owner && oneLine(run.owner)],
    ['Gate', gate(run, look.colours)],
    ['Review', review(run)],
    ['Yours', messages(run)],
    ['PR', pullRequest(run)],
  ];
  if (run.following) rows.push(...followingFacts(run.following, now));
  else rows.push(['Spend', spend(run, look)], ['Time', time(run)]);
  return rows.flatMap(([label, text]) => (text ? hang(look.colours.dim(pad(label, 8)), text, look.width) : []));
}

function pullRequest({ runId, pullRequest: pull }: RunView): string | undefined {
  const followed = pull?.followedBy && pull.followedBy !== runId ? ` · followed by run ${pull.followedBy}` : '';
  return pull && `${oneLine(pull.url)} · ${pull.state}${followed}`;
}

function gate(run: RunView, { green, red, dim }: Colours): string | undefined {
  const last = run.gates.at(-1);
  if (!last) return undefined;
  const where = last.stage === undefined ? 'before the run' : `on ${shortCommit(last.commit)}`;
  return `${last.green ? green('green') : red('red')} ${dim(`${where} ·`)} ${testCounts(last.tests)}`;
}

function review({ findings, notes, unread = [], kind }: RunView): string {
  // A review's findings stay as they are, and its ending tells them.
  if (kind === 'review') return '';
  const having = (...statuses: string[]): number => findings.filter(({ status }) => statuses.includes(status)).length;
  const tally = [
    [having('open', 'confirmed', 'answered'), 'open'],
    [having('fixed'), 'fixed'],
    [having('refuted'), 'refuted'],
    [having('reported', 'accepted'), 'left for the report'],
  ].flatMap(([amount, word]) => (amount ? `${amount} ${word}` : []));
  const openNotes = notes.filter(({ status }) => ['open', 'answered', 'held'].includes(status)).length;
  return [
    findings.length > 0 && `${count(findings.length, 'finding')}: ${tally.join(', ')}`,
    openNotes > 0 && count(openNotes, 'open note'),
    unread.length > 0 && `${count(unread.length, 'file')} that no judge read`,
  ]
    .filter(Boolean)
    .join(' · ');
}

function messages({ messages: all = [] }: RunView): string | undefined {
  const open = all.filter(({ answer }) => !answer).map(({ id }) => id);
  const answered = all.length - open.length;
  return [
    answered > 0 && `${count(answered, 'message')} answered`,
    open.length > 0 && `no answer yet to ${open.join(', ')}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

function spend({ spend }: RunView, { colours, width }: Look): string {
  const unpriced = `${number(spend.unpricedTokens)} of ${number(spend.limitTokens)} unpriced tokens`;
  const text = `${dollars(spend.usd)} of ${dollars(spend.limitUsd)}${spend.unpricedTokens > 0 ? ` · ${unpriced}` : ''}`;
  if (!colours.isColorSupported || width < 44) return text;
  const used = Math.min(1, Math.max(spend.usd / spend.limitUsd, spend.unpricedTokens / spend.limitTokens) || 0);
  const filled = Math.ceil(used * METER);
  const colour = used > 0.8 ? colours.yellow : colours.green;
  return `${colour('━'.repeat(filled))}${colours.dim('─'.repeat(METER - filled))} ${text}`;
}

function time({ time }: RunView): string {
  return `${duration(time.work)} of work · waited ${duration(time.providers)} for providers, ${duration(time.people)} for you`;
}
