import { seatName } from '../../domain/models/seats';
import { readApproval } from '../../domain/questions/approval';
import type { Evidence, Finding } from '../../domain/review/types';
import type { RunView, StageView } from '../../domain/run/run-view';
import { cell, code, inline, item, quote, table } from '../../domain/text/markdown';
import { fairLength } from '../../domain/text/text';
import {
  answeredBy,
  clip,
  count,
  dollars,
  duration,
  number,
  oneLine,
  shortCommit,
  testCounts,
  whyUnread,
} from '../wording';

// GitHub takes 65,536 characters in a pull request's body, and a task alone may be longer.
const LONG_TEXT = 6000;
const SHORT_TEXT = 600;
const MAX_LISTED_FILES = 50;
const MAX_LISTED_TESTS = 50;
/** Leaves room for the notices where a section is cut. */
const MAX_LENGTH = 62_000;

type Block = string | false | undefined;

/** The run as Markdown that is ready to be a pull request's body. */
export function reportOf(run: RunView): string {
  const blocks = [
    `# ${brief(run.plan?.title ?? run.title)}`,
    outcome(run),
    section('What was asked', [long(run.task, `septet status ${run.runId} --json`), amendments(run)]),
    section('What was built', [
      run.plan && long(run.plan.design, `septet plan ${run.runId}`),
      ...run.stages.map(stage),
    ]),
    section('Tests', [tests(run)]),
    section('Bugs found and fixed', bugs(run)),
    section('Left open', [leftOpen(run).join('\n') || 'Nothing.']),
    section('Files that no judge read', [unread(run)]),
    section('Excused tests', [excuses(run)]),
    section('New packages', [run.newPackages.map((name) => item(code(name))).join('\n')]),
    section('Who wrote and who judged', credits(run)),
    section('Cost and time', costAndTime(run)),
  ];
  return `${fitted(
    blocks.flatMap((block) => block || []),
    run,
  ).join('\n\n')}\n`;
}

/** Only the longest sections are cut, between lines, so each of them still begins. */
function fitted(sections: string[], { runId }: RunView): string[] {
  const longest = fairLength(
    sections.map(({ length }) => length),
    MAX_LENGTH,
  );
  return sections.map((text) => {
    if (text.length <= longest) return text;
    const end = text.lastIndexOf('\n', longest);
    const rest = count(text.slice(end + 1).split('\n').length, 'line');
    return `${text.slice(0, end).trimEnd()}\n\nShortened by ${rest}: ${code(`septet status ${runId} --json`)} has all of it.`;
  });
}

function firstOf(lines: string[]): string[] {
  const rest = lines.length - MAX_LISTED_TESTS;
  return rest > 0 ? [...lines.slice(0, MAX_LISTED_TESTS), `and ${number(rest)} more`] : lines;
}

function section(title: string, blocks: Block[]): Block {
  return blocks.some(Boolean) && [`## ${title}`, ...blocks].filter(Boolean).join('\n\n');
}

function brief(text: string): string {
  return inline(clip(oneLine(text), SHORT_TEXT));
}

function long(text: string, whole: string): string {
  const rest = text.length > LONG_TEXT ? `\n\nShortened: ${code(whole)} has all of it.` : '';
  return quote(clip(text, LONG_TEXT)) + rest;
}

function commit(hash: string): string {
  return code(shortCommit(hash));
}

function outcome(run: RunView): string {
  const name = `Septet run ${code(run.runId)}`;
  if (run.status === 'delivered' && run.branch && run.commit) {
    return `${name} delivered ${code(run.branch)} at ${commit(run.commit)}${run.base ? `, from ${commit(run.base)}` : ''}.`;
  }
  const kept = run.branch ? ` Its unfinished work is on ${code(run.branch)}.` : '';
  if (run.status === 'cancelled') return `**Not delivered.** ${name} was cancelled.${kept}`;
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
      : { active: 'Not finished.', pending: 'Not started.' }[view.status];
  const criteria = view.criteria.map(({ id, text, evidence, missing }) =>
    item(`[${evidence.length > 0 && !missing ? 'x' : ' '}] **${inline(id)}** ${brief(text)}`, [
      ...evidence.map(proof),
      missing && `Missing: ${brief(missing)}`,
    ]),
  );
  const agents = (view.unfinished ?? []).map(({ agent, report }) => item(`${code(agent)}: ${brief(report)}`));
  const unfinished = agents.length > 0 && `Parts that Code's agents left for Code to finish:\n\n${agents.join('\n')}`;
  return [`### Stage ${view.number}: ${brief(view.title)}`, state, criteria.join('\n'), unfinished]
    .filter(Boolean)
    .join('\n\n');
}

function proof(evidence: Evidence): string {
  switch (evidence.kind) {
    case 'test':
      return `Test ${code(evidence.test)} passed`;
    case 'command':
      return `Command ${ran(evidence)}`;
    case 'lines':
      return `Lines ${code(`${evidence.path}:${evidence.from}-${evidence.to}`)} at ${commit(evidence.commit)}`;
  }
}

function ran({ command, exitCode }: { command: string; exitCode: number | null }): string {
  // On one line, a script would read as another command than the one that ran.
  const [first = '', ...rest] = command.trim().split('\n');
  const more = rest.length > 0 ? ` (the first of ${rest.length + 1} lines)` : '';
  return `${code(clip(first, SHORT_TEXT))}${more} ${exitCode === null ? 'did not finish' : `exited with ${exitCode}`}`;
}

function tests(run: RunView): string {
  const baseline = run.gates.find((gate) => gate.stage === undefined);
  const gates = run.gates.filter((gate) => gate.stage !== undefined);
  const last = gates.at(-1);
  const red = gates.filter((gate) => !gate.green).length;
  const { setup, build, test } = run.gateCommands ?? {};
  const commands = [setup, build, test].flatMap((command) => (command ? code(command) : []));
  const flaky = [...new Set(run.gates.flatMap((gate) => gate.flaky))];
  return [
    last &&
      item(
        `**${last.green ? 'Green' : 'Red'}** on a clean checkout of ${commit(last.commit)}: ${testCounts(last.tests)}`,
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

function headline({ severity, raisedAs, older, title, place }: Finding): string {
  const kind = [severity, raisedAs && `raised as ${raisedAs}`, older && 'older than this run'].filter(Boolean);
  return `**${kind.join(', ')}**: ${brief(title)}${place ? ` (${code(place)})` : ''}`;
}

function skepticsWords({ ruling }: Finding): Block {
  return ruling && `The Skeptic: ${brief(ruling)}`;
}

function bugs(run: RunView): Block[] {
  const fixed = run.findings
    .filter(({ status }) => status === 'fixed')
    .map((finding) =>
      item(headline(finding), [
        finding.reproduction && `Before the fix, ${ran(finding.reproduction)}`,
        skepticsWords(finding),
        (finding.answer ?? finding.fix) && `Fix: ${brief(finding.answer ?? finding.fix ?? '')}`,
      ]),
    );
  const refuted = run.findings
    .filter(({ status }) => status === 'refuted')
    .map(({ title, ruling, reproduction }) =>
      item(brief(title), [
        ruling && brief(ruling),
        reproduction && reproduction.exitCode !== 0 && `Its command ${ran(reproduction)}`,
      ]),
    );
  return [
    fixed.join('\n') || 'None.',
    refuted.length > 0 && `Raised, and refuted by the Skeptic:\n\n${refuted.join('\n')}`,
  ];
}

const OPEN_FINDINGS: Partial<Record<Finding['status'], string>> = {
  open: 'Not judged by the Skeptic.',
  confirmed: 'Confirmed, and not fixed.',
  answered: 'Code answered it, and no control round has checked that.',
  reported: 'Real, and left as it is.',
  accepted: 'Serious, and let through by a person.',
};

function leftOpen(run: RunView): string[] {
  const findings = run.findings
    .filter(({ status }) => OPEN_FINDINGS[status])
    .map((finding) =>
      item(headline(finding), [
        OPEN_FINDINGS[finding.status],
        brief(finding.detail),
        skepticsWords(finding),
        finding.answer && `Code: ${brief(finding.answer)}`,
      ]),
    );
  const notes = run.notes
    .filter(({ status }) => status !== 'accepted' && status !== 'merged')
    .map(({ title, detail, status }) =>
      item(`**note, ${status === 'dropped' ? 'dropped by a person' : 'unsettled'}**: ${brief(title)}`, [brief(detail)]),
    );
  const messages = (run.messages ?? [])
    .filter(({ answer }) => !answer)
    .map(({ by, text }) => item(`**not answered**: ${inline(by)}: ${brief(text)}`));
  const tooLate = run.signals
    .filter(({ late }) => late)
    .map(({ sender, text = '' }) => item(`**came too late**: ${inline(sender)}: ${brief(text)}`));
  const disputes = run.meeting
    .filter(({ agreed }) => agreed === undefined)
    .map(({ question }) => item(`**disputed in the meeting**: ${brief(question)}`));
  const stages = run.stages
    .filter(({ status }) => status !== 'passed')
    .map((view) => item(`**stage ${view.number} has not passed**: ${brief(view.title)}`));
  const warnings = run.warnings.map((warning) => item(`**warning**: ${brief(warning)}`));
  const question = run.question ? [item(`**question**: ${brief(run.question.title)}`)] : [];
  return [...question, ...stages, ...messages, ...tooLate, ...findings, ...notes, ...disputes, ...warnings];
}

function unread({ runId, unread: files = [] }: RunView): string {
  const largest = files.toSorted((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0)).slice(0, MAX_LISTED_FILES);
  const rest = files.length - largest.length;
  return [
    ...largest.map((file) => item(`${code(file.path)}: ${whyUnread(file)}`)),
    ...(rest > 0 ? [item(`and ${number(rest)} more: see ${code(`septet status ${runId} --json`)}`)] : []),
  ].join('\n');
}

function excuses({ excuses: all, runId }: RunView): string {
  const items = all
    .slice(0, MAX_LISTED_TESTS)
    .map(({ pattern, by, reason, tests }) =>
      item(`${code(pattern)}, by ${inline(by)}: ${brief(reason)}`, firstOf(tests.map(code))),
    );
  const rest = all.length - items.length;
  const more = item(`and ${number(rest)} more: see ${code(`septet status ${runId} --json`)}`);
  return [...items, ...(rest > 0 ? [more] : [])].join('\n');
}

const INDEPENDENCE = {
  lab: 'No seat judged what its own lab produced.',
  model: 'Independence was lowered to `model`: a model may have judged work from its own lab.',
  seat: 'Independence was lowered to `seat`: a model may have judged its own work.',
};

function credits(run: RunView): Block[] {
  const { approval, revision = 1 } = run.plan ?? {};
  const plan = revision > 1 ? `revision ${revision} of the plan` : 'the plan';
  const rows = run.stages
    .filter(({ wrote, judged }) => wrote.length + judged.length > 0)
    .map((view) => [String(view.number), cell(view.wrote.join(', ')), cell(view.judged.join(', '))]);
  return [
    approval && `${inline(approval.by)} approved ${approval.inAdvance ? 'the plan in advance, unread' : plan}.`,
    run.independence && INDEPENDENCE[run.independence],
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
