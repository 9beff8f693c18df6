import { z } from 'zod';
import type { Report } from './report';

const Tests = z.array(
  z.object({
    file: z
      .string()
      .nullish()
      .transform((file) => file ?? undefined),
    titles: z.array(z.coerce.string()),
    status: z.enum(['passed', 'failed', 'skipped']),
    message: z.string().optional(),
    container: z.boolean().optional(),
  }),
);

/** Reads what the reporters in `hooks/` write for the runners of Node and Python. */
export function readEvents(text: string): Report {
  const lines = text.trimEnd().split('\n');
  if (lines.pop() !== '"end"') return { tests: [], complete: false };
  return { tests: Tests.parse(lines.map((line): unknown => JSON.parse(line))), complete: true };
}
