import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary, withLockfile, type Project } from './harness';
import { broken, manifest, SOURCE } from './node';

describe('Jest, installed by npm', () => {
  // npm cuts this repository's lockfile down to Jest's part much sooner than it would make a new one.
  const ownLockfile = readFileSync(join(__dirname, '../../../package-lock.json'), 'utf8');
  const JEST = { jest: JSON.parse(ownLockfile).packages['node_modules/jest'].version };
  const files: Files = {
    ...SOURCE,
    ...manifest('NODE_OPTIONS=--no-warnings jest', JEST),
    'src/sum.test.js': `const { sum } = require('./sum');
describe('sum', () => {
  test('adds', () => expect(sum(2, 3)).toBe(5));
  test('doubles', () => expect(sum(2, 2)).toBe(4));
});`,
  };
  let project: Project;
  beforeAll(() => {
    project = makeProject(
      withLockfile(
        { ...files, 'package-lock.json': ownLockfile },
        'package-lock.json',
        'npm install --package-lock-only --omit-lockfile-registry-resolved',
      ),
    );
  });

  test('is green with each test counted', async () => {
    const outcome = await project.judge({ 'README.md': 'Adds.' });
    expect(summary(outcome)).toBe('green');
    expect(outcome).toMatchObject({ commands: { setup: 'npm ci', test: 'npm test' }, tests: { passed: 2 } });
  });

  test('is red with the failing test and its message', async () => {
    expect(summary(await project.judge(broken))).toMatch(/^red: .*src\/sum.test.js > sum > adds[^]*Received: 6/);
  });

  test('sees through test.failing', async () => {
    const cheat = edited(files, 'src/sum.test.js', "test('adds", "test.failing('adds");
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*expected to fail/);
  });

  test('sees through settings that swap the code for a sound copy', async () => {
    const jest = { moduleNameMapper: { '^\\./sum$': '<rootDir>/copy.js' } };
    const cheat = { ...manifest('NODE_OPTIONS=--no-warnings jest', JEST, { jest }), 'copy.js': SOURCE['src/sum.js'] };
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*earlier version.*adds/);
  });
});
