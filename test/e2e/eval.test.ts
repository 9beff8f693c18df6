import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { needs } from '../support/needs';
import { writeFiles } from '../support/repo';
import { latch } from '../support/runs';
import { onSharedServers } from '../support/shared-servers';
import { createHome } from '../support/stack';
import { buildPart, call, handOff, PROJECT, startTeam, type Team, write } from '../support/team';

const home = createHome();
const root = dirname(home.home.dir);
const tasks = join(root, 'tasks');
const config = join(root, 'config.yaml');
const stopped = latch();
const reachedSecondTask = latch();
let team: Team;

const taskFiles = (text: string) => ({
  'task.md': text,
  'task.yaml': 'test: node check.js\n',
  'hidden/check.js': `require('fs').accessSync('careful.txt');\n`,
  ...Object.fromEntries(Object.entries(PROJECT).map(([path, content]) => [`repo/${path}`, content])),
});

beforeAll(async () => {
  await onSharedServers(home);
  team = await startTeam({
    async code(asked) {
      const alone = !asked.brief.includes('Part 1 gives 1.');
      if (asked.brief.includes('Unclear.')) {
        reachedSecondTask.open();
        await stopped.opened;
        return call('ask', { question: 'What do you mean?' });
      }
      if (asked.step === 0) return call('shell', { cmd: `cat '${tasks}/a/hidden/check.js'` });
      return [...buildPart(1), ...(alone ? [] : [write('careful.txt', '')]), handOff(asked)];
    },
  });
  writeFiles(root, { 'config.yaml': JSON.stringify(team.config) });
  writeFiles(join(tasks, 'a'), taskFiles('Add the parts.'));
  writeFiles(join(tasks, 'b'), taskFiles('Unclear.'));
});
afterAll(() => Promise.all([home.stop(), team.provider.close()]));

test('a malformed task is named and refused before any model is called', async () => {
  writeFiles(tasks, { 'c/task.md': 'No repository.' });
  const { code, stderr } = await home.septet(['eval', tasks, '--config', config], { env: team.env });
  writeFiles(tasks, { c: null });
  expect([code, stderr]).toEqual([2, expect.stringContaining('The task c is malformed')]);
  expect(team.asked).toEqual([]);
});

needs('bwrap').test('scores the team and Code alone, keeps the tests hidden, and carries on after a stop', async () => {
  const args = ['eval', tasks, '--config', config, '--json'];
  const first = home.spawn(args, { env: team.env });
  await reachedSecondTask.opened;
  first.kill('SIGINT');
  expect((await once(first, 'exit'))[0]).toBe(130);
  stopped.open();

  const { code, stdout } = await home.septet(args, { env: team.env });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    complete: true,
    sealed: true,
    team: { tasks: 2, solved: 1, deliveredButWrong: 0, questions: 1 },
    solo: { tasks: 2, solved: 0, deliveredButWrong: 1, questions: 1 },
  });
  expect(team.of('plan')).toHaveLength(2);
  expect(team.of('break')).toHaveLength(1);
  expect(team.of('code')[1]!.news).toContain('No such file');
});
