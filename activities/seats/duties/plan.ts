import { z } from 'zod';
import type { Trial } from '../../../domain/gate/baselines';
import { sameCommands } from '../../../domain/gate/origins';
import { testMatcher } from '../../../domain/gate/tests';
import { Plan } from '../../../domain/run/plan';
import type { RunRecord } from '../../../domain/run/record';
import { baseIsEmpty } from '../../run/baseline';
import { outline } from '../../run/plan-text';
import { section } from '../brief';
import { endingTool, refuseIfAny, repeated, submitted, type SeatTool } from '../calls';
import type { Duty, DutyContext, Section } from '../duty';
import { repositoryOutline } from '../surroundings';
import { answerSoFar, answerTool } from './answer';
import { Answers, askTool, messagesLeftOpen, Text, Title } from './forms';
import { decisionText } from './opinion';
import { askingLeave, baseline, gateToMend, leaveAnswer, trialForPlan, tryGateTool } from './plan-gate';
import { findTestsTool, listTests } from './test-list';

const EXAMPLE_TESTS = 5;

export function plan(context: DutyContext): Duty {
  const { assignment, record, area } = context;
  const commit = record.work.head ?? area.base;
  const concerns = section(
    "The Curator's concerns with your plan",
    record.planning.draft?.concerns.map((concern) => `- ${concern}`).join('\n'),
  );
  const meeting = section(
    'What the meeting decided',
    ...record.planning.meeting.map((decision) => decisionText(decision, true)),
  );
  return {
    title: 'Plan the work',
    phase: 'plan',
    prompt: 'architect',
    checkout: { name: assignment.id, commit, access: 'write' },
    brief: async () => [
      await repositoryOutline(context, commit),
      baseline(record.setup),
      await gateToMend(context),
      await existingTests(context),
      meeting,
      record.planning.draft &&
        section('Your plan so far', outline(record.planning.draft.plan), record.planning.draft.plan.found),
      concerns,
      answerSoFar(record),
    ],
    async tell(trigger) {
      if (trigger === 'met')
        return [
          meeting,
          'Now write the plan. Where they disagree, name your choice in `chose`, and say why in the design.',
        ];
      if (trigger === 'doubted') return [answerSoFar(record)];
      if (trigger === 'told') return ['Submit the whole plan again, with what those words ask for, and answer them.'];
      if (trigger === 'concerns')
        return [concerns, 'Submit the whole plan again. Mend each concern, or say in `answers` why not.'];
      return [
        trigger === 'answered' && leaveAnswer(record.setup),
        trigger === 'amended' && 'Submit the whole plan again, with that amendment. It then goes back for approval.',
      ];
    },
    tools: () => [
      submitPlan(context),
      findTestsTool('the existing tests', context.baseTests),
      tryGateTool(context),
      callMeeting(record),
      answerTool(context, 'architect'),
      askTool(
        assignment.id,
        'Asks the person and waits. Only for what no plan can be made without: they read the plan anyway.',
      ),
    ],
  };
}

async function existingTests(context: DutyContext): Promise<Section> {
  return section('How the gate names the existing tests', listTests(await context.baseTests(), EXAMPLE_TESTS));
}

function submitPlan(context: DutyContext): SeatTool {
  return endingTool({
    name: 'submit_plan',
    description: 'Submits the whole plan, for the Curator to check and the person to approve.',
    form: Plan.extend({
      answers: Text.optional().describe("Only after the Curator's concerns: your answer to them."),
      replies: Answers.describe(
        "For each unanswered message of the person's: how the plan meets it, or why it does not.",
      ),
    }),
    async conclude({ answers, replies, ...draft }) {
      refuseIfAny((await messagesLeftOpen(context, replies, 'replies')).problems);
      const { record } = context;
      const { gate = record.setup.commands } = draft;
      refuseIfAny(gate.test ? [] : ['The gate needs a test command: give `gate.test`.']);
      const needsTrial = !sameCommands(gate, record.setup.commands) && !(await baseIsEmpty(context));
      const question = needsTrial && askingLeave(record.setup, gate);
      if (question) return question;
      const trial = needsTrial ? await trialForPlan(context, gate) : undefined;
      refuseIfAny(await problemsWith(draft, context, trial));
      return submitted({ type: 'planned', plan: draft, answers, replies });
    },
  });
}

async function problemsWith({ stages, excuse }: Plan, context: DutyContext, trial?: Trial): Promise<string[]> {
  const criteria = stages.flatMap((stage) => stage.criteria);
  const problems = repeated(criteria.map(({ id }) => id)).map((id) => `More than one criterion has the id ${id}.`);

  const existing = await context.baseTests(trial);
  for (const name of criteria.flatMap(({ tests }) => tests)) {
    const named = existing.filter(testMatcher(name));
    if (named.length === 0) {
      problems.push(
        `No existing test matches "${name}". Use find_tests, and describe new tests in the criterion's text.`,
      );
    }
    const clash = excuse.find(({ tests }) => named.some(testMatcher(tests)));
    if (clash) problems.push(`A criterion names "${name}", so the excuse "${clash.tests}" cannot cover it.`);
  }
  return problems;
}

function callMeeting(record: RunRecord): SeatTool {
  const Decision = z.object({ question: Title, options: z.array(Text).min(2).max(6) });
  return endingTool({
    name: 'call_meeting',
    description: 'Puts open design decisions to all seven seats, once, before you plan. You get their answers.',
    form: z.object({ decisions: z.array(Decision).min(1).max(6) }),
    async conclude({ decisions }) {
      refuseIfAny(
        record.planning.meeting.length > 0 ? ['The meeting has been held. Decide, and submit the plan.'] : [],
      );
      const framed = decisions.map(({ question, options }, index) => ({
        id: `D${index + 1}`,
        question,
        // In the order of their own text, so that the order shows no preference.
        options: options.toSorted().map((text, at) => ({ id: 'ABCDEF'.charAt(at), text })),
      }));
      return { outcome: { kind: 'delegate', agents: [] }, events: [{ type: 'framed', decisions: framed }] };
    },
  });
}
