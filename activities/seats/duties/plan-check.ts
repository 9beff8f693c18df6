import { changes, outline } from '../../run/plan-text';
import { section } from '../brief';
import type { Duty, DutyContext } from '../duty';
import { repositoryOutline } from '../surroundings';
import { concernsTool } from './forms';
import { decisionText } from './opinion';
import { baseline } from './plan-gate';

export function planCheck(context: DutyContext): Duty {
  const { assignment, record, area } = context;
  const commit = record.work.head ?? area.base;
  const { draft } = record.planning;
  return {
    title: 'Read the plan against the task',
    phase: 'plan',
    prompt: 'curator-plan',
    checkout: { name: assignment.id, commit, access: 'read' },
    brief: async () => [
      await repositoryOutline(context, commit),
      baseline(record.setup),
      section("The team's meeting", ...record.planning.meeting.map((decision) => decisionText(decision, false))),
      draft && section('The plan', outline(draft.plan)),
      draft &&
        record.planning.plan &&
        section('What changed since the person read it', changes(record.planning.plan, draft.plan)),
      section('Concerns with its previous version', draft?.earlierConcerns.map((concern) => `- ${concern}`).join('\n')),
      section("The Architect's answer", draft?.answers),
    ],
    tools: () => [concernsTool('plan-checked', 'the plan fits the task')],
  };
}
