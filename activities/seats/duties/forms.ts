import { z } from 'zod';
import { endingTool, type SeatTool } from '../calls';

export const Text = z.string().trim().min(1).max(20_000);
export const Title = z.string().trim().min(1).max(300);
export const Severity = z.enum(['critical', 'major', 'minor']);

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
