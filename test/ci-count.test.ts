import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const dir = mkdtempSync(join(tmpdir(), 'septet-ci-'));
afterAll(() => rmSync(dir, { recursive: true }));

const suite = (status: string, ...tests: string[]) => ({
  name: 'a.test.ts',
  status,
  assertionResults: tests.map((each) => ({
    status: each,
    fullName: 'a test',
    failureMessages: each === 'failed' ? ['Expected 1'] : [],
  })),
});

function count(report: object) {
  writeFileSync(join(dir, 'results.json'), JSON.stringify(report));
  const args = [join(__dirname, '../.ci/count.mjs'), join(dir, 'results.json')];
  return spawnSync(process.execPath, args, { encoding: 'utf8' });
}

test.each([
  ['all passed', [suite('passed', 'passed')], 1, '1 passed, 0 failed', 0],
  ['a failed test', [suite('failed', 'passed', 'failed')], 1, '1 passed, 1 failed', 1],
  ['skipped tests', [suite('passed', 'passed', 'pending', 'todo')], 1, '1 passed, 2 failed', 1],
  ['a suite that could not load', [suite('passed', 'passed'), suite('failed')], 1, '1 passed, 1 failed', 1],
  ['no test', [], 0, '0 passed, 0 failed', 1],
])("CI's closing line with %s", (_name, testResults, numPassedTests, line, exitCode) => {
  const { status, stdout } = count({ testResults, numPassedTests });
  expect([stdout.trim().split('\n').at(-1), status]).toEqual([line, exitCode]);
});

test('CI names the slowest suites, the slowest first', () => {
  const took = (seconds: number) => ({ name: `${seconds}.test.ts`, startTime: 5000, endTime: 5000 + seconds * 1000 });
  const testResults = [9, 120, 30].map((seconds) => ({ ...suite('passed', 'passed'), ...took(seconds) }));
  expect(count({ testResults, numPassedTests: 3 }).stdout).toContain(
    '  120 s  120.test.ts\n   30 s  30.test.ts\n    9 s  9.test.ts\n',
  );
});

test('CI says why a test failed', () => {
  const testResults = [suite('failed', 'failed')];
  expect(count({ testResults, numPassedTests: 0 }).stdout).toContain('failed: a test\nExpected 1\n');
});
