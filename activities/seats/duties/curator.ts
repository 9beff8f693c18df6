import { z } from 'zod';
import { findingLine, noteText, section } from '../brief';
import { coverage, endingTool, refuseIfAny } from '../calls';
import type { Attempt, Duty } from '../duty';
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

export function curator(attempt: Attempt<'curate'>): Duty {
  const { assignment, record } = attempt;
  const { id, commit, stage } = assignment;
  const { ledger, findings } = record;
  const answered = ledger.having('answered').map((note) => note.id);
  return {
    title: `Read stage ${stage} against the task`,
    phase: 'review',
    prompt: 'curator',
    checkout: { name: id, commit, access: 'read' },
    brief: async () => [
      section(
        "Code's parallel agents",
        record.allAgents.map((agent) => `- ${agent.name}: ${agent.access} agent, stage ${agent.stage}`).join('\n'),
      ),
      section('Findings of the review, which explain some of the changes', findings.all.map(findingLine).join('\n')),
      section('Every note so far', ...ledger.notes.map(noteText), ledger.notes.length === 0 && 'There are none.'),
      answered.length > 0 && `Rule on: ${answered.join(', ')}.`,
    ],
    tools: () => [
      endingTool({
        name: 'submit_notes',
        description: 'Ends your reading. No new notes is a good answer when the work fits the task.',
        form: Form,
        async conclude(form) {
          refuseIfAny(
            coverage(
              'A ruling',
              answered,
              form.rulings.map((ruling) => ruling.id),
            ),
          );
          const rulings = form.rulings.map(({ verdict, ...ruling }) => ({ ...ruling, accepted: verdict === 'accept' }));
          // First, so that a new note cannot merge into one that this same form closes.
          for (const ruling of rulings) ledger.rule(ruling.id, ruling.accepted, ruling.reason);
          const notes = ledger.draft(stage, form.notes);
          return { outcome: { kind: 'submitted' }, events: [{ type: 'curated', notes, rulings }] };
        },
      }),
    ],
  };
}
