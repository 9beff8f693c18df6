// What the seats of a follow-up are told of the runs before it, and of its merge.
import type { EarlierRun } from '../../domain/run/lineage';
import type { RunRecord } from '../../domain/run/record';
import { isDone } from '../../domain/run/run-view';
import { MAX_TASK_LENGTH } from '../../domain/questions/signals';
import { block } from '../../domain/text/markdown';
import { capped, clipFairly } from '../../domain/text/text';
import { outline } from '../run/plan-text';

const MAX_PLANS_LENGTH = 40_000;
const MAX_LISTED = 100;

/** The paragraphs of a section. A first run has none. */
export function earlierRuns({ lineage, work, findings, ledger }: RunRecord): string[] {
  if (!lineage) return [];
  const { earlier, commits } = lineage;
  const tasks = clipFairly(
    earlier.map(({ task, answer }) => (answer ? `${task}\n\nIts answer:\n${block(answer)}` : task)),
    MAX_TASK_LENGTH,
  );
  const plans = clipFairly(
    earlier.map(({ plan }) => (plan?.stages.some(({ criteria }) => criteria.length > 0) ? outline(plan).trim() : '')),
    MAX_PLANS_LENGTH,
  );
  const raised = [...findings.all, ...ledger.notes].filter(({ run }) => run);
  const lines = raised.map(({ id, status, title }) => `${id} (${status}) ${title}`).reverse();
  return [
    'This run goes on from these. What they were asked for still holds, unless the task or the person now says otherwise. ' +
      'Their work is in your checkout, and in the diff from the base commit.',
    commits.reviewed === commits.start
      ? ''
      : `The work since ${work.reviewed?.slice(0, 12)} has not passed review. This run answers for it: it must finish ` +
        'it or take it out, and its judges read it.',
    ...earlier.map((run, at) => `### Run ${run.runId}, ${ending(run)}\n\n${tasks[at]}${planText(plans[at])}`),
    lines.length > 0 ? `Their findings and notes, latest first:\n${block(capped(lines, MAX_LISTED).join('\n'))}` : '',
  ];
}

function ending({ status, plan, passedStages }: EarlierRun): string {
  if (isDone(status)) return status;
  return plan
    ? `${status} with ${passedStages} of ${plan.stages.length} stages passed`
    : `${status} with no plan approved`;
}

function planText(plan: string | undefined): string {
  return plan ? `\n\nIts approved plan:\n${block(plan)}` : '';
}

export function theMerge({ lineage, work: { merge, start, handOffs } }: RunRecord): string[] {
  if (!merge) return [];
  const sides =
    `The program has merged ${lineage?.merge?.name} (${merge.incoming.slice(0, 12)}), called "incoming", into the ` +
    `branch (${start?.slice(0, 12)}), called "yours". The changes of both must still work, and the tests of both are protected.`;
  if (merge.conflicts.length === 0) return [sides, 'No line conflicted.'];
  return [
    sides,
    `These files conflicted:\n${block(capped(merge.conflicts, MAX_LISTED).join('\n'))}`,
    handOffs.length > 0
      ? `Code has resolved them. ${merge.commit.slice(0, 12)} has them as they were before that.`
      : 'Both sides stand between <<<<<<< and >>>>>>> markers, until Code resolves them. Where there are none, the file ' +
        "is binary, a submodule, or one side moved or deleted it: compare the sides with git show COMMIT:PATH. Code's " +
        'first commit becomes the merge commit.',
  ];
}
