import { z } from 'zod';
import { confirmedFindings } from '../../../domain/review/outcome';
import { entries, findingLine, findingText, section } from '../brief';
import { endingTool, submitted } from '../calls';
import type { Duty, JudgeContext } from '../duty';
import { gather, Text } from './forms';

const Fix = z.object({
  id: z.string(),
  fix: Text.describe('The cause, the change, and the test that will show it fixed.'),
});

export function reviewer(context: JudgeContext): Duty {
  const { assignment, record } = context;
  const { id, commit } = assignment;
  const confirmed = record.review ? confirmedFindings(record.findings.all) : record.findings.having('confirmed');
  const gathered = gather<z.infer<typeof Fix>>('A fix', confirmed);
  return {
    title: `Plan the fixes for ${confirmed.map((finding) => finding.id).join(', ')}`,
    phase: 'review',
    prompt: 'reviewer',
    checkout: { name: id, commit, access: 'write' },
    brief: async () => [
      section(
        'Findings that were fixed before, and must stay so',
        record.findings.having('fixed').map(findingLine).join('\n'),
      ),
      entries('The confirmed findings', confirmed.map(findingText)),
    ],
    tools: () => [
      endingTool({
        name: 'submit_fixes',
        description: 'Gives a fix for every confirmed finding.',
        form: z.object({ fixes: z.array(Fix) }),
        conclude: async ({ fixes }) => submitted({ type: 'fixes-planned', fixes: gathered(fixes) }),
      }),
    ],
  };
}
