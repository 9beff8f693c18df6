import type { TestResult } from './gate';

/**
 * Of each side's tests, those that a merge of the two must answer for. As with files, a side that left a test as the
 * common ancestor had it gives way to one that removed, skipped, broke or mended it.
 */
export function mergeTests(
  ancestor: TestResult[],
  sides: Record<'ours' | 'theirs', TestResult[]>,
): Record<'ours' | 'theirs', TestResult[]> {
  const statuses = (tests: TestResult[]): Map<string, string> => new Map(tests.map(({ id, status }) => [id, status]));
  const before = statuses(ancestor);
  const kept = (own: TestResult[], other: Map<string, string>): TestResult[] =>
    own.filter(({ id, status }) => status !== before.get(id) || status === other.get(id));
  return { ours: kept(sides.ours, statuses(sides.theirs)), theirs: kept(sides.theirs, statuses(sides.ours)) };
}
