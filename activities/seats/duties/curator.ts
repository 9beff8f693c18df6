import { z } from 'zod';
import { ruleOnNote } from '../../../domain/review/rules';
import { entries, findingLine, noteText, section } from '../brief';
import { coverage, endingTool, refuseIfAny, submitted } from '../calls';
import type { Duty, JudgeContext } from '../duty';
import { Text, Title } from './forms';

const Form = z.object({
  notes: z
    .array(z.object({ title: Title, detail: Text }))
    .max(20)
    .describe('New notes only.'),
  rulings: z
    .array(z.object({ id: z.string(), verdict: z.enum(['accept', 'object']), reason: Text }))
    .default([])
    .describe('One for each note that is marked "answered".'),
});

export function curator(context: JudgeContext): Duty {
  const { assignment, record } = context;
  const { id, commit, stage } = assignment;
  const { ledger, findings } = record;
  const answered = ledger.having('answered');
  return {
    title: record.review ? 'Read the change against its description' : `Read stage ${stage} against the task`,
    phase: 'review',
    prompt: 'curator',
    checkout: { name: id, commit, access: 'read' },
    brief: async () => [
      section(
        "Code's parallel agents",
        record.work.allAgents.map((agent) => `- ${agent.name}: ${agent.access} agent, stage ${agent.stage}`).join('\n'),
      ),
      section('Findings of the review, which explain some of the changes', findings.all.map(findingLine).join('\n')),
      entries('Every note so far', ledger.notes.map(noteText)) || 'There are no notes so far.',
      answered.length > 0 && `Rule on: ${answered.map((note) => note.id).join(', ')}.`,
    ],
    tools: () => [
      endingTool({
        name: 'submit_notes',
        description: 'Ends your reading. No new notes is a good answer when the work fits the task.',
        form: Form,
        async conclude(form) {
          refuseIfAny(coverage('A ruling', answered, form.rulings));
          const rulings = form.rulings.map(({ id, verdict, reason }) =>
            ruleOnNote(ledger.find(id)!, { id, accepted: verdict === 'accept', reason }),
          );
          const notes = ledger.draft(stage, form.notes, rulings);
          return submitted({ type: 'curated', notes, rulings });
        },
      }),
    ],
  };
}
