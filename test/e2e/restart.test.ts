// Temporal and Postgres are made to disagree, in each way that an operator or an accident can.
import { randomUUID } from 'node:crypto';
import { Database } from '../../infra/store/database';
import { due } from '../support/briefs';
import { type Backup, backUp, pointOf, resetWorkflow } from '../support/faults';
import { endless, GATE } from '../support/midway';
import { type TestRun, useRig } from '../support/runs';
import { buildPart, call, handOff, planOf, type Script, write } from '../support/team';
import { until } from '../support/until';

const rig = useRig();
const config = { gate: GATE };
const AMENDABLE: Script = { plan: ({ news }) => planOf(1, { design: /Redis/.test(news) ? 'On Redis.' : 'On files.' }) };
const NOT_JSON = { payloads: [{ metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('{not json') }] };
const parked = (reason: RegExp) => ({ kind: 'parked', body: expect.stringMatching(reason) });
const closed = async ({ handle }: TestRun) => until(async () => (await handle.describe()).status.name !== 'RUNNING');
const backup = (run: TestRun): Promise<Backup> => backUp(rig.now.stack.servers.databaseUrl, run.runId);

async function sql(text: string): Promise<void> {
  const database = new Database(rig.now.stack.servers.databaseUrl);
  await database.migrate();
  await database.query(text).finally(() => database.close());
}

test('slow: a workflow that continues as new every few steps asks nothing twice', async () => {
  const finding = {
    title: 'It leaks',
    severity: 'major',
    file: 'part1.js',
    detail: 'See.',
    command: 'test -e fix.txt',
  };
  const firstRound = [
    call('ask', { question: 'Go on?' }),
    call('delegate', { agents: [{ name: 'reader', access: 'read', task: 'Look.' }] }),
    call('hand_off', { message: 'Red' }),
  ];
  const run = await rig.start({
    approvePlan: false,
    config,
    env: { SEPTET_HISTORY_LIMIT: '60' },
    script: {
      ...AMENDABLE,
      code(asked) {
        if (due(asked).length > 0) return [write('fix.txt', ''), handOff(asked)];
        const next = firstRound[asked.step];
        return next ? [write('part1.test.js', 'throw 1'), next] : [...buildPart(1), handOff(asked)];
      },
      break: (asked) => (due(asked).length > 0 ? undefined : call('submit_findings', { findings: [finding] })),
    },
  });
  for (const text of ['Use Redis.', 'I approve the plan', 'Yes.']) {
    await run.septet.reply(run.runId, { question: (await run.question()).id, text });
  }
  const view = await run.delivered();
  const [started] = (await run.handle.fetchHistory()).events!;
  expect(started!.workflowExecutionStartedEventAttributes!.continuedExecutionRunId).toMatch(/\w/);
  expect(view.plan).toMatchObject({ design: 'On Redis.', revision: 2 });
  expect(view.gates.map(({ green }) => green)).toEqual([true, false, true, true]);
  expect(view.findings).toMatchObject([{ status: 'fixed' }]);
  expect(new Set(run.team.asked.map(({ body }) => JSON.stringify(body))).size).toBe(run.team.asked.length);
});

test('an approval of a plan that a restored database lacks builds nothing', async () => {
  const run = await rig.start({ approvePlan: false, config, script: AMENDABLE });
  const first = await run.question();
  const dump = await backup(run);
  await run.septet.reply(run.runId, { question: first.id, text: 'Use Redis.' });
  const second = await run.question();
  await dump.restore();
  await run.handle.signal('approve', { question: second.id });

  expect(await run.question()).toMatchObject(parked(/database is older[^]*asked question q2[^]*Use Redis/));
  const { signals } = await run.until((view) => view.signals.length);
  expect(signals[0]).toMatchObject({ text: 'Use Redis.', outcome: 'ignored' });
  await run.septet.resume(run.runId);
  const again = await run.question();
  expect(again).toMatchObject({ id: 'q4', body: first.body });
  expect(await run.septet.approve(run.runId, { question: second.id })).toMatchObject({ outcome: 'ignored' });
  expect(run.team.of('code')).toEqual([]);
  await run.septet.approve(run.runId, { question: again.id });
  expect((await run.delivered()).plan).toMatchObject({ design: 'On files.', revision: 1 });
});

test('slow: a restore in the middle of a turn is noticed, and leaves no gap in the transcript', async () => {
  let dump: Backup | undefined;
  let restored = false;
  const code: Script['code'] = async (asked) => {
    if (asked.step === 0) dump ??= await backup(run);
    if (asked.step === 2 && !restored) restored = await dump.restore().then(() => true);
    return [[write('a.txt', '')], buildPart(1)][asked.step] ?? handOff(asked);
  };
  const run = await rig.start({ config, script: { code } });
  expect(await run.question()).toMatchObject(parked(/lacks the latest steps of s1.r1.code/));
  await run.septet.resume(run.runId);
  await run.delivered();
  expect(run.team.of('code').map(({ step }) => step)).toEqual([0, 1, 2, 0, 1, 2]);
});

test('slow: an agent whose report a restore took away begins anew, since its checkout is gone', async () => {
  let dump: Backup | undefined;
  let restored = false;
  const run = await rig.start({
    config,
    script: {
      async agent({ step }) {
        if (step === 0) return write('by-agent.txt', '');
        dump ??= await backup(run);
      },
      async code(asked) {
        if (asked.step === 0) return call('delegate', { agents: [{ name: 'one', access: 'write', task: 'Write.' }] });
        if (!restored) restored = await dump.restore().then(() => true);
        return [...buildPart(1), handOff(asked)];
      },
    },
  });
  expect(await run.question()).toMatchObject(parked(/database is older/));
  await run.septet.resume(run.runId);
  const { branch } = await run.delivered();
  const steps = run.team.of('agent').map(({ step, brief }) => `${step}${brief.includes('was lost') ? ' anew' : ''}`);
  expect(steps).toEqual(['0', '1', '0 anew', '1 anew']);
  expect(run.repo.git('diff', '--name-only', 'main', branch)).toContain('by-agent.txt');
});

test('a reset changes nothing in a delivered run, and parks one that is under way', async () => {
  const run = await rig.start({ approvePlan: false, config, script: AMENDABLE });
  await run.question();
  const waitingAt = await pointOf(run.handle);
  await resetWorkflow(rig.now.temporal, run.runId, waitingAt);
  expect(await run.question()).toMatchObject(parked(/was reset/));
  await run.septet.resume(run.runId);
  const { id } = await run.question();

  const again = await pointOf(run.handle);
  await run.septet.approve(run.runId, { question: id });
  await run.delivered();
  await closed(run);
  const [report, requests] = [await run.septet.report(run.runId), run.team.asked.length];
  await resetWorkflow(rig.now.temporal, run.runId, again, { signals: false });
  await run.handle.signal('reply', { question: id, text: 'Use Redis.' });
  await closed(run);
  expect([await run.septet.report(run.runId), run.team.asked.length]).toEqual([report, requests]);
});

test("a workflow that Temporal has lost goes on with its approval, its stages, Code's files and its spend", async () => {
  let lost = false;
  const code: Script['code'] = (asked) => (asked.stage === 2 && asked.step === 1 && !lost ? endless() : undefined);
  const run = await rig.start({ approvePlan: false, config, script: { plan: () => planOf(2), code } });
  await run.septet.approve(run.runId, { question: (await run.question()).id });
  const before = await run.until(() => run.team.of('code').length === 4);
  lost = true;
  await rig.now.temporal.workflowService.deleteWorkflowExecution({
    namespace: rig.now.temporal.options.namespace,
    workflowExecution: { workflowId: run.runId },
  });
  expect(await run.question()).toMatchObject(parked(/Temporal/));
  expect(await run.septet.resume(run.runId)).toMatchObject({ outcome: 'answered' });
  const view = await run.delivered();
  expect(run.team.of('code').map(({ stage, step }) => `${stage}.${step}`)).toEqual(['1.0', '1.1', '2.0', '2.1', '2.1']);
  expect(view.plan.approval).toEqual(before.plan.approval);
  expect(view.usd).toBeGreaterThan(before.usd);
  expect(run.repo.git('diff', '--name-only', 'main', view.branch)).toContain('part2.js');
});

test('a workflow whose run was never stored ends, as does one with an input that cannot be decoded', async () => {
  const { temporal, stack } = rig.now;
  await stack.septet(['up']);
  const taskQueue = `septet-${stack.home.id}`;
  const orphan = await temporal.workflow.start('septet', { workflowId: 'a', taskQueue, args: [{ runId: 'a' }] });
  await expect(orphan.result()).rejects.toMatchObject({ cause: { message: expect.stringContaining('has no run a') } });

  await temporal.workflowService.startWorkflowExecution({
    namespace: temporal.options.namespace,
    workflowId: 'b',
    requestId: randomUUID(),
    workflowType: { name: 'septet' },
    taskQueue: { name: taskQueue },
    input: NOT_JSON,
  });
  await expect(temporal.workflow.result('b')).rejects.toMatchObject({
    cause: { message: "The workflow's input cannot be decoded." },
  });
});

test('a write that the journal keeps refusing parks the run, which can then be cancelled', async () => {
  await sql(`alter table septet.events add constraint refused check (key !~ 'stage-passed|^q') not valid`);
  try {
    const run = await rig.start({ config });
    expect(await run.question()).toMatchObject(parked(/journal cannot be read or written.*refused/));
    expect(await run.septet.cancel(run.runId)).toMatchObject({ branch: `septet/${run.runId}-unfinished` });
  } finally {
    await sql('alter table septet.events drop constraint refused');
  }
});

test('a cancel keeps the work whatever has become of the configuration, and says so when it cannot', async () => {
  const run = await rig.start({
    config: (_, repo) => {
      repo.write({ 'my [local].env': 'SECRET=hunter22\n' });
      return { ...config, repos: { [repo.dir]: { files: ['my [local].env'] } } };
    },
    script: { code: ({ step }) => (step ? endless() : write('half.js', '')) },
  });
  await run.until(() => run.team.of('code').length === 2);
  run.configure({ limitz: {} });
  const branch = `septet/${run.runId}-unfinished`;
  run.repo.git('branch', branch);
  expect(await rig.now.stack.septet(['cancel', run.runId])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/was cancelled[^]*work is on no branch[^]*septet cancel/),
  });

  run.repo.git('branch', '-D', branch);
  expect(await rig.now.stack.septet(['cancel', run.runId])).toMatchObject({ code: 0 });
  expect(run.repo.git('diff', '--name-only', 'main', branch)).toBe('half.js');
  expect((await run.septet.list()).find(({ runId }) => runId === run.runId)).toMatchObject({ branch });
});

test('slow: a fault that lasts parks after three tries on a busy worker, and a result that cannot be decoded parks', async () => {
  let isHeld = true;
  const decisions = [{ question: 'Where?', options: ['Here.', 'There.'] }];
  const busy = await rig.start({
    config,
    approvePlan: false,
    script: {
      plan: ({ step }) => (step ? undefined : call('call_meeting', { decisions })),
      opinion: () => (isHeld ? endless() : undefined),
    },
  });
  await busy.until(() => busy.team.of('opinion').length === 7);

  // The step fails long before its first heartbeat, and beside seven others no later one is sent.
  await sql(`alter table septet.assignments add constraint refused check (id <> 'plan.architect') not valid`);
  try {
    const run = await rig.start({ config });
    expect(await run.question()).toMatchObject(parked(/refused/));
    const { events } = await run.handle.fetchHistory();
    expect(events.filter((event) => event.activityTaskFailedEventAttributes)).toHaveLength(3);
  } finally {
    await sql('alter table septet.assignments drop constraint refused');
  }

  isHeld = false;
  await rig.now.temporal.workflowService.respondActivityTaskCompletedById({
    namespace: rig.now.temporal.options.namespace,
    workflowId: busy.runId,
    activityId: (await busy.handle.describe()).raw.pendingActivities[0].activityId,
    result: NOT_JSON,
  });
  expect(await busy.question()).toMatchObject(parked(/result cannot be decoded/));
  await busy.septet.resume(busy.runId);
  expect(await busy.question()).toMatchObject({ kind: 'plan' });
});
