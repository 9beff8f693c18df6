import { posix } from 'node:path';
import { z } from 'zod';
import type { TestResult } from '../../../domain/gate/gate';
import { testsCited } from '../../../domain/gate/tests';
import type { Evidence } from '../../../domain/review/types';
import { commandResult } from '../brief';
import type { JudgeContext } from '../duty';
import { Text } from './forms';

export const Claim = z.object({
  id: z.string().describe("The criterion's id."),
  tests: z
    .array(z.string())
    .default([])
    .describe(
      'Ids of tests that passed in the gate. The id of a parametrised test or a suite, without any count, cites all its cases.',
    ),
  commands: z
    .array(Text)
    .max(5)
    .default([])
    .describe('Each is run by the program on a clean checkout, and must exit 0.'),
  lines: z.array(z.object({ path: z.string(), from: z.int().positive(), to: z.int().positive() })).default([]),
  heldBefore: z
    .boolean()
    .optional()
    .describe(
      'Only if the criterion was already true before this change. The evidence must then catch a wrong version of the code.',
    ),
  missing: Text.optional().describe('Only when the criterion is not met: what Code must still do.'),
});
export type Claim = z.infer<typeof Claim>;

/** Checks a claim on the commit. What does not hold is a problem, for the Validator to correct. */
export async function checkEvidence(
  context: JudgeContext,
  { claim, passed, name }: { claim: Claim; passed: TestResult[]; name: string },
): Promise<{ evidence: Evidence[]; problems: string[] }> {
  const { commit } = context.assignment;
  const evidence: Evidence[] = [];
  const problems: string[] = [];

  for (const cited of claim.tests) {
    const id = cited.replace(/ \(\d+ cases\)$/, '');
    const [first, ...others] = testsCited(id, passed);
    if (others.length > 0) evidence.push({ kind: 'test', test: id, cases: others.length + 1, commit });
    else if (first) evidence.push({ kind: 'test', test: first.id, commit });
    else problems.push(`no single test "${cited}" passed in this commit's gate. Copy its id, or look with find_tests.`);
  }
  for (const { path: given, from, to } of claim.lines) {
    const path = posix.normalize(given);
    const text = (await context.area.repository.readFile(commit, path))?.toString();
    const count = text ? text.replace(/\n$/, '').split('\n').length : 0;
    if (text === undefined) problems.push(`this commit has no file ${path}.`);
    else if (from > to || to > count) problems.push(`${path} has ${count} lines, so ${from}-${to} is no range in it.`);
    else evidence.push({ kind: 'lines', path, from, to, commit });
  }
  for (const [index, command] of claim.commands.entries()) {
    const result = await context.runOnCleanCheckout({ name: `${name}.${index}`, commit, command });
    if (result.exitCode === 0 || claim.missing) evidence.push({ kind: 'command', ...result, commit });
    else problems.push(`this command does not succeed on a clean checkout:\n${commandResult(result)}`);
  }
  if (!claim.missing && evidence.length + problems.length === 0)
    problems.push('give evidence, or say what is `missing`.');
  return { evidence, problems };
}
