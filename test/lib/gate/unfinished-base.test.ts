// A base commit whose commands do not run to their end.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needs } from '../../support/needs';
import { testFile } from '../../support/team';
import { makeProject, summary } from './harness';

const TESTS = { 'a.test.js': testFile('stays', '1, 1'), 'b.test.js': testFile('goes', '1, 1') };
const gate = (commands: object) => ({ 'septet.yaml': JSON.stringify({ gate: { test: 'node --test', ...commands } }) });

test('a base whose setup failed in an outage is tried again', async () => {
  const project = makeProject(TESTS);
  const [configFile, over] = [join(project.repo.dir, '../config.yaml'), join(project.repo.dir, '../over')];
  const setup = `test -e '${over}' || { touch '${over}'; exit 1; }`;
  writeFileSync(configFile, JSON.stringify({ sandbox: { mode: 'off' }, gate: { setup, test: 'node --test' } }));
  expect(summary(await project.judge({ 'b.test.js': null }, { configFile }))).toMatch(/^asks: .*is gone: b.test.js/);
});

test('slow: a base that is really broken does not block the commit that mends it', async () => {
  const outcome = await makeProject({ ...TESTS, ...gate({ setup: 'test -e mended' }) }).judge({ mended: '' });
  expect(outcome).toMatchObject({ green: true, warnings: [expect.stringContaining('No test is protected')] });
});

test('slow: a base that times out midway protects what passed, and says so', async () => {
  const commands = gate({ test: 'node --test a.test.js && sh wait.sh && node --test b.test.js', timeout: '5s' });
  const project = makeProject({ ...TESTS, ...commands, 'wait.sh': 'test -e mended || sleep 60' });
  const outcome = await project.judge({ mended: '', 'a.test.js': testFile('is another', '1, 1') });
  expect(summary(outcome)).toMatch(/^asks: .*is gone: a.test.js > stays/);
  expect(outcome.warnings.join()).toMatch(/did not run to their end.*timed out/);
});

needs('go').test("slow: so does one whose panic ends a Go package's tests", async () => {
  const tests = (body: string) => ({
    'a_test.go': `package a\nimport "testing"\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { ${body} }\n`,
  });
  const project = makeProject({ 'go.mod': 'module a\n\ngo 1.21\n', ...tests('panic(1)') });
  expect((await project.judge(tests(''))).warnings.join()).toContain('did not run to their end');
});
