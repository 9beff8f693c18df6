import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { SHOP } from './cases';
import { makeProject, type Project } from './harness';

function septetGate({ repo, home }: Project, ...args: string[]) {
  const main = join(__dirname, '../../../dist/client/cli/main.js');
  const env = { ...process.env, SEPTET_HOME: home.dir };
  return spawnSync(process.execPath, [main, 'gate', ...args], { cwd: repo.dir, env, encoding: 'utf8' });
}

test('judges HEAD, says what does not count, and leaves the checkout alone', () => {
  const project = makeProject(SHOP);
  project.repo.write({ 'src/price.js': 'not even JavaScript' });
  const { status, stdout, stderr } = septetGate(project, '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    green: true,
    commit: project.base,
    reasons: [],
    tests: { passed: 5, failed: 0, skipped: 0 },
  });
  expect(stderr).toMatch(/Uncommitted changes do not count[^]*No test is protected/);
  expect([status, project.repo.git('status', '--short')]).toEqual([0, 'M src/price.js']);
  expect(readdirSync(join(project.home.dir, 'gates'))).toEqual([]);
});

test('compares a branch with where it left the base, and takes excuses', () => {
  const project = makeProject(SHOP);
  project.repo.commit({ 'test/later.test.js': "require('node:test').test('came later', () => {});" });
  project.repo.git('checkout', '--quiet', '-b', 'work', project.base);
  project.repo.commit({ 'test/label.test.js': null });
  expect(septetGate(project, '--base', 'main')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/is gone: test\/label.test.js > 공백을 지운다[^]*--excuse[^]*Red: /),
  });
  expect(septetGate(project, '--base', 'main', '--excuse', 'label.*')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/Excused: test\/label.test.js[^]*Green: /),
  });
});

test.each([
  ['an unknown ref', SHOP, ['--base', 'nowhere'], /Unknown ref "nowhere"/],
  ['a folder that is no repository', SHOP, ['--repo', '..'], /not a git repository/],
  ['no test command', { 'README.md': '' }, [], /No test command was found/],
  [
    'a missing toolchain',
    { 'septet.yaml': 'gate: { test: septet-no-such-runner --all }' },
    [],
    /needs septet-no-such-runner/,
  ],
])('exits 2 on %s', (_case, files, args, cause) => {
  const outcome = septetGate(makeProject(files), '--json', ...args);
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringMatching(cause) });
});
