import { z } from 'zod';
import { seatName } from '../../../domain/models/seats';
import { recordOf } from '../../../domain/run/record';
import type { DecisionView } from '../../../domain/run/run-view';
import { section } from '../brief';
import { coverage, endingTool, refuseIfAny, submitted } from '../calls';
import type { Duty, DutyContext } from '../duty';
import { repositoryOutline } from '../surroundings';
import { Text } from './forms';

const Vote = z.object({
  decision: z.string().describe('Its id, such as D1.'),
  option: z.string().optional().describe('The id of the option that you choose.'),
  new_option: Text.optional().describe('In place of `option`: a better one of your own.'),
  reason: Text,
  concern: Text.optional().describe('A risk that the plan should meet, whichever option wins.'),
});

export function opinion(context: DutyContext<{ round: number }>): Duty {
  const { assignment, record, area } = context;
  const { seat, round } = assignment;
  /** The meeting as it stood when this round began, however many of the others have answered since. */
  const agenda = async (): Promise<DecisionView[]> => {
    const before = (await context.events()).filter((event) => event.type !== 'voted' || event.round < round);
    return recordOf(before).planning.meeting.filter(({ agreed }) => !agreed);
  };
  const commit = record.work.head ?? area.base;
  return {
    title: round === 0 ? 'Answer the open decisions' : `Debate, round ${round}`,
    phase: 'meeting',
    prompt: 'meeting',
    checkout: { name: assignment.id, commit, access: 'read' },
    brief: async () => [
      await repositoryOutline(context, commit),
      section(
        round === 0 ? 'The decisions' : 'The decisions that are disputed, with where each seat stands',
        ...(await agenda()).map((decision) => decisionText(decision, true)),
      ),
      `You hold the ${seatName(seat)} seat.`,
    ],
    tools: () => [
      endingTool({
        name: 'submit_votes',
        description: 'Gives your answer to every decision.',
        form: z.object({ votes: z.array(Vote) }),
        async conclude({ votes }) {
          const decisions = await agenda();
          const problems = coverage(
            'A vote',
            decisions,
            votes.map(({ decision }) => ({ id: decision })),
          );
          for (const { decision, option, new_option: added } of votes) {
            const ids = decisions.find(({ id }) => id === decision)?.options.map(({ id }) => id);
            if (ids && !added && !ids.includes(option ?? '')) {
              problems.push(`For ${decision}, give \`option\` (one of ${ids.join(', ')}) or \`new_option\`.`);
            }
          }
          refuseIfAny(problems);
          const cast = votes.map(({ new_option: added, option = '', ...vote }) => ({
            ...vote,
            option: added ?? option,
          }));
          return submitted({ type: 'voted', seat, round, votes: cast });
        },
      }),
    ],
  };
}

export function decisionText({ id, question, options, votes, agreed }: DecisionView, withReasons: boolean): string {
  const result = agreed ? `All chose ${agreed}.` : votes.length > 0 && 'Disputed.';
  const positions = votes.map(({ seat, option, reason, concern }) => {
    const why = withReasons && !agreed ? `: ${reason}` : '.';
    return `${seatName(seat)} chose ${option}${why}${concern ? ` Concern: ${concern}` : ''}`;
  });
  return [`### ${id}: ${question}`, ...options.map((option) => `- ${option.id}: ${option.text}`), result, ...positions]
    .filter(Boolean)
    .join('\n');
}
