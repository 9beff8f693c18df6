// What the report and a pull request's body have in common.
import { STRENGTHS, strengthText, wrongVersionLead } from '../review/strength';
import type { Evidence, Finding } from '../review/types';
import type { Change, CriterionView, Excuse, RunView } from '../run/run-view';
import { block, closeFence, code, inline, item } from '../text/markdown';
import { clip, fairLength, joined, oneLine, printable } from '../text/text';
import { count, number, shortCommit, whyUnread } from '../text/wording';

const SHORT_TEXT = 600;
const LONGEST_SPAN = 120;
const MAX_LISTED = 50;

export type Block = string | false | undefined;

export function section(title: string, blocks: Block[]): Block {
  return blocks.some(Boolean) && joined([`## ${title}`, ...blocks]);
}

export function brief(text: string): string {
  return inline(clip(oneLine(text), SHORT_TEXT));
}

export function commit(hash: string): string {
  return code(shortCommit(hash));
}

export function firstOf(lines: string[], more = (rest: string): string => rest): string[] {
  const rest = lines.length - MAX_LISTED;
  return rest > 0 ? [...lines.slice(0, MAX_LISTED), more(`and ${number(rest)} more`)] : lines;
}

/** Only the longest texts are cut, so each of them still begins. A list is cut between its items, which stay whole. */
export function fitted(texts: string[], room: number, notice: (left: string) => string): string[] {
  const longest = fairLength(texts, room);
  return texts.map((text) => {
    if (text.length <= longest) return text;
    const beforeItem = text.lastIndexOf('\n- ', longest);
    const end = beforeItem > 0 ? beforeItem : Math.max(0, text.lastIndexOf('\n', longest));
    return joined([
      closeFence(text.slice(0, end).trimEnd()),
      notice(count(text.slice(end + 1).split('\n').length, 'line')),
    ]);
  });
}

/** Code's latest description of the whole change, and the commits that it does not cover. Without one, that is all of them. */
export function asDelivered(changes: Change[]): { description?: string; since: string[] } {
  const at = changes.findLastIndex(({ description }) => description);
  const since = [...new Set(changes.slice(at + 1).map(({ message }) => message))];
  if (at >= 0) return { description: changes[at]?.description, since };
  return since.length === 1 ? { description: since[0], since: [] } : { since };
}

export function commitItem(message: string): string {
  const [subject = '', ...body] = message.trim().split('\n');
  const why = oneLine(body.join(' '));
  return item(brief(why ? `${subject.replace(/\.$/, '')}. ${why}` : subject));
}

/** A command is given whole and as it was, so that it can be run again. */
export function ran(lead: string, { command, exitCode }: { command: string; exitCode: number | null }): string {
  const text = printable(command).trim();
  const result = exitCode === null ? 'did not finish' : `exited with ${exitCode}`;
  const fitsSpan = text === oneLine(text) && text.length <= LONGEST_SPAN;
  return fitsSpan ? `${lead} ${code(text)} ${result}` : `${lead} ${result}:\n${block(text, 'sh')}`;
}

export function criterion(view: CriterionView): string {
  const { id, text, evidence, missing, wrong } = view;
  return item(`[${evidence.length > 0 && !missing ? 'x' : ' '}] **${inline(id)}** ${brief(text)}`, [
    view.strength && `Strength: **${strengthText(view)}**`,
    ...evidence.map(proof),
    wrong && !missing && `${wrongVersionLead(wrong)}: ${brief(wrong.what)}`,
    missing && `Missing: ${brief(missing)}`,
  ]);
}

function proof(evidence: Evidence): string {
  const seen = evidence.strength ? `: ${STRENGTHS[evidence.strength]}` : '';
  switch (evidence.kind) {
    case 'test':
      return `Test ${code(evidence.test)}${evidence.cases ? ` (${evidence.cases} cases)` : ''}${seen || ' passed'}`;
    case 'command':
      return ran(evidence.strength ? `Command (${STRENGTHS[evidence.strength]})` : 'Command', evidence);
    case 'lines':
      return `Lines ${code(`${evidence.path}:${evidence.from}-${evidence.to}`)} at ${commit(evidence.commit)}`;
  }
}

function headline({ severity, raisedAs, older, title, place }: Finding): string {
  const kind = [severity, raisedAs && `raised as ${raisedAs}`, older && 'older than this run'].filter(Boolean);
  return `**${kind.join(', ')}**: ${brief(title)}${place ? ` (${code(place)})` : ''}`;
}

export const OPEN_FINDINGS: Partial<Record<Finding['status'], string>> = {
  open: 'Not judged by the Skeptic.',
  confirmed: 'Confirmed, and not fixed.',
  answered: 'Code answered it, and no control round has checked that.',
  reported: 'Real, and left as it is.',
  accepted: 'Serious, and let through by a person.',
};

export function fixedBug(finding: Finding, ruling?: Block): string {
  const fix = finding.answer ?? finding.earlier?.findLast(({ by }) => by === 'code')?.text ?? finding.fix;
  return item(headline(finding), [
    finding.reproduction && ran('Before the fix, its command', finding.reproduction),
    ruling,
    fix && `Fix: ${brief(fix)}`,
  ]);
}

export function openBug(finding: Finding, more: Block[] = []): string {
  return item(headline(finding), [
    OPEN_FINDINGS[finding.status],
    brief(finding.detail),
    finding.reproduction && ran('Its command', finding.reproduction),
    ...more,
  ]);
}

export function openNotes({ notes }: Pick<RunView, 'notes'>): string[] {
  return notes
    .filter(({ status }) => status !== 'accepted' && status !== 'merged')
    .map(({ title, detail, status }) =>
      item(`**note, ${status === 'dropped' ? 'dropped by a person' : 'unsettled'}**: ${brief(title)}`, [brief(detail)]),
    );
}

/** Each reason once, with each test that it excused once. A pattern stands for itself if it has covered none. */
export function excusesByReason(excuses: Excuse[]): { reason: string; by: string; tests: string[] }[] {
  const groups = new Map<string, { by: Set<string>; tests: Set<string> }>();
  for (const { by, pattern, tests, ...why } of excuses) {
    const reason = why.change ?? why.reason;
    const group = groups.get(reason) ?? { by: new Set(), tests: new Set() };
    groups.set(reason, group);
    group.by.add(by);
    for (const test of tests.length > 0 ? tests : [pattern]) group.tests.add(test);
  }
  return [...groups].map(([reason, { by, tests }]) => ({
    reason: brief(reason),
    by: inline([...by].join(', ')),
    tests: firstOf([...tests].map(code)),
  }));
}

export function unreadFiles({ unread = [] }: Pick<RunView, 'unread'>): string[] {
  const largest = unread.toSorted((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
  return largest.map((file) => item(`${code(file.path)}: ${whyUnread(file)}`));
}

export const INDEPENDENCE = {
  lab: 'No seat judged what its own lab produced.',
  model: 'Independence was lowered to `model`: a model may have judged work from its own lab.',
  seat: 'Independence was lowered to `seat`: a model may have judged its own work.',
};
