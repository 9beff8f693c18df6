import { seatName } from '../../domain/models/seats';
import { brief, commit, firstOf, section, unreadFiles, type Block } from '../../domain/report/parts';
import { outcomeBlocks, reviewSummary } from '../../domain/review/outcome';
import type { ReviewView } from '../../domain/review/subject';
import type { RunView } from '../../domain/run/run-view';
import { code, inline, item } from '../../domain/text/markdown';
import { count, testCounts } from '../wording';

/** A review's report, up to its cost. What the Skeptic has not confirmed is only counted. */
export function reviewBlocks(run: RunView, review: ReviewView): Block[] {
  const whole = code(`septet status ${run.runId} --json`);
  const what = `${code(review.name)} at ${commit(run.commit ?? '')}, against ${commit(run.base ?? '')}`;
  const unconfirmed = run.findings.filter(({ status }) => status === 'refuted' || status === 'open').length;
  const { setup, build, test } = run.gateCommands ?? {};
  const commands = [setup, build, test].flatMap((command) => (command ? code(command) : []));
  const judges = run.assignments.map(
    ({ seat, models }) => `${seatName(seat)}: ${models.map(({ lab }) => lab).join(', ')}`,
  );
  const facts = [
    ...run.gates.map((gate) => `${gate.stage ? 'The change' : 'The base'}: ${testCounts(gate.tests)}`),
    commands.length > 0 && `The gate, as the base has it: ${commands.join(', ')}`,
    ...run.excuses.map(
      ({ pattern, by, tests }) => `${inline(by)} excused ${code(pattern)}: ${count(tests.length, 'test')}`,
    ),
    judges.length > 0 && `Judged by: ${inline(judges.join('; '))}`,
    review.authorLabs.length > 0 && `Kept from judging: ${inline(review.authorLabs.join(', '))}`,
    unconfirmed > 0 && `Raised and not confirmed, which only ${whole} shows: ${count(unconfirmed, 'finding')}`,
    review.posted &&
      (review.posted.url
        ? `Posted at ${code(review.posted.url)}`
        : 'Not posted, since an earlier review had said it all'),
    ...(run.messages ?? []).map(
      ({ by, text }) => `${inline(by)} said, which only a follow-up can answer: ${brief(text)}`,
    ),
    ...run.warnings.map((warning) => `**warning**: ${brief(warning)}`),
  ];
  return [
    `# ${brief(run.title)}`,
    run.status === 'reviewed'
      ? `Septet run ${code(run.runId)} reviewed ${what}. ${reviewSummary(run)}`
      : `**Not finished.** Septet run ${code(run.runId)}, the review of ${what}, is ${run.status}. ${brief(run.failure ?? '')}`,
    ...outcomeBlocks(run),
    section('How it was reviewed', [facts.flatMap((fact) => (fact ? item(fact) : [])).join('\n')]),
    section('Files that no judge read', [firstOf(unreadFiles(run)).join('\n')]),
  ];
}
