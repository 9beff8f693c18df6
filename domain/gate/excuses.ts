import type { TestResult } from './gate';
import { testsMatching } from './tests';

/**
 * The patterns in the lines that followed "excuse". All must name a listed test, or none counts: other words may be
 * a refusal, as in "excuse none of these". A comma may part two names or lie within one, so a line is tried whole first.
 */
export function excusesIn(lines: string[], listed: TestResult[]): string[] {
  const parts = (line: string): string[] =>
    line
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean);
  const matching = testsMatching([...lines, ...lines.flatMap(parts)], listed);
  const namesOne = (pattern: string): boolean => matching.get(pattern)!.length > 0;
  const patterns = lines.flatMap((line) => (namesOne(line) ? line : parts(line)));
  return patterns.every(namesOne) ? patterns : [];
}
