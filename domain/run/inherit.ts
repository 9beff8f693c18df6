// How a follow-up's journal begins.
import { describeObjection } from '../gate/verdict';
import { dueAfterReview } from '../review/rules';
import type { Message } from '../questions/questions';
import { inline } from '../text/markdown';
import type { RunEvent } from './journal';
import { ownBranch, type Commits, type Lineage } from './lineage';
import type { Plan } from './plan';
import type { RunRecord } from './record';

export interface EndedRun {
  runId: string;
  task: string;
  /** Undefined in a repository with no commits. */
  base: string | undefined;
  record: RunRecord;
}

export interface FollowUp extends Pick<Lineage, 'parent' | 'branch' | 'merge'> {
  /** The commit to start from. After a run that was not delivered, it must hold that run's last commit. */
  from: string | undefined;
  /** The repository lacks that commit, and the earlier run's bundles have it. */
  bundled?: boolean;
  /** What to plan. Without it Code has only the merge and the messages to see to, and `by` has approved just that. */
  task?: string;
  /** It goes on from a review, whose findings are Code's to fix. */
  fixes?: boolean;
  messages?: Pick<Message, 'about' | 'text' | 'by' | 'covers'>[];
  by: string;
}

/** The branch that a run delivered, or would have. */
export function branchOf({ runId, record: { end, lineage } }: Pick<EndedRun, 'runId' | 'record'>): string {
  return (end?.status === 'delivered' ? end.branch : lineage?.branch?.name) ?? ownBranch(runId);
}

export function firstEvents(earlier: EndedRun, followUp: FollowUp): RunEvent[] {
  const continued: RunEvent = { type: 'continued', ...lineageOf(earlier, followUp) };
  if (followUp.task !== undefined) return [continued];
  const plan = fixedPlan(followUp);
  const markdown = `# ${inline(plan.title)}\n\n${plan.design}\n\n${inline(plan.stages[0]!.goal)}`;
  return [continued, { type: 'planned', plan }, { type: 'approved-in-advance', by: followUp.by, markdown }];
}

/** Whether a follow-up's commit can go to the gate as it is. Only one with a fixed plan has a plan this early. */
export function leavesCodeNothing({ lineage, planning, work, messages, findings, ledger }: RunRecord): boolean {
  const toAnswer = [...messages.unanswered, ...findings.having('confirmed'), ...ledger.having('open')];
  const hasWork = toAnswer.length > 0 || Boolean(work.merge?.conflicts.length);
  return lineage !== undefined && planning.plan !== undefined && work.handOffs.length === 0 && !hasWork;
}

/** It has no criteria, so nothing is left for the Validator. */
export function fixedPlan({ merge, fixes, messages = [] }: Pick<FollowUp, 'merge' | 'fixes' | 'messages'>): Plan {
  const parts = [
    merge && `catch up with ${merge.name}`,
    fixes && 'fix what the review found',
    messages.length > 0 && 'answer the messages',
  ].filter(Boolean);
  const title = (parts.join(', and ') || 'check the branch').replace(/^./, (first) => first.toUpperCase());
  const goal = [
    merge && `Merge ${merge.name} into the branch, so that the changes of both still work.`,
    fixes && 'Fix each confirmed finding, answer each note, and get the gate to green.',
    messages.length > 0 && 'Do what each message asks, or say why not.',
    'Change nothing else.',
  ];
  const design = `The design of the ${fixes ? 'reviewed change' : 'earlier runs'} stands.`;
  return { title, design, stages: [{ title, goal: goal.filter(Boolean).join(' '), criteria: [] }], excuse: [] };
}

function lineageOf({ runId, task, base, record }: EndedRun, followUp: FollowUp): Lineage {
  const { parent, branch, merge, from, bundled, messages = [] } = followUp;
  const { lineage, planning, setup, gates, stages, end } = record;
  const { markdown, revision, approval, ...plan } = planning.plan ?? {};
  const status = end?.status ?? 'running';
  const answer = status === 'answered' ? record.taskAnswer.standing?.text : undefined;
  const commits = commitsAfter(record, from);
  const inRepository = bundled ? [base, ...(lineage?.needs ?? [])] : [from, commits.protectedCommit, commits.incoming];
  const count = record.messages.numbered.length;
  const marked = <Item extends { run?: string }>(item: Item): Item => ({ ...item, run: item.run ?? runId });
  return {
    ...{ parent, branch, merge, commits },
    wordless: followUp.task === undefined && messages.length === 0,
    earlier: [
      ...(lineage?.earlier ?? []),
      { runId, task, status, plan: approval && (plan as Plan), passedStages: stages.passed.size, answer },
    ],
    needs: [...new Set([...inRepository, merge?.commit].filter((commit) => commit !== undefined))],
    gate: setup.commands.test && base ? { commands: setup.commands, base } : lineage?.gate,
    sides: record.sides,
    outsider: record.review?.outsider ?? lineage?.outsider,
    changes: [...record.work.changes],
    said: [...record.messages.all.map(marked), ...messages.map((said, at) => ({ ...said, id: `M${count + at + 1}` }))],
    findings: record.findings.all.map(marked).map((finding) => (record.review ? dueAfterReview(finding) : finding)),
    notes: record.ledger.notes.map(marked),
    excuses: [...(lineage?.excuses ?? []), ...gates.excuses],
    shownExcuses: [...gates.shownExcuses, ...failingByPlan(record)],
  };
}

/** Work that has not passed is no more trusted for being where a follow-up starts. */
function commitsAfter({ work, stages, gates, end, review }: RunRecord, start: string | undefined): Commits {
  if (review) {
    const reviewed = end?.status === 'reviewed' ? review.commit : work.base;
    return { start, reviewed, protectedCommit: gates.all.at(-1)?.green ? review.commit : work.base };
  }
  const left = end?.commit ?? work.head;
  const passed = [...stages.passed.values()].at(-1);
  const untouched = left === work.reviewed && left === work.protectedCommit && !work.incoming;
  if (left === passed || untouched) return { start, reviewed: start, protectedCommit: start };
  // A commit that passed a review was green against all that was protected before it.
  const checkpoint = gates.checkpoints.findLast(({ excused }) => !excused)?.commit ?? passed;
  return {
    start,
    reviewed: passed ?? (work.merge ? work.base : work.reviewed),
    protectedCommit: checkpoint ?? work.protectedCommit,
    incoming: checkpoint ? undefined : work.incoming,
  };
}

/** The tests that the person excused, with the plan, for failing already. */
function failingByPlan({ setup, gates }: RunRecord): Lineage['shownExcuses'] {
  const excused = new Set(gates.planExcuses);
  return (setup.baselines.current?.failing ?? [])
    .filter((id) => excused.has(id))
    .map((id) => {
      const why = describeObjection({ test: { id, name: id, status: 'failed' }, why: 'already-failing' });
      return [id, { commit: '', why }];
    });
}
