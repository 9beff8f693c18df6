import { z } from 'zod';
import type { SeatAnswer } from '../../../domain/run/journal';
import { recordOf } from '../../../domain/run/record';
import { personsWords } from '../brief';
import { coverage, endingTool, refuseIfAny, submitted, type SeatTool } from '../calls';
import type { DutyContext } from '../duty';

const ACT = 'Act on these words, and answer each';

export const Text = z.string().trim().min(1).max(20_000);
export const Title = z.string().trim().min(1).max(300);
export const Severity = z.enum(['critical', 'major', 'minor']);
export const Answers = z.array(z.object({ id: z.string(), answer: Text })).default([]);

/**
 * What keeps a form from answering all that the person has said. Words may have come while the seat worked, so the
 * journal is read again, and the seat is shown them here. But only once: later ones wait for its next turn, so that
 * a talkative person cannot keep it from ever submitting.
 */
export async function messagesLeftOpen(
  { events, seen }: DutyContext,
  answers: SeatAnswer[],
  field: string,
): Promise<{ known: string[]; problems: string[] }> {
  const { messages } = recordOf(await events());
  const wasTold = (words: string): boolean => seen().some((text) => text.includes(words));
  const open = messages.unanswered
    .filter(({ id }) => !wasTold(ACT) || wasTold(`### ${id} (`))
    .filter((message) => !answers.some(({ id }) => id === message.id));
  const how = `${ACT} in \`${field}\`, as [{"id": "${open[0]?.id}", "answer": "…"}].`;
  return {
    known: messages.numbered.map(({ id }) => id),
    problems: open.length > 0 ? [`${how}\n\n${personsWords(open)}`] : [],
  };
}

export function askTool(assignment: string, description: string): SeatTool {
  return endingTool({
    name: 'ask',
    description,
    form: z.object({
      question: Text.describe('What is in the way, what you tried, and the choice that you need made.'),
    }),
    conclude: async ({ question }) => ({
      outcome: { kind: 'ask' },
      events: [{ type: 'seat-asked', assignment, text: question }],
    }),
  });
}

/** Ends the Curator's check of a plan or an answer. `ifNone` is what an empty list says. */
export function concernsTool(type: 'plan-checked' | 'answer-checked', ifNone: string): SeatTool {
  return endingTool({
    name: 'submit_concerns',
    description: `Ends your check. An empty list says that ${ifNone}.`,
    form: z.object({ concerns: z.array(Text).max(20) }),
    conclude: async ({ concerns }) => submitted({ type, concerns }),
  });
}

export const KEPT = 'The entries that are not named here are kept. Submit again with only those that you correct.';

/** Gathers one entry for each of `due` over several tries, so that one mistake does not cost the whole form again. */
export function gather<Entry extends { id: string }>(what: string, due: { id: string }[]): (given: Entry[]) => Entry[] {
  let kept: Entry[] = [];
  return (given) => {
    const all = [...kept.filter(({ id }) => !given.some((entry) => entry.id === id)), ...given];
    kept = due.flatMap(({ id }) => all.findLast((entry) => entry.id === id) ?? []);
    const problems = coverage(what, due, all);
    refuseIfAny(problems.length > 0 && kept.length > 0 ? [...problems, KEPT] : problems);
    return kept;
  };
}
