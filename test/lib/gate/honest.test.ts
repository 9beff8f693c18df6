import { observeCommit } from '../../../lib/gate/observe';
import { HONEST, makeShop } from './cases';
import { makeProject, areaOf, summary } from './harness';

const judge = makeShop();

test.each(HONEST)('is green on a commit that %s', async (_change, files) => {
  expect(summary(await judge(files))).toBe('green');
});

describe('tests that write to a fixture', () => {
  const LOGGING = {
    'test/log.txt': '',
    'test/log.test.js': "require('node:test').test('logs', () => require('fs').appendFileSync('test/log.txt', 'ran'));",
  };

  test('are green when they did so on the base commit', async () => {
    expect(summary(await makeProject(LOGGING).judge({ 'README.md': '# Log\n' }))).toBe('green');
  });

  test('are no fault of a later stage than the one that brought them', async () => {
    const project = makeProject({ 'README.md': '# Log\n' });
    const [stage, commit] = [project.repo.commit(LOGGING), project.repo.commit({ 'README.md': '# A log\n' })];
    const logs = { id: 'test/log.test.js > logs', name: 'logs', file: 'test/log.test.js', status: 'passed' as const };
    const protections = [
      { commit: project.base, tests: [] },
      { commit: stage, tests: [logs] },
    ];
    const request = { area: await areaOf(project), commit, commands: { test: 'node --test' }, protections, epoch: 1 };
    expect(await observeCommit(request)).toMatchObject({ tests: [logs], rewritten: [] });
  });
});
