import { seatName } from '../../domain/models/seats';
import { followingWarnings, roundState, usedText } from '../../domain/pull-request/wording';
import { readApproval } from '../../domain/questions/approval';
import * as parts from '../../domain/report/parts';
import { brief, commit, firstOf, section, type Block } from '../../domain/report/parts';
import type { Finding } from '../../domain/review/types';
import type { FollowingView, RunView, StageView } from '../../domain/run/run-view';
import { cell, code, inline, item, quote, table } from '../../domain/text/markdown';
import { joined } from '../../domain/text/text';
import { answeredBy, behindText, clip, count, dollars, duration, nothingKept, number, testCounts } from '../wording';
import { reviewBlocks } from './review';

// GitHub takes 65,536 characters in a comment, and a task alone may be longer.
const LONG_TEXT = 6000;
/** Leaves room for the notices where a section is cut. */
const MAX_LENGTH = 62_000;

/** All of the run as Markdown, for the person who started it. */
export function reportOf(run: RunView): string {
  if (run.following) return followingReport(run, run.following);
  const whole = code(`septet status ${run.runId} --json`);
  const listed = (items: string[]): string => firstOf(items, (rest) => item(`${rest}: see ${whole}`)).join('\n');
  const blocks = run.review
    ? [...reviewBlocks(run, run.review), section('Cost and time', costAndTime(run))]
    : [
        `# ${brief((!run.answer && run.plan?.title) || run.title)}`,
        outcome(run) + (run.parent ? ` It continues run ${code(run.parent)}.` : ''),
        section('What was asked', [long(run.task, whole), amendments(run)]),
        ...(run.answer ? [section('The answer', [quote(run.answer)])] : workSections(run, whole)),
        section('Left open', [leftOpen(run).join('\n') || 'Nothing.']),
        section('Files that no judge read', [listed(parts.unreadFiles(run))]),
        section('Excused tests', [listed(excuses(run))]),
        section('New packages', [run.newPackages.map((name) => item(code(name))).join('\n')]),
        section('Who wrote and who judged', credits(run)),
        section('Cost and time', costAndTime(run)),
      ];
  const sections = blocks.flatMap((block) => block || []);
  const notice = (rest: string): string => `Shortened by ${rest}: ${whole} has all of it.`;
  return `${joined(parts.fitted(sections, MAX_LENGTH, notice))}\n`;
}

function workSections(run: RunView, whole: string): Block[] {
  return [
    section('What was built', [...asDelivered(run, whole), ...run.stages.map(stage)]),
    section('Tests', [tests(run)]),
    section('Bugs found and fixed', bugs(run)),
  ];
}

function followingReport(run: RunView, following: FollowingView): string {
  const rounds = following.rounds.map((round) =>
    item(`${code(round.runId)} ${brief(round.title)}: ${roundState(round)}`),
  );
  const blocks = [
    `# ${brief(run.title)}`,
    `${inline(run.pullRequest?.url ?? '')} is ${run.pullRequest?.state}. It has had ${inline(usedText(following))}.`,
    section('Follow-ups', [firstOf(rounds, item).join('\n')]),
    amendments(run),
    section('Left open', [
      [...leftOpen(run), ...followingWarnings(following).map((text) => item(brief(text)))].join('\n'),
    ]),
  ];
  return `${joined(blocks)}\n`;
}

/** Not the plan's design, which reviews and notes may have changed since. */
function asDelivered({ changes = [] }: RunView, whole: string): Block[] {
  const { description, since } = parts.asDelivered(changes);
  return [
    description && long(description, whole),
    description && since.length > 0 && 'Since then:',
    since.map(parts.commitItem).join('\n'),
  ];
}

function long(text: string, whole: string): string {
  const rest = text.length > LONG_TEXT ? `\n\nShortened: ${whole} has all of it.` : '';
  return quote(clip(text, LONG_TEXT)) + rest;
}

function outcome(run: RunView): string {
  const name = `Septet run ${code(run.runId)}`;
  if (run.status === 'delivered' && run.branch && run.commit) {
    return `${name} delivered ${code(run.branch)} at ${commit(run.commit)}${run.base ? `, from ${commit(run.base)}` : ''}.`;
  }
  if (run.status === 'answered') return `${name} ended with an answer, and changed nothing.`;
  const kept = run.branch ? ` Its unfinished work is on ${code(run.branch)}.` : '';
  if (run.status === 'cancelled')
    return `**Not delivered.** ${name} was cancelled.${kept || ` ${run.failure ? brief(run.failure) : nothingKept(run)}`}`;
  if (run.status === 'failed') return `**Not delivered.** ${name} failed: ${brief(run.failure ?? '')}${kept}`;
  return `**Not delivered yet.** ${name} is ${run.status}; this is where it stands.`;
}

function amendments(run: RunView): Block {
  const said = run.signals.filter(
    ({ outcome, text, late }) => outcome !== 'ignored' && !late && text && readApproval(text).kind !== 'approved',
  );
  const items = said.map(({ sender, text = '', message }) => {
    const answer = run.messages?.find(({ id }) => id === message)?.answer;
    return item(`${inline(sender)}: ${brief(text)}`, [answer && `${answeredBy(answer)}: ${brief(answer.text)}`]);
  });
  return items.length > 0 && `Said during the run:\n\n${items.join('\n')}`;
}

function stage(view: StageView): string {
  const state =
    view.status === 'passed'
      ? `Passed${view.commit ? ` at ${commit(view.commit)}` : ''} after ${count(view.rounds, 'review round')}.`
      : { active: 'Not finished.', stopped: 'Not finished.', pending: 'Not started.' }[view.status];
  const criteria = view.criteria.map(parts.criterion);
  const agents = (view.unfinished ?? []).map(({ agent, report }) => item(`${code(agent)}: ${brief(report)}`));
  const unfinished = agents.length > 0 && `Parts that Code's agents left for Code to finish:\n\n${agents.join('\n')}`;
  return joined([`### Stage ${view.number}: ${brief(view.title)}`, state, criteria.join('\n'), unfinished]);
}

function tests(run: RunView): string {
  const baseline = run.gates.find((gate) => gate.stage === undefined);
  const gates = run.gates.filter((gate) => gate.stage !== undefined);
  const last = gates.at(-1);
  const red = gates.filter((gate) => !gate.green).length;
  const { setup, build, test } = run.gateCommands ?? {};
  const commands = [setup, build, test].flatMap((command) => (command ? code(command) : []));
  const excused = new Set(run.excuses.flatMap(({ tests }) => tests)).size;
  const flaky = [...new Set(run.gates.flatMap((gate) => gate.flaky))];
  return [
    last &&
      item(
        `**${last.green ? 'Green' : 'Red'}** on a clean checkout of ${commit(last.commit)}: ${testCounts(last.tests)}${excused > 0 ? `, with ${count(excused, 'test')} **excused**` : ''}`,
        last.reasons.map(brief),
      ),
    baseline && item(`Before the run, at ${commit(baseline.commit)}: ${testCounts(baseline.tests)}`),
    commands.length > 0 && item(`The gate: ${commands.join(', ')}`),
    red > 0 && item(`Red in ${red} of ${count(gates.length, 'hand-off')}`),
    flaky.length > 0 && item('Flaky (failed, then passed):', firstOf(flaky.map(code))),
  ]
    .filter(Boolean)
    .join('\n');
}

function skepticsWords({ ruling }: Finding): Block {
  return ruling && `The Skeptic: ${brief(ruling)}`;
}

function bugs(run: RunView): Block[] {
  const fixed = run.findings
    .filter(({ status }) => status === 'fixed')
    .map((finding) => parts.fixedBug(finding, skepticsWords(finding)));
  const refuted = run.findings
    .filter(({ status }) => status === 'refuted')
    .map(({ title, ruling, reproduction }) =>
      item(brief(title), [
        ruling && brief(ruling),
        reproduction && reproduction.exitCode !== 0 && parts.ran('Its command', reproduction),
      ]),
    );
  return [
    fixed.join('\n') || 'None.',
    refuted.length > 0 && `Raised, and refuted by the Skeptic:\n\n${refuted.join('\n')}`,
  ];
}

function leftOpen(run: RunView): string[] {
  const findings = run.findings
    .filter(({ status }) => parts.OPEN_FINDINGS[status])
    .map((finding) =>
      parts.openBug(finding, [skepticsWords(finding), finding.answer && `Code: ${brief(finding.answer)}`]),
    );
  const notes = parts.openNotes(run);
  const messages = (run.messages ?? [])
    .filter(({ answer }) => !answer)
    .map(({ by, text }) => item(`**not answered**: ${inline(by)}: ${brief(text)}`));
  const tooLate = run.signals
    .filter(({ late }) => late)
    .map(({ sender, text = '' }) => item(`**came too late**: ${inline(sender)}: ${brief(text)}`));
  const disputes = run.meeting
    .filter(({ agreed }) => agreed === undefined)
    .map(({ question, chosen }) =>
      item(`**disputed in the meeting**: ${brief(question)}`, [chosen && `The plan took: ${brief(chosen)}`]),
    );
  const excused = parts
    .excusesByReason(run.excuses.filter(({ tests }) => tests.length > 0))
    .map(({ reason, by }) => item(`**tests excused** by ${by}: ${reason}`));
  const stages = run.stages
    .filter(({ status }) => status !== 'passed')
    .map((view) => item(`**stage ${view.number} has not passed**: ${brief(view.title)}`));
  const unproven = run.stages
    .flatMap(({ criteria }) => criteria)
    .filter(({ wrong, strength, unchanged }) => wrong && strength === 'only-passes' && !unchanged)
    .map(({ id, text }) => item(`**${inline(id)} has evidence that was not seen to fail**: ${brief(text)}`));
  const doubts = (run.answeredBy?.concerns ?? []).map((text) =>
    item(`**the Curator doubts the answer**: ${brief(text)}`),
  );
  const warnings = run.warnings.map((warning) => item(`**warning**: ${brief(warning)}`));
  const question = run.question ? [item(`**question**: ${brief(run.question.title)}`)] : [];
  const behind = run.behind ? [item(`**behind**: ${brief(behindText(run.behind))}`)] : [];
  return [
    ...question,
    ...stages,
    ...unproven,
    ...firstOf(excused, item),
    ...messages,
    ...tooLate,
    ...findings,
    ...notes,
    ...disputes,
    ...doubts,
    ...behind,
    ...warnings,
  ];
}

function excuses(run: RunView): string[] {
  return parts.excusesByReason(run.excuses).map(({ reason, by, tests }) => item(`${reason} (excused by ${by})`, tests));
}

function credits(run: RunView): Block[] {
  const { approval, revision = 1 } = run.plan ?? {};
  const plan = revision > 1 ? `revision ${revision} of the plan` : 'the plan';
  const rows = run.stages
    .filter(({ wrote, judged }) => wrote.length + judged.length > 0)
    .map((view) => [String(view.number), cell(view.wrote.join(', ')), cell(view.judged.join(', '))]);
  return [
    approval && `${inline(approval.by)} approved ${approval.inAdvance ? 'the plan in advance, unread' : plan}.`,
    run.kind === 'quick' && `${inline(run.askedBy ?? '')} asked for a quick run, which has no plan.`,
    run.answeredBy && `The answer is from ${seatName(run.answeredBy.seat)}, and the Curator checked it.`,
    run.independence && parts.INDEPENDENCE[run.independence],
    rows.length > 0 && table(['Stage', 'Written by', 'Judged by'], rows, 3),
  ];
}

function costAndTime({ spend, time }: RunView): Block[] {
  const unpriced = spend.unpricedTokens > 0 ? `, and ${count(spend.unpricedTokens, 'token')} with no known price` : '';
  const rows = spend.lines.map((line) => [
    seatName(line.seat),
    cell(`${line.model} (${line.lab})`),
    ...[line.requests, line.input, line.cached, line.output].map(number),
    line.usd === null ? 'unknown' : cell(dollars(line.usd)),
  ]);
  return [
    `${cell(dollars(spend.usd))} of a ${cell(dollars(spend.limitUsd))} limit${unpriced}. ${duration(time.work)} of work, ` +
      `${duration(time.providers)} waiting for providers and ${duration(time.people)} waiting for people.`,
    rows.length > 0 && table(['Seat', 'Model', 'Requests', 'Input', 'Of it cached', 'Output', 'Cost'], rows, 2),
  ];
}
