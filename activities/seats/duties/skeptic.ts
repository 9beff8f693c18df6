import { z } from 'zod';
import { approvedPlan, findingLine, findingText, greenGate, section } from '../brief';
import { coverage, endingTool, refuseIfAny } from '../calls';
import { pagedDiff } from '../diff-pages';
import type { Attempt, Duty } from '../duty';
import { Text } from './forms';

const Verdict = z.object({ id: z.string(), verdict: z.enum(['confirmed', 'refuted']), reason: Text });

export function skeptic(attempt: Attempt<'doubt'>): Duty {
  const { assignment, record } = attempt;
  const { id, commit, stage } = assignment;
  const open = record.findings.having('open');
  const diff = pagedDiff(attempt, commit);
  const refuted = record.findings.having('refuted');
  return {
    title: `Rule on ${open.map((finding) => finding.id).join(', ')}`,
    phase: 'review',
    prompt: 'skeptic',
    checkout: { name: id, commit, access: 'write' },
    brief: async () => [
      approvedPlan(record, stage),
      greenGate(record),
      await diff.firstPage(),
      section('Findings that were refuted before', refuted.map(findingLine).join('\n')),
      section('The findings to rule on', ...open.map(findingText)),
    ],
    tools: () => [
      diff.tool,
      endingTool({
        name: 'submit_verdicts',
        description: 'Gives one verdict for every finding.',
        form: z.object({ verdicts: z.array(Verdict) }),
        async conclude({ verdicts }) {
          refuseIfAny(
            coverage(
              'A verdict',
              open.map((finding) => finding.id),
              verdicts.map((verdict) => verdict.id),
            ),
          );
          const rulings = verdicts.map(({ verdict, ...ruling }) => ({ ...ruling, confirmed: verdict === 'confirmed' }));
          return { outcome: { kind: 'submitted' }, events: [{ type: 'ruled', rulings }] };
        },
      }),
    ],
  };
}
