import type { TestResult } from '../../../domain/gate/gate';
import { mergeTests } from '../../../domain/gate/merged-tests';

type Status = TestResult['status'] | undefined;
const suite = (status: Status): TestResult[] => (status ? [{ id: 'a', name: 'a', status }] : []);

test.each<[string, Status, Status, Status, Status[]]>([
  ['left alone', 'passed', 'passed', 'passed', ['passed', 'passed']],
  ['added', undefined, 'passed', undefined, ['passed', undefined]],
  ['removed', 'passed', undefined, 'passed', [undefined, undefined]],
  ['skipped', 'passed', 'skipped', 'passed', ['skipped', undefined]],
  ['broken', 'passed', 'failed', 'passed', ['failed', undefined]],
  ['mended', 'failed', 'passed', 'failed', ['passed', undefined]],
  ['mended, though the other side removed it', 'failed', 'passed', undefined, ['passed', undefined]],
])('a test that one side has %s', (_, before, one, other, expected) => {
  const merged = mergeTests(suite(before), { ours: suite(one), theirs: suite(other) });
  const mirrored = mergeTests(suite(before), { ours: suite(other), theirs: suite(one) });
  expect([merged.ours[0]?.status, merged.theirs[0]?.status]).toEqual(expected);
  expect([mirrored.theirs, mirrored.ours]).toEqual([merged.ours, merged.theirs]);
});
