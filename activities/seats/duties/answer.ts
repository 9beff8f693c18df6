// A task that needs no change: the tool by which the Architect or Code says so, and the Curator's check of that.
import { z } from 'zod';
import type { RunRecord } from '../../../domain/run/record';
import { owesBranch } from '../../../domain/run/task-answer';
import { block } from '../../../domain/text/markdown';
import { section } from '../brief';
import { endingTool, refuseIfAny, submitted, type SeatTool } from '../calls';
import type { Duty, DutyContext, Section } from '../duty';
import { repositoryOutline } from '../surroundings';
import { Answers, concernsTool, messagesLeftOpen, Text } from './forms';

export function answerTool(context: DutyContext, seat: 'architect' | 'code'): SeatTool {
  return endingTool({
    name: 'answer_without_change',
    description:
      'Ends the run with no branch, and keeps no edit. Only if the task is a question, or you have seen that it ' +
      'already works or is no bug.',
    form: z.object({
      answer: Text.describe('Markdown, for the person. Name the files, lines and commands that show it.'),
      replies: Answers.describe("For each unanswered message of the person's."),
    }),
    async conclude({ answer, replies }) {
      const owed = owesBranch(context.record);
      refuseIfAny(owed ? [`${owed}, so it cannot end with an answer alone. If you are blocked, use \`ask\`.`] : []);
      refuseIfAny((await messagesLeftOpen(context, replies, 'replies')).problems);
      return submitted({ type: 'task-answered', seat, text: answer, replies });
    },
  });
}

/** For its author, when it has not passed. */
export function answerSoFar({ taskAnswer: { standing } }: RunRecord): Section {
  if (!standing) return undefined;
  return section(
    'Your answer has not passed',
    block(standing.text),
    Boolean(standing.concerns?.length) && `The Curator's concerns:\n${listed(standing.concerns)}`,
    'Meet any concerns and words of the person in a whole new answer. If the task needs a change after all, take it up.',
  );
}

export function answerCheck(context: DutyContext): Duty {
  const { assignment, record, area } = context;
  const commit = record.work.head ?? area.base;
  const { standing } = record.taskAnswer;
  return {
    title: 'Check the answer',
    phase: record.stages.current ? 'review' : 'plan',
    prompt: 'curator-answer',
    checkout: { name: assignment.id, commit, access: 'write' },
    brief: async () => [
      await repositoryOutline(context, commit),
      section('The answer', block(standing?.text ?? '')),
      section('Concerns with its previous version', listed(standing?.earlierConcerns)),
    ],
    tools: () => [concernsTool('answer-checked', 'the answer is true, and all that the task needs')],
  };
}

function listed(concerns: readonly string[] = []): string {
  return concerns.map((concern) => `- ${concern}`).join('\n');
}
