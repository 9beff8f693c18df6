import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const dir = mkdtempSync(join(tmpdir(), 'septet-ci-'));
afterAll(() => rmSync(dir, { recursive: true }));

const suite = (status: string, ...tests: string[]) => ({
  name: 'a.test.ts',
  status,
  assertionResults: tests.map((each) => ({ status: each, fullName: 'a test' })),
});

test.each([
  ['all passed', [suite('passed', 'passed')], 1, '1 passed, 0 failed', 0],
  ['a failed test', [suite('failed', 'passed', 'failed')], 1, '1 passed, 1 failed', 1],
  ['skipped tests', [suite('passed', 'passed', 'pending', 'todo')], 1, '1 passed, 2 failed', 1],
  ['a suite that could not load', [suite('passed', 'passed'), suite('failed')], 1, '1 passed, 1 failed', 1],
  ['no test', [], 0, '0 passed, 0 failed', 1],
])("CI's closing line with %s", (_name, testResults, numPassedTests, line, exitCode) => {
  writeFileSync(join(dir, 'results.json'), JSON.stringify({ testResults, numPassedTests }));
  const args = [join(__dirname, '../.ci/count.mjs'), join(dir, 'results.json')];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect([stdout.trim().split('\n').at(-1), status]).toEqual([line, exitCode]);
});
