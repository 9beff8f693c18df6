import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { createHome } from '../support/stack';

const home = createHome();
afterAll(() => home.stop());

test('the demo delivers, from a new home, a branch that passes its own tests', async () => {
  const dir = join(dirname(home.home.dir), 'the example');
  const { code, stdout, stderr } = await home.septet(['demo', '--yes', '--json', '--dir', dir]);
  expect(stderr).toContain('Only the models are scripted');
  expect(stderr).toContain('septet init');
  expect(stderr).not.toMatch(/septet (continue|pr) /);
  expect(code).toBe(0);
  const run = JSON.parse(stdout);
  expect(run).toMatchObject({ status: 'delivered', repo: dir, branch: `septet/${run.runId}` });
  expect(run.gates.map(({ green }) => green)).toEqual([true, false, true, true]);
  expect(run.findings.map(({ status }) => status)).toEqual(['fixed', 'refuted']);

  execFileSync('git', ['checkout', '--quiet', run.branch], { cwd: dir });
  expect(execFileSync('npm', ['test'], { cwd: dir, encoding: 'utf8' })).toMatch(/pass 6\n.*fail 0/);

  const again = await home.septet(['demo', '--dir', dir]);
  expect([again.code, again.stderr]).toEqual([2, expect.stringContaining('is in use')]);
});
