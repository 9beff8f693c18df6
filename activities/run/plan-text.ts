import { structuredPatch } from 'diff';
import { issueOf } from '../../domain/forge/issue';
import { seatName } from '../../domain/models/seats';
import type { Plan } from '../../domain/run/plan';
import type { RunRecord } from '../../domain/run/record';
import type { DecisionView } from '../../domain/run/run-view';
import { block, code, inline, item, quote } from '../../domain/text/markdown';
import { capped, joined } from '../../domain/text/text';
import { gateParts } from './plan-gate-text';

const MAX_LISTED_TESTS = 100;
const KEEPS = ' (keeps behaviour as it is)';

/** The plan as the person reads it. The Architect's words cannot add a section, or hide one of the program's. */
export function planText(record: RunRecord, { task = '', inAdvance = false } = {}): string {
  const { draft, plan: shownBefore } = record.planning;
  if (!draft) return '';
  const { plan } = draft;
  const { notice, gate, log, tried, failing: alreadyFailing, warnings } = gateParts(record, plan.gate, inAdvance);
  const excusing = inAdvance ? 'Approval in advance excuses none of them.' : 'Approving the plan excuses them.';
  const failing = capped(alreadyFailing.map(code), MAX_LISTED_TESTS).map((line) => item(line));
  const excuses = plan.excuse.map(({ tests, reason }) => item(`${code(tests)}: ${inline(reason)}`));
  return joined([
    `# ${inline(plan.title)}`,
    notice,
    shownBefore && section('What changed', [changes(shownBefore, plan)]),
    issueOf(task) && section('The issue, as the seats have it', [quote(task)]),
    section('Design', [quote(plan.design)]),
    ...stageSections(plan),
    section(
      'Your notes',
      record.messages.numbered.flatMap(({ text, answer }) => (answer ? item(inline(text), [inline(answer.text)]) : [])),
    ),
    section('Decisions', record.planning.meeting.map(decisionText)),
    section(
      "The Curator's concerns",
      draft.concerns.map((concern) => item(inline(concern))),
    ),
    draft.answers &&
      section(
        "The Architect's answer to earlier concerns",
        [quote(draft.answers)],
        draft.earlierConcerns.map((c) => item(inline(c))).join('\n'),
      ),
    plan.found && section('What the Architect found, for Code', [quote(plan.found)]),
    section('Gate', [gate.join('\n\n')]),
    section('Other commands that were tried on the base commit', tried),
    section('Tests that may be changed or removed', excuses, excusing),
    section('Tests that already fail', failing, excusing),
    section(
      'Warnings',
      warnings.map((warning) => item(inline(warning))),
    ),
    section('Why the base commit is red', log),
  ]);
}

function section(title: string, lines: string[], intro?: string): string | undefined {
  return lines.length === 0 ? undefined : joined([`## ${title}`, intro, lines.join('\n')]);
}

function stageSections({ stages }: Plan): (string | undefined)[] {
  return stages.map(({ title, goal, criteria }, index) =>
    section(
      `Stage ${index + 1}: ${inline(title)}`,
      criteria.map(({ id, text, tests, unchanged }) =>
        item(
          `**${inline(id)}** ${inline(text)}${unchanged ? KEEPS : ''}`,
          tests.map((test) => `must pass: ${code(test)}`),
        ),
      ),
      quote(goal),
    ),
  );
}

function decisionText({ question, options, votes, agreed, chosen }: DecisionView): string {
  const optionText = (id: string): string => inline(options.find((option) => option.id === id)?.text ?? id);
  const concerns = votes.flatMap(({ seat, concern }) =>
    concern ? `${seatName(seat)}'s concern: ${inline(concern)}` : [],
  );
  if (agreed) return item(`${inline(question)} All chose: ${optionText(agreed)}`, concerns);
  const camps = [...new Set(votes.map(({ option }) => option))].map((option) => {
    const camp = votes.filter((vote) => vote.option === option);
    return `${optionText(option)} (${camp.map(({ seat }) => seatName(seat)).join(', ')}): ${inline(camp[0]?.reason ?? '')}`;
  });
  return item(`**Disputed.** ${inline(question)}`, [
    ...camps,
    ...concerns,
    chosen && `The plan takes: ${inline(chosen)}`,
  ]);
}

/** The plan in plain lines, for seats to read and for revisions to be compared by. */
export function outline({ title, design, stages, gate, excuse }: Plan): string {
  return [
    title,
    '',
    design,
    ...stages.flatMap((stage, index) => [
      '',
      `Stage ${index + 1}: ${stage.title}`,
      stage.goal,
      ...stage.criteria.map(
        ({ id, text, tests, unchanged }) =>
          `- ${id}: ${text}${unchanged ? KEEPS : ''}${tests.map((test) => ` [must pass: ${test}]`).join('')}`,
      ),
    ]),
    ...(gate ? ['', `Gate: ${JSON.stringify(gate)}`] : []),
    ...excuse.map(({ tests, reason }) => `May be changed or removed: ${tests} (${reason})`),
    '',
  ].join('\n');
}

export function changes(before: Plan, after: Plan): string {
  const { hunks } = structuredPatch('', '', outline(before), outline(after), '', '', { context: 0 });
  return hunks.length === 0 ? 'Nothing.' : block(hunks.flatMap(({ lines }) => lines).join('\n'), 'diff');
}
