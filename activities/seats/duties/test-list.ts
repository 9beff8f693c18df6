import { z } from 'zod';
import type { TestResult } from '../../../domain/gate/gate';
import { familyOf } from '../../../domain/gate/tests';
import { block } from '../../../domain/text/markdown';
import { capped } from '../../../domain/text/text';
import { defineTool, type Tool } from '../../../lib/tools/types';

/** One line for each test, and one for all the cases of a parametrised test. */
export function listTests(tests: TestResult[], most: number): string | undefined {
  const families = new Map<string, string[]>();
  for (const test of tests)
    (families.get(familyOf(test)) ?? families.set(familyOf(test), []).get(familyOf(test))!).push(test.id);
  const lines = [...families].map(([family, ids]) => (ids.length > 1 ? `${family} (${ids.length} cases)` : ids[0]!));
  return lines.length > 0
    ? block(capped(lines, most, (more) => `There are ${more} more: use find_tests.`).join('\n'))
    : undefined;
}

export function findTestsTool(which: string, tests: () => Promise<TestResult[]>): Tool {
  return defineTool({
    name: 'find_tests',
    description: `Lists the ids of ${which}, if they hold every word of \`text\`.`,
    parameters: z.object({ text: z.string() }),
    readOnly: true,
    async run({ text }) {
      const words = text.toLowerCase().split(/\s+/);
      const found = (await tests()).filter(({ id }) => words.every((word) => id.toLowerCase().includes(word)));
      return { text: listTests(found, 100) ?? 'None.' };
    },
  });
}
