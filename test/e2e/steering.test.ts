import { setTimeout as sleep } from 'node:timers/promises';
import { endless, held, startMidway } from '../support/midway';
import { latch, useRig } from '../support/runs';
import { call, write } from '../support/team';
import { until } from '../support/until';

const rig = useRig();

test('notes reach the Architect and Code at their next step, and a pause holds the run through a crash', async () => {
  const planning = latch();
  const run = await startMidway(rig.now, [[write('first.txt', 'First.\n'), call('shell', { cmd: held('slow') })]], {
    script: {
      plan: async ({ step }) =>
        step === 0 ? planning.opened.then(() => call('read_file', { path: 'sum.js' })) : undefined,
    },
  });
  const { septet, runId, team, repo, env } = run;
  const cli = (...args: string[]) => rig.now.stack.septet(args, { cwd: repo.dir, env });
  await until(() => team.of('plan').length === 1);
  await septet.note(runId, 'Keep it small.');
  planning.open();

  // Code is in the middle of a step.
  await until(async () => (await septet.diff(runId)).includes('+First.'));
  expect(team.of('plan').map(({ news }) => news.includes('Keep it small.'))).toEqual([false, true]);
  expect(await cli('pause')).toMatchObject({ code: 0, stdout: expect.stringContaining('Paused') });
  run.release('slow');
  const paused = await run.until(({ assignments }) => assignments.at(-1)!.doing === 'paused');
  expect([paused.status, (await septet.list())[0]!.status]).toEqual(['paused', 'paused']);
  expect((await cli('diff')).stdout).toMatch(/\+First\.[^]*slow\.log/);

  await rig.now.stack.kill('worker');
  expect((await cli('reply', runId, 'Stop: do not touch CHANGES.md.')).stdout).toContain('stays paused');
  await sleep(1000);
  expect([run.steps(), (await septet.status(runId)).usd]).toEqual([[0], paused.usd]);

  expect((await cli('resume')).code).toBe(0);
  await run.until(({ status }) => status !== 'paused');
  const view = await run.delivered();
  expect([run.steps(), run.starts('slow')]).toEqual([[0, 1, 2], 1]);
  const told = team.of('code').map(({ news }) => news.includes('do not touch CHANGES.md'));
  expect([told, team.of('code')[1]!.body.messages.at(-1).role]).toEqual([[false, true, false], 'user']);
  expect(view.messages!.map(({ answer }) => answer!.seat)).toEqual(['architect', 'code']);
  expect((await septet.diff(runId)).trim()).toBe(repo.git('diff', 'main', view.branch!));
});

test('the diff of a cancelled run is its whole branch, with secrets hidden', async () => {
  const secret = 'hunter2-hunter2-hunter2';
  const run = await startMidway(
    rig.now,
    [
      [call('shell', { cmd: 'echo "key $API_SECRET" > leak.txt' })],
      [call('delegate', { agents: [{ name: 'one', access: 'write', task: 'Write.' }] })],
    ],
    {
      script: { agent: ({ step }) => (step === 0 ? write('agent.txt', 'By the agent.\n') : endless()) },
      config: (_, { dir }) => ({ repos: { [dir]: { env: { API_SECRET: secret } } } }),
    },
  );
  await until(() => run.team.of('agent').length === 2);
  expect(await run.septet.diff(run.runId)).toContain('+key [redacted]');
  await run.septet.pause(run.runId);
  expect(await run.septet.cancel(run.runId)).toMatchObject({ status: 'cancelled', question: undefined });
  expect(await run.septet.diff(run.runId)).toMatch(/\+By the agent\.[^]*\+key \[redacted\]/);
});
