import { z } from 'zod';
import { findingLine, findingText, section } from '../brief';
import { coverage, endingTool, refuseIfAny } from '../calls';
import type { Attempt, Duty } from '../duty';
import { Severity, Text } from './forms';

// The model is asked for a severity. A form without one is still taken, and then agrees with the Breaker's.
const Verdict = z
  .object({
    id: z.string(),
    verdict: z.enum(['confirmed', 'refuted']),
    severity: Severity.optional().describe("Yours replaces the Breaker's, and decides whether it must be fixed."),
    reason: Text,
  })
  .meta({ required: ['id', 'verdict', 'severity', 'reason'] });

export function skeptic(attempt: Attempt<'doubt'>): Duty {
  const { assignment, record } = attempt;
  const { id, commit } = assignment;
  const open = record.findings.having('open');
  const refuted = record.findings.having('refuted');
  return {
    title: `Rule on ${open.map((finding) => finding.id).join(', ')}`,
    phase: 'review',
    prompt: 'skeptic',
    checkout: { name: id, commit, access: 'write' },
    brief: async () => [
      section('Findings that were refuted before', refuted.map(findingLine).join('\n')),
      section('The findings to rule on', ...open.map(findingText)),
    ],
    tools: () => [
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
