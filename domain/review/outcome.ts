// What a review has found, as the terminal, the report, the page and a forge all tell it.
import { brief, ran, section, type Block } from '../report/parts';
import type { GateView } from '../gate/gate';
import type { RunView } from '../run/run-view';
import { block, code, item, paragraphs } from '../text/markdown';
import { clip, joined, printable } from '../text/text';
import { count } from '../text/wording';
import type { Finding } from './types';

const SEVERITIES = ['critical', 'major', 'minor'];
const MAX_TEXT_LENGTH = 3000;
const MAX_OUTPUT_LENGTH = 800;
/** Where a command ran says nothing to the reader, and would use up the room for its output. */
const CHECKOUT = /(?<![^\s("'])(file:\/\/)?\/\S*\/workspaces\/[^/\s]+\/checkout\//g;

export const EXCUSABLE =
  'Only tests of the base are at issue. If the change is meant to leave them so, name them with `--excuse`.';

/** Only what the Skeptic confirmed, worst first. Bugs that the base has too come after the change's own. */
export function confirmedFindings<One extends Finding>(findings: readonly One[]): One[] {
  return findings
    .filter(({ status }) => status === 'confirmed' || status === 'reported')
    .sort((a, b) => +a.older - +b.older || SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/** Undefined until it has run, and in a repository that has no test command. */
export function gateOfReview({ gates }: Pick<RunView, 'gates'>): GateView | undefined {
  return gates.findLast(({ stage }) => stage !== undefined);
}

/** The gate is red, or the change brings in a serious bug. */
export function reviewFails(run: Pick<RunView, 'gates' | 'findings'>): boolean {
  return gateOfReview(run)?.green === false || run.findings.some(({ status }) => status === 'confirmed');
}

/** There is something for a follow-up to fix. */
export function leavesWork(run: Pick<RunView, 'gates' | 'findings' | 'notes'>): boolean {
  return reviewFails(run) || run.notes.length > 0 || confirmedFindings(run.findings).some(({ older }) => !older);
}

export function reviewSummary(run: Pick<RunView, 'gates' | 'findings' | 'notes'>): string {
  const gate = gateOfReview(run);
  const confirmed = confirmedFindings(run.findings);
  const own = confirmed.filter(({ older }) => !older);
  const kinds = SEVERITIES.flatMap((kind) => {
    const amount = own.filter(({ severity }) => severity === kind).length;
    return amount > 0 ? `${amount} ${kind}` : [];
  });
  const older = confirmed.length - own.length;
  return [
    gate ? `The gate is ${gate.green ? 'green' : 'red'}.` : 'There is no test command, so no gate ran.',
    gate?.green && gate.tests.failed > 0 && `Failing on the base too: ${count(gate.tests.failed, 'test')}.`,
    own.length > 0 ? `${count(own.length, 'confirmed finding')}: ${kinds.join(', ')}.` : 'No confirmed finding.',
    older > 0 && `${count(older, 'bug')} that the base has too.`,
    run.notes.length > 0 && `${count(run.notes.length, 'note')} on the description.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** One finding in full, as Markdown. */
export function findingInFull({ severity, older, title, place, detail, reproduction, ruling, fix }: Finding): string {
  const prose = (text: string): string => paragraphs(clip(text, MAX_TEXT_LENGTH));
  const output = printable(reproduction?.output ?? '')
    .replace(CHECKOUT, '')
    .trim();
  return joined([
    `**${severity}${older ? ', in the base too' : ''}**: ${brief(title)} (${code(place)})`,
    prose(detail),
    reproduction ? ran('On a clean checkout, this command', reproduction) : 'No command shows it.',
    output && `It printed:\n${block(clip(output, MAX_OUTPUT_LENGTH))}`,
    ruling && `The Skeptic: ${brief(ruling)}`,
    fix && `The fix:\n\n${prose(fix)}`,
  ]);
}

export function notesSection(notes: RunView['notes']): Block {
  const items = notes.map(({ title, detail }) => item(brief(title), [brief(detail)]));
  return section('Against the description', [items.join('\n')]);
}

/** Each finding is a block of its own, so that one which must be shortened costs no other its room. */
export function outcomeBlocks(run: RunView): Block[] {
  const { red, excusable } = run.review ?? {};
  return [
    section('The gate is red', [red && block(printable(red)), excusable && EXCUSABLE]),
    ...confirmedFindings(run.findings).map((finding) => section(finding.id, [findingInFull(finding)])),
    notesSection(run.notes),
  ];
}
