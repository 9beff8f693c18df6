import { z } from 'zod';
import { ToolError } from '../../../domain/errors';
import { failsAgain, ruleOnFinding } from '../../../domain/review/rules';
import type { Ruling } from '../../../domain/run/journal';
import { entries, commandResult, findingLine, findingText, section } from '../brief';
import { endingTool, submitted } from '../calls';
import type { Duty, JudgeContext } from '../duty';
import { gather, Severity, Text } from './forms';

// The model is asked for a severity. A form without one is still taken, and then agrees with the Breaker's.
const Verdict = z
  .object({
    id: z.string(),
    verdict: z.enum(['confirmed', 'refuted']),
    severity: Severity.optional().describe("Yours replaces the Breaker's, and decides whether it must be fixed."),
    reason: Text,
    command: Text.optional().describe('Only to refute a finding that had been fixed: its command, brought up to date.'),
  })
  .meta({ required: ['id', 'verdict', 'severity', 'reason'] });

const ReviewVerdict = Verdict.omit({ command: true })
  .extend({ older: z.boolean().optional().describe("The base commit has this bug too. Yours replaces the Breaker's.") })
  .meta({ required: ['id', 'verdict', 'severity', 'reason'] });

export function skeptic(context: JudgeContext): Duty {
  const { assignment, record } = context;
  const { id, commit } = assignment;
  const inReview = record.review !== undefined;
  const open = record.findings.having('open');
  const refuted = record.findings.having('refuted');
  const gathered = gather<z.infer<typeof Verdict>>('A verdict', open);
  return {
    title: `Rule on ${open.map((finding) => finding.id).join(', ')}`,
    phase: 'review',
    prompt: 'skeptic',
    checkout: { name: id, commit, access: 'write' },
    brief: async () => [
      section('Findings that were refuted before', refuted.map(findingLine).join('\n')),
      section('Findings that were fixed before', record.findings.having('fixed').map(findingLine).join('\n')),
      entries('The findings to rule on', open.map(findingText)),
    ],
    tools: () => [
      endingTool({
        name: 'submit_verdicts',
        description: 'Gives one verdict for every finding.',
        form: z.object({ verdicts: z.array(inReview ? ReviewVerdict : Verdict) }),
        async conclude({ verdicts }) {
          const rulings: Ruling[] = [];
          for (const verdict of gathered(verdicts)) {
            const facts = { inReview, predatesWords: record.findings.predateWords.has(verdict.id) };
            rulings.push(ruleOnFinding(record.findings.find(verdict.id)!, await rulingOf(context, verdict), facts));
          }
          return submitted({ type: 'ruled', rulings });
        },
      }),
    ],
  };
}

/**
 * A command that failed with the bug, passed with the fix and fails again outranks the Skeptic's word. But later work
 * can outdate a command, so one that tells the same two apart may take its place.
 */
async function rulingOf(context: JudgeContext, given: z.infer<typeof Verdict>): Promise<Ruling> {
  const { verdict, command, ...rest } = given;
  const ruling = { ...rest, confirmed: verdict === 'confirmed' };
  const finding = context.record.findings.find(given.id)!;
  if (!failsAgain(finding) || (ruling.confirmed && given.severity !== 'minor')) return ruling;
  const { brokenAt } = finding;

  const refusal = (more = ''): ToolError =>
    new ToolError(
      `Not accepted: ${given.id} had been fixed, and its command fails again. Confirm it as major or critical. Or, if ` +
        `only the command is outdated, refute it with a \`command\` that exits 0 on this commit and fails on ` +
        `${brokenAt.slice(0, 12)}, which had the bug.${more}`,
    );
  if (ruling.confirmed || !command) throw refusal();
  const name = `${context.assignment.id}.proof`;
  const now = await context.runOnCleanCheckout({ name, commit: context.assignment.commit, command });
  if (now.exitCode !== 0) throw refusal(` Yours fails on this commit:\n${commandResult(now)}`);
  const mended = await context.runOnCleanCheckout({ name, commit: brokenAt, command });
  if (mended.exitCode === 0) throw refusal(' Yours passes on both.');
  return { ...ruling, mended };
}
