import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Connections } from '../../client/connections';
import { startRun } from '../../client/start';
import { due } from '../support/briefs';
import { useRig, waiting } from '../support/runs';
import { buildPart, call, handOff, planOf, testFile, write } from '../support/team';

const rig = useRig('shared worker');

test('an excuse covers the change that was shown, and the new version is protected', async () => {
  const check = (name: string, key: string, status: number) =>
    testFile(name, `require('../api')(require('./helpers/settings'), '${key}'), ${status}`);
  const [serves, refuses] = [check('serves', 'k', 200), check('refuses', 'wrong', 401)];
  const api = (guard: string) =>
    `module.exports = (settings, key) => { if (!settings.port) throw new Error('No port is set'); return ${guard}; };`;
  const run = await rig.start({
    config: { gate: { test: 'node --test *.test.js test/*.test.js' } },
    files: {
      'api.js': 'module.exports = (settings, key) => (key === settings.key ? 200 : 401);',
      'test/helpers/settings.js': "exports.key = 'k';\n",
      'test/api.test.js': serves + refuses,
      'other.test.js': testFile('is apart', '1, 1'),
    },
    script: {
      plan: () => planOf(2),
      code: (asked) => [
        ...buildPart(asked.stage),
        ...(asked.stage === 1
          ? [
              write('api.js', api('key === settings.key ? 200 : 401')),
              write('test/helpers/settings.js', "exports.key = 'k';\nexports.port = 80;\n"),
              write('other.test.js', testFile('is apart', '2, 2')),
            ]
          : [write('api.js', api('200')), write('test/api.test.js', serves)]),
        handOff(asked),
      ],
    },
  });
  const first = await run.question();
  expect(first.body).toMatch(/Why `test\/api.test.js > serves`[^]*No port is set[^]*\+exports.port = 80/);
  expect(first.body).not.toContain('other.test.js');
  await run.septet.approve(run.runId, { question: first.id });

  const second = await run.question();
  expect(second.title).toContain('Excuse this test?');
  expect(second.body).toContain('is gone: test/api.test.js > refuses');
  expect(second.body).not.toContain('exports.port');
  await run.septet.approve(run.runId, { question: second.id });
  await run.delivered();
});

test("slow: a fix's test is protected, and a fixed finding whose command fails again is open again", async () => {
  const guard = (value: boolean) => write('guard.js', `module.exports = ${value};\n`);
  const found = (title: string, command: string) => ({
    title,
    severity: 'critical',
    file: 'guard.js',
    detail: 'So.',
    command,
  });
  const rounds = [
    [...buildPart(1), guard(false)],
    [guard(true), write('guard.test.js', testFile('guards', `require('./guard'), true`))],
    [guard(false), write('readme', ''), call('shell', { cmd: 'rm guard.test.js' })],
    [guard(true)],
  ];
  const attacks = [
    found('Anyone gets in', 'grep -q true guard.js'),
    found('Nothing is written down', 'test -e readme'),
  ];
  let [built, attacked] = [0, 0];
  const run = await rig.start({
    script: {
      code: (asked) => [...rounds[built++]!, handOff(asked)],
      break(asked) {
        return call('submit_findings', {
          findings: attacks.slice(attacked, ++attacked),
          fixes: due(asked).map((id) => ({ id, fixed: true, reason: 'Gone.' })),
        });
      },
    },
  });
  const { id, body } = await run.question();
  expect(body).toContain('is gone: guard.test.js > guards');
  await run.septet.approve(run.runId, { question: id });

  const { branch, findings } = await run.delivered();
  expect(run.team.of('break')[2]!.brief).not.toContain('F1 (fixed)');
  expect(run.team.of('code').at(-1)!.brief).toContain('its command fails again');
  expect(findings.map(({ status }) => status)).toEqual(['fixed', 'fixed']);
  expect(run.repo.git('show', `${branch}:guard.js`)).toContain('true');
});

test('with no plan to approve, the gate itself waits for the person when no test is protected', async () => {
  const run = await rig.start({ files: { 'septet.yaml': 'gate: { build: test -e part1.js, test: node --test }' } });
  await run.septet.cancel(run.runId);
  const connections = new Connections({
    home: rig.now.stack.home.dir,
    config: join(run.repo.dir, '../config.yaml'),
    env: run.env,
  });
  const options = { task: 'Add it.', repo: run.repo.dir, approvePlan: true };
  const { runId } = await startRun(connections, options, { solo: true }).finally(() => connections.close());
  const solo = waiting(run.septet, runId);

  expect((await solo.question()).title).toContain('none is protected');
  await run.septet.resume(runId);
  const { id } = await solo.question();
  expect((await run.septet.status(runId)).gates.filter(({ stage }) => stage)).toEqual([]);
  await run.septet.approve(runId, { question: id });
  expect((await solo.delivered()).warnings.join()).toContain('The person said to go on');
});

test('slow: a base whose tests stop midway is asked about, and those that passed stay protected', async () => {
  const run = await rig.start({
    config: { gate: { test: 'node --test && { test -e part1.js || sleep 60; }', timeout: '5s' } },
    files: { 'a.test.js': testFile('stays', '1, 1') },
    script: { code: (asked) => [...buildPart(1), write('a.test.js', testFile('is another', '1, 1')), handOff(asked)] },
  });
  const plan = await run.question();
  expect(plan.body).toMatch(/did not run to their end.*approval in advance does not/);
  await run.septet.approve(run.runId, { question: plan.id });
  const excuse = await run.question();
  expect(excuse.body).toContain('is gone: a.test.js');
  await run.septet.approve(run.runId, { question: excuse.id });
  expect((await run.delivered()).warnings.join()).toContain('Not every test could be protected');
});

test('slow: a red build is never answered from an earlier run, nor a failing test once the person has stepped in', async () => {
  const trouble = mkdtempSync(join(tmpdir(), 'septet-trouble-'));
  const [build, tests] = [join(trouble, 'build'), join(trouble, 'tests')];
  let turns = 0;
  const run = await rig.start({
    config: { sandbox: { mode: 'off' }, gate: { build: `test ! -e ${build}` }, limits: { gateAttempts: 2 } },
    script: {
      code(asked) {
        if (++turns === 1) for (const file of [build, tests]) writeFileSync(file, '');
        if (turns === 2) rmSync(build);
        const shaky = testFile('has room', `require('node:fs').existsSync('${tests}'), false`);
        return [...buildPart(1), write('room.test.js', shaky), handOff(asked)];
      },
    },
  });
  const { body } = await run.question();
  expect(body).toContain('A test fails: room.test.js');
  rmSync(trouble, { recursive: true });
  await run.septet.resume(run.runId);
  const [, ...gates] = (await run.delivered()).gates;
  expect(gates.map(({ green }) => green)).toEqual([false, false, true]);
  expect(new Set(gates.map(({ commit }) => commit)).size).toBe(1);
});

test("slow: a fix that is taken out at the person's word is put to them at once", async () => {
  const guard = (value: boolean) => write('guard.js', `module.exports = ${value};\n`);
  const found = { title: 'Anyone gets in', severity: 'major', file: 'guard.js', detail: 'So.' };
  const attacks = [{ ...found, command: 'grep -q true guard.js' }];
  let built = 0;
  const run = await rig.start({
    config: { limits: { reviewRounds: 9 } },
    script: {
      plan: () => planOf(2),
      code(asked) {
        if (asked.stage === 1) return [...buildPart(1), guard(built++ > 0), handOff(asked)];
        return asked.step === 0
          ? call('ask', { question: 'Keep the guard?' })
          : [...buildPart(2), guard(false), handOff(asked)];
      },
      break: (asked) =>
        call('submit_findings', {
          findings: attacks.splice(0),
          fixes: due(asked).map((id) => ({ id, fixed: true, reason: 'Gone.' })),
        }),
    },
  });
  await run.septet.reply(run.runId, { question: (await run.question()).id, text: 'It is out of scope. Take it out.' });
  const { id, kind, body } = await run.question();
  expect([kind, body]).toEqual(['findings', expect.stringContaining('Anyone gets in')]);
  await run.septet.reply(run.runId, { question: id, text: 'accept F1' });

  expect((await run.delivered()).findings).toMatchObject([{ status: 'accepted' }]);
  expect(run.team.of('fix-plan')).toHaveLength(1);
});
