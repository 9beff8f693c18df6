import { existsSync, rmSync } from 'node:fs';
import { latch, useRig } from '../support/runs';
import { buildPart, handOff, planOf, write } from '../support/team';

const rig = useRig();

test("a run's folder that was deleted comes back from the stored bundles", async () => {
  let deleted = false;
  const run = await rig.start({
    script: {
      plan: () => planOf(2),
      code: ({ stage, step }) => {
        if (stage < 2 || step < 1 || deleted) return undefined;
        deleted = true;
        rmSync(rig.now.stack.home.runDir(run.runId), { recursive: true });
        return undefined;
      },
    },
  });
  const view = await run.delivered();
  expect(
    run.team.of('code').filter(({ step, brief }) => step === 0 && brief.includes('attempt was lost')),
  ).toHaveLength(1);
  expect(run.team.of('code').filter(({ stage }) => stage === 1)).toHaveLength(2);
  expect(run.repo.git('log', '--format=%s', view.branch!)).toBe('Add part 2\nAdd part 1\nStart');
});

test('a branch that someone else has put in the way is never moved', async () => {
  const run = await rig.start({ script: { validate: () => void run.repo.git('branch', `septet/${run.runId}`) } });
  const { kind, body } = await run.question();
  expect([kind, body]).toEqual(['parked', expect.stringContaining('never moves a branch')]);
  expect(run.repo.git('rev-parse', `septet/${run.runId}`)).toBe(run.repo.head());

  run.repo.git('branch', '--move', `septet/${run.runId}`, 'mine');
  await run.septet.resume(run.runId);
  const view = await run.delivered();
  expect(run.repo.git('rev-parse', view.branch!)).toBe(view.commit);
});

test('a seat with no eligible model asks, as does a file that was broken in mid-run', async () => {
  const run = await rig.start({ script: { 'plan-check': () => void run.configure({ limitz: {} }) } });
  expect((await run.question()).body).toContain('limitz');

  // The only model left is of the lab that checked the plan, whose side cannot write code.
  run.configure({ models: { curator: run.team.config.models.curator }, seats: {} });
  await run.septet.resume(run.runId);
  expect((await run.question()).body).toContain('No configured model may take the Code seat');

  run.configure({});
  await run.septet.resume(run.runId);
  await run.delivered();
});

test('status and report work after Temporal has forgotten the run, and gc frees only work that is on a branch', async () => {
  const { stack, temporal } = rig.now;
  const never = latch();
  const [delivered, orphaned, cancelled, terminated, waiting] = await Promise.all([
    rig.start(),
    rig.start(),
    ...[1, 2].map(() =>
      rig.start({ script: { code: ({ step }) => (step ? never.opened : write('half.js', '')) as any } }),
    ),
    rig.start({ approvePlan: false, script: { code: (asked) => [...buildPart(1), handOff(asked)] } }),
  ]);
  await Promise.all([delivered!.delivered(), waiting!.question()]);
  orphaned!.repo.git('branch', '-D', (await orphaned!.delivered()).branch!);
  for (const run of [cancelled!, terminated!]) await run.until(() => run.team.of('code').length === 2);
  await terminated!.handle.terminate();
  for (const run of [cancelled!, terminated!]) await run.septet.cancel(run.runId);

  const { freed, kept } = JSON.parse((await stack.septet(['gc', '--json'])).stdout);
  expect(freed).toEqual(expect.arrayContaining([delivered!.runId, cancelled!.runId, terminated!.runId]));
  expect(Object.fromEntries(kept.map(({ runId, why }) => [runId, why]))).toEqual({
    [orphaned!.runId]: expect.stringContaining('no longer on a branch'),
    [waiting!.runId]: 'it has not ended',
  });
  expect([delivered!, orphaned!].map(({ runId }) => existsSync(stack.home.runDir(runId)))).toEqual([false, true]);

  const { runId, septet, handle } = delivered!;
  const before = await septet.report(runId);
  await temporal.workflowService.deleteWorkflowExecution({
    namespace: temporal.options.namespace,
    workflowExecution: { workflowId: runId },
  });
  while (await handle.describe().catch(() => false)) await new Promise((resolve) => setTimeout(resolve, 200));
  expect([(await septet.status(runId)).status, await septet.report(runId)]).toEqual(['delivered', before]);
  expect(await septet.diff(runId)).toContain('part1.js');
});
