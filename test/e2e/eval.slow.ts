import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withFiles } from '../../client/eval/fetched-task';
import { readTasks } from '../../infra/eval-tasks';
import { needs } from '../support/needs';
import { makeRepo, writeFiles } from '../support/repo';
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
    break({ brief, step }) {
      if (!brief.includes('Review change')) return undefined;
      if (step === 0) return call('shell', { cmd: 'git log --all --format=%s' });
      const checking = (title: string, check: string) => ({
        ...{ title, severity: 'major', file: 'sum.js', detail: 'Wrong.' },
        command: `node -e "const { sum } = require('./sum'); process.exit(${check} ? 0 : 1)"`,
      });
      const findings = [checking('The sign', 'sum(-1, 0) < 0'), checking('A wish', 'sum.documented')];
      return call('submit_findings', { findings });
    },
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

needs('bwrap').test(
  'takes commits from a repository, shows no seat the later ones, and knows a bug by its fix',
  async () => {
    const origin = makeRepo(
      { 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] },
      join(root, 'origin'),
    );
    const sum = (first: string, more = '') => ({ 'sum.js': `exports.sum = (a, b) => ${first} + b;\n${more}` });
    const commit = origin.commit(sum('Math.abs(a)'), 'Speed it up');
    origin.commit(sum('Math.abs(a)', 'exports.sum.documented = true;\n'), 'Document it');
    const hidden = { 'checks/sign.js': 'Checks the sign.\n', '.gitattributes': 'checks export-ignore\n' };
    const fix = origin.commit({ ...sum('a', 'exports.sum.documented = true;\n'), ...hidden }, 'Keep the sign');
    const source = { repo: `file://${origin.dir}`, commit, gate: { test: 'node --test' } };
    writeFiles(root, {
      'reviews.yaml': JSON.stringify({ sign: { ...source, bug: { fix, text: 'It loses the sign.' } }, other: source }),
      'named/sign/task.md': 'Keep the sign.',
      'named/sign/task.yaml': JSON.stringify({
        test: 'true',
        source: { ...source, solution: fix, hidden: ['checks'] },
      }),
    });

    const args = ['eval', join(root, 'reviews.yaml'), '--only', 'sign', '--config', config, '--json'];
    const first = JSON.parse((await home.septet(args, { env: team.env })).stdout);
    expect(first).toMatchObject({
      complete: true,
      reviews: 1,
      recall: 1,
      precision: 0.5,
      unlabelled: [{ title: 'A wish' }],
    });
    expect(team.of('break').at(-1)!.news).toMatch(/^Speed it up\nStart\n\[exit/);
    writeFiles(root, { 'labels.yaml': `${first.unlabelled[0].key}: real` });
    const asked = team.asked.length;
    const second = await home.septet([...args, '--labels', join(root, 'labels.yaml')], { env: team.env });
    expect([JSON.parse(second.stdout).precision, team.asked.length]).toEqual([1, asked]);

    const { dir } = await withFiles(readTasks(join(root, 'named'))[0]!, home.home);
    const filesOf = (layer: string) => readdirSync(join(dir, layer), { recursive: true }).sort();
    expect([filesOf('repo'), filesOf('hidden')]).toEqual([
      ['septet.yaml', 'sum.js', 'sum.test.js'],
      ['checks', 'checks/sign.js'],
    ]);
  },
);
