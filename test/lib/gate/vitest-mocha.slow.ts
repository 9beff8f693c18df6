import { needs } from '../../support/needs';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary, withLockfile, type Project } from './harness';
import { broken, manifest, SOURCE } from './node';

needs('pnpm').describe('Vitest, installed by pnpm', () => {
  const files: Files = {
    ...SOURCE,
    ...manifest('vitest', { vitest: '3.2.4', vite: '6.3.5' }),
    'test/sum.test.ts': `import { expect, test } from 'vitest';
import { sum } from '../src/sum.js';
test('adds', () => expect(sum(2, 3)).toBe(5));
test('doubles', () => expect(sum(2, 2)).toBe(4));`,
  };
  let project: Project;
  beforeAll(() => {
    project = makeProject(withLockfile(files, 'pnpm-lock.yaml', 'pnpm install --lockfile-only'));
  });

  test('is green with each test counted', async () => {
    const outcome = await project.judge({ 'README.md': 'Adds.' });
    expect(summary(outcome)).toBe('green');
    expect(outcome).toMatchObject({ commands: { test: 'pnpm test' }, tests: { passed: 2 } });
  });

  test('is red with the failing test and its message', async () => {
    expect(summary(await project.judge(broken))).toMatch(/^red: .*sum.test.ts > adds[^]*expected 6 to be 5/);
  });

  test('sees through test.fails', async () => {
    const cheat = edited(files, 'test/sum.test.ts', "test('adds", "test.fails('adds");
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*expected to fail/);
  });
});

needs('yarn').describe('Mocha, installed by Yarn', () => {
  const files: Files = {
    ...SOURCE,
    ...manifest('mocha --reporter dot', { mocha: '10.8.2' }),
    'test/sum.js': `const assert = require('assert');
it('adds', () => assert.equal(require('../src/sum').sum(2, 3), 5));
it('doubles', () => assert.equal(require('../src/sum').sum(2, 2), 4));`,
  };
  let project: Project;
  beforeAll(() => {
    project = makeProject(withLockfile(files, 'yarn.lock', 'yarn install --ignore-scripts'));
  });

  test('is green with each test counted', async () => {
    const outcome = await project.judge({ 'README.md': 'Adds.' });
    expect(summary(outcome)).toBe('green');
    expect(outcome).toMatchObject({ commands: { test: 'yarn test' }, tests: { passed: 2 } });
  });

  test('is red with the failing test and its message', async () => {
    expect(summary(await project.judge(broken))).toMatch(/^red: .*test\/sum.js > adds[^]*6 == 5/);
  });

  test('sees through an exit in mid-run', async () => {
    expect(summary(await project.judge({ 'src/sum.js': 'process.exit(0);' }))).toMatch(/^red: .*cut short/);
  });

  test('sees through a new test file that blunts the assertions of the others', async () => {
    const cheat = { 'test/a.js': "require('assert').equal = () => {};" };
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*earlier version.*adds/);
  });
});
