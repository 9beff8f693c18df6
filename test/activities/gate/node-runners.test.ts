import { needs } from '../../support/needs';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary, withLockfile, type Project } from './harness';

const SOURCE = { 'src/sum.js': 'exports.sum = (a, b) => a + b;\n' };
const broken = edited(SOURCE, 'src/sum.js', '+', '*');
const manifest = (test: string, devDependencies: object, more = {}): Files => ({
  'package.json': JSON.stringify({ name: 'sum', private: true, scripts: { test }, devDependencies, ...more }),
});

describe('Jest, installed by npm', () => {
  const JEST = { jest: '30.2.0' };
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
      withLockfile(files, 'package-lock.json', 'npm install --package-lock-only --omit-lockfile-registry-resolved'),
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
