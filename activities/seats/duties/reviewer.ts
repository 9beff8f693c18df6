import { z } from 'zod';
import { findingText, section } from '../brief';
import { coverage, endingTool, refuseIfAny, submitted } from '../calls';
import type { Duty, JudgeContext } from '../duty';
import { Text } from './forms';

const Fix = z.object({
  id: z.string(),
  fix: Text.describe('The cause, the change, and the test that will show it fixed.'),
});

export function reviewer(context: JudgeContext): Duty {
  const { assignment, record } = context;
  const { id, commit } = assignment;
  const confirmed = record.findings.having('confirmed');
  return {
    title: `Plan the fixes for ${confirmed.map((finding) => finding.id).join(', ')}`,
    phase: 'review',
    prompt: 'reviewer',
    checkout: { name: id, commit, access: 'write' },
    brief: async () => [section('The confirmed findings', ...confirmed.map(findingText))],
    tools: () => [
      endingTool({
        name: 'submit_fixes',
        description: 'Gives Code a fix for every confirmed finding.',
        form: z.object({ fixes: z.array(Fix) }),
        async conclude({ fixes }) {
          refuseIfAny(coverage('A fix', confirmed, fixes));
          return submitted({ type: 'fixes-planned', fixes });
        },
      }),
    ],
  };
}
