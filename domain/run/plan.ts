import { z } from 'zod';
import { GateCommands } from '../gate/gate';

export const Criterion = z.object({
  id: z
    .string()
    .regex(/^[\w.-]{1,32}$/)
    .describe('Such as AC-1. Unique in the plan.'),
  text: z.string().trim().min(1).describe('One observable behaviour.'),
  tests: z
    .array(z.string().min(1))
    .default([])
    .describe('Existing tests that must pass for it just as they are. They cannot be excused.'),
  unchanged: z
    .boolean()
    .optional()
    .describe('It only keeps behaviour as it is, so its tests pass before the change too.'),
});
export type Criterion = z.infer<typeof Criterion>;

export const Stage = z.object({
  title: z.string().trim().min(1).max(200),
  goal: z.string().trim().min(1).describe('What to build, and where.'),
  criteria: z.array(Criterion).min(1, 'every stage needs at least one acceptance criterion'),
});
export type Stage = z.infer<typeof Stage>;

export const Plan = z.object({
  title: z.string().trim().min(1).max(200),
  design: z.string().trim().min(1).describe('Markdown: the approach, its reasons, and what is left out.'),
  found: z
    .string()
    .trim()
    .max(20_000)
    .optional()
    .describe(
      'For Code, so that it need not search again: the files and lines that matter, what to reuse, how to run one test, and any traps.',
    ),
  chose: z
    .array(z.object({ decision: z.string().describe('Such as D1.'), option: z.string().trim().min(1).max(1000) }))
    .optional()
    .describe(
      'For each decision that the meeting left disputed: the id of the option that this plan takes, or else your own in a few words.',
    ),
  stages: z.array(Stage).min(1).max(100),
  gate: GateCommands.optional().describe('Only when the gate is missing or must change. Replaces it whole.'),
  excuse: z
    .array(z.object({ tests: z.string().min(1).describe('A test name, a file or a glob.'), reason: z.string().min(1) }))
    .default([])
    .describe('Existing tests that the task requires to be changed or removed. Adding tests needs no excuse.'),
});
export type Plan = z.infer<typeof Plan>;
