import { harmless, issuesToClose } from '../forge/harmless';
import * as parts from '../report/parts';
import { brief, commit, firstOf, section, type Block } from '../report/parts';
import type { RunView } from '../run/run-view';
import { code, item, paragraphs } from '../text/markdown';
import { clip, joined, oneLine } from '../text/text';
import { testCounts } from '../text/wording';

const MAX_DESCRIPTION_LENGTH = 6000;
const MAX_TITLE_LENGTH = 120;
const MAX_CLOSED = 20;
/** For the notices where a list is cut, and for the folds. */
const SPARE = 2000;

/** The parts of a pull request's body that Septet writes. A template puts each under the heading that asks for it. */
export interface Regions {
  change: string;
  closes: string;
  tests: string;
  rest: string;
}

/** A run without what it only inherited from one that an earlier pull request has brought into the base. */
export function sinceMerged(run: RunView, merged: RunView | undefined): RunView {
  if (!merged) return run;
  const keyOf = (entry: object): string => JSON.stringify(entry, ['id', 'title', 'status']);
  const without = <T extends object>(entries: T[], old: T[]): T[] => {
    const keys = new Set(old.map(keyOf));
    return entries.filter((entry) => !keys.has(keyOf(entry)));
  };
  return {
    ...run,
    changes: run.changes?.slice(merged.changes?.length ?? 0),
    findings: without(run.findings, merged.findings),
    notes: without(run.notes, merged.notes),
    excuses: run.excuses.slice(merged.excuses.length),
  };
}

/** Of the first run that changed something. Not its task, which the person wrote for Septet alone. */
export function titleOf(runs: RunView[]): string {
  const first = runs.find(({ changes }) => changes?.length) ?? runs.at(-1);
  const title = first?.plan?.title ?? first?.changes?.[0]?.message.trim().split('\n')[0] ?? '';
  return clip(oneLine(title), MAX_TITLE_LENGTH) || 'A change by Septet';
}

/**
 * `runs` made the pull request, oldest first. Nothing is taken from what people said to them, and `hide` is for what
 * the seats repeat of that.
 */
export function regionsOf(runs: RunView[], { room, hide }: { room: number; hide: (text: string) => string }): Regions {
  const all = JSON.parse(JSON.stringify(runs), (key, value: unknown) =>
    typeof value === 'string' ? hide(value) : value,
  ) as RunView[];
  const last = all.at(-1)!;
  const findings = latestOf(all.flatMap((run) => run.findings));
  const notes = latestOf(all.flatMap((run) => run.notes));
  // What an earlier run left unfinished was planned anew.
  const stages = all.flatMap((run) => run.stages.filter(({ status }) => run === last || status === 'passed'));
  const criteria = stages.flatMap((stage) => stage.criteria);
  const { description, since } = parts.asDelivered(last.changes ?? []);
  const summary = harmless(
    description ? paragraphs(clip(description, Math.min(MAX_DESCRIPTION_LENGTH, room / 4))) : '',
  );
  const closes = [...new Set(runs.flatMap(({ task }) => issuesToClose(task)))].slice(0, MAX_CLOSED);

  const lists = [
    since.map(parts.commitItem),
    tests(all),
    [
      ...criteria.filter(({ missing }) => missing).map(({ text }) => item(`**not shown to hold**: ${brief(text)}`)),
      ...findings.filter(({ status }) => parts.OPEN_FINDINGS[status]).map((finding) => parts.openBug(finding)),
      ...parts.openNotes({ notes }),
    ],
    firstOf(
      parts.excusesByReason(all.flatMap(({ excuses }) => excuses)).map(({ reason, tests }) => item(reason, tests)),
      item,
    ),
    all.flatMap(({ newPackages }) => newPackages).map((name) => item(code(name))),
    criteria.map(parts.criterion),
    findings.filter(({ status }) => status === 'fixed').map((finding) => parts.fixedBug(finding)),
    firstOf(all.flatMap(parts.unreadFiles), item),
  ].map((items) => harmless(`\n${[...new Set(items)].join('\n')}`));
  const left = room - summary.length - closes.join().length - SPARE;
  const [commits, tested, open, excused, packages, proofs, fixed, unread] = parts
    .fitted(lists, Math.max(0, left), (rest) => `Shortened by ${rest}.`)
    .map((list) => list.trim());

  return {
    change: joined([summary, summary && commits && 'Since then:', commits]),
    closes: closes.map((issue) => `Closes ${issue}`).join('\n'),
    tests: tested ?? '',
    rest: joined([
      section('Left open', [open]),
      section('Tests that were changed, removed or failing', [excused]),
      section('New packages', [packages]),
      folded('Acceptance criteria, with their evidence', proofs),
      folded('Bugs that the review found, and their fixes', fixed),
      folded('Files that no reviewer read', unread),
      `Written and reviewed by models, with Septet. ${parts.INDEPENDENCE[last.independence ?? 'lab']}`,
    ]),
  };
}

/** A later run knows the findings and notes of the earlier ones, and what became of them. */
function latestOf<T extends { id: string; title: string }>(entries: T[]): T[] {
  return [...new Map(entries.map((entry) => [`${entry.id} ${entry.title}`, entry])).values()];
}

function tests(runs: RunView[]): string[] {
  const { gates, gateCommands: { build, test } = {} } = runs.at(-1)!;
  const last = gates.at(-1);
  const before = runs[0]?.gates.find(({ stage }) => stage === undefined);
  const commands = [build, test].flatMap((command) => (command ? code(command) : [])).join(' and ');
  const flaky = [...new Set(gates.flatMap((gate) => gate.flaky))];
  return [
    last && item(`Ran ${commands} on a clean checkout of ${commit(last.commit)}: ${testCounts(last.tests)}`),
    before && item(`Before the change: ${testCounts(before.tests)}`),
    flaky.length > 0 && item('Flaky (failed, then passed):', firstOf(flaky.map(code))),
  ].flatMap((line) => line || []);
}

function folded(title: string, text: Block): Block {
  return text && `<details>\n<summary>${title}</summary>\n\n${text}\n\n</details>`;
}
