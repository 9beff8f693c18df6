import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { latch, type TestRun, useRig } from '../support/runs';
import { buildPart, call, handOff, planOf, PROJECT } from '../support/team';
import { until } from '../support/until';

const rig = useRig('shared worker');
const AMENDMENT = 'I approve the plan, because it looks fine, but do stage 2 on Redis';

/** Postgres has a question a moment before Temporal shows it, and only from then does a bare signal answer it. */
async function shownInTemporal(run: TestRun) {
  const question = await run.question();
  await until(async () => `q${(await run.handle.describe()).memo?.asked}` === question.id);
  return question;
}

test('an approval with a "but" reaches the Architect word for word, and builds nothing', async () => {
  const run = await rig.start({
    approvePlan: false,
    script: { plan: ({ news }) => planOf(1, { design: news.includes(AMENDMENT) ? 'On Redis.' : 'On Postgres.' }) },
  });
  const first = await shownInTemporal(run);
  await run.handle.signal('approve', AMENDMENT);
  const second = await shownInTemporal(run);
  expect(second.body).toMatch(/## What changed\s+```diff\n-On Postgres.\n\+On Redis.\n```/);
  expect(run.team.of('plan-check').at(-1)!.brief).toContain(AMENDMENT);

  // A late click, a late phrase, and an answer to the first question.
  await run.handle.signal('approve');
  await run.handle.signal('reply', 'I approve the plan');
  expect(await run.septet.approve(run.runId, { question: first.id })).toMatchObject({ outcome: 'ignored' });
  const waiting = await run.septet.status(run.runId);
  expect(waiting.signals.map(({ outcome }) => outcome)).toEqual(['answered', 'ignored', 'ignored', 'ignored']);
  expect(waiting).toMatchObject({ status: 'waiting', question: { id: second.id } });
  expect(run.team.of('code')).toEqual([]);

  await run.septet.approve(run.runId, { question: second.id, text: '계획을 승인합니다' });
  const view = await run.delivered();
  expect(view.plan).toMatchObject({ revision: 2, approval: { inAdvance: false, by: expect.stringContaining('@') } });
  expect(run.team.of('code')[0]!.brief).toContain(AMENDMENT);
});

test('early signals decide nothing, a bare yes calls no model, and a bare approve takes the first plan', async () => {
  const planning = latch();
  const run = await rig.start({ approvePlan: false, script: { plan: () => planning.opened.then(() => undefined) } });
  await run.handle.signal('approve');
  await run.handle.signal('approve', { question: 'q1', sender: 'the boss' });
  await run.handle.signal('reply', 'I approve the plan');
  await run.septet.reply(run.runId, { text: 'Keep the files small.' });
  planning.open();
  await shownInTemporal(run);

  const requests = run.team.asked.length;
  for (const text of ['', 'ok', 'LGTM']) await run.handle.signal('reply', text);
  const { signals } = await run.until((view) => view.signals.length === 7);
  expect(signals.map(({ outcome }) => outcome).join()).toBe('ignored,ignored,noted,noted,ignored,ignored,ignored');
  expect(run.team.asked).toHaveLength(requests);
  expect(signals[1]).toMatchObject({ sender: 'the boss', identity: rig.now.temporal.options.identity });
  expect(signals[3]!.identity).toBe(signals[3]!.sender);

  await run.handle.signal('approve');
  const view = await run.delivered();
  expect(view.plan!.approval!.by).toBe(rig.now.temporal.options.identity);
  expect(run.team.of('code')[0]!.brief).toContain('Keep the files small.');
  // No decision and no finding: plan, its check, Code, Breaker, Curator and Validator.
  expect(view.assignments).toHaveLength(6);
});

test('slow: no payload harms the workflow or approves by accident', async () => {
  const run = await rig.start({ approvePlan: false });
  const { id } = await shownInTemporal(run);
  const odd = fc.sample(fc.jsonValue(), { seed: 7, numRuns: 60 }).filter((value) => typeof value !== 'string');
  const payloads = [
    ...odd.filter((value) => value !== null && JSON.stringify(value) !== '{}'),
    { text: 5 },
    { question: { id } },
    { question: '\0\ud800' },
    { amendment: 'Use Redis' },
    JSON.parse('{"__proto__": {"question": "q1"}, "constructor": 1}'),
    'x'.repeat(200_000),
  ];
  for (const payload of payloads) await run.handle.signal('approve', payload);
  await run.handle.signal('approve', null, 'but use Redis');
  await run.handle.signal('unknown', 1);
  await rig.now.temporal.workflowService.signalWorkflowExecution({
    namespace: rig.now.temporal.options.namespace,
    workflowExecution: { workflowId: run.runId },
    signalName: 'approve',
    input: { payloads: [{ metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('{not json') }] },
  });
  const { signals, question } = await run.until((view) => view.signals.length === payloads.length + 2);
  expect(new Set(signals.map(({ outcome }) => outcome))).toEqual(new Set(['ignored']));
  expect(question?.id).toBe(id);

  await run.septet.approve(run.runId, { question: id });
  await run.delivered();
});

test("the Architect answers the Curator's concerns once, and what still stands is shown", async () => {
  const run = await rig.start({
    approvePlan: false,
    script: {
      plan: ({ step }) => planOf(1, step > 0 ? { answers: 'Logging is not asked for.' } : {}),
      'plan-check': () => call('submit_concerns', { concerns: ['Nothing is logged.'] }),
    },
  });
  const { body } = await run.question();
  expect(run.team.of('plan').map(({ news }) => news.includes('Nothing is logged.'))).toEqual([false, true]);
  expect(body).toContain("## The Curator's concerns\n\n- Nothing is logged.");
  expect(body).toContain('Logging is not asked for.');
  expect((await run.septet.cancel(run.runId)).status).toBe('cancelled');
  expect(run.repo.git('branch', '--list')).toBe('* main');
});

test('slow: a setup that fails asks before any model is called, and resume finds the mended file', async () => {
  const log = join(rig.now.stack.home.dir, 'notified');
  const notify = `printf '%s\\n' "$SEPTET_MESSAGE" >> '${log}'`;
  const run = await rig.start({ config: { notify, gate: { setup: 'echo no registry; exit 3' } } });
  expect(await run.question()).toMatchObject({ kind: 'setup', body: expect.stringContaining('no registry') });
  expect(run.team.asked).toEqual([]);

  run.configure({ notify });
  await run.septet.resume(run.runId);
  await run.delivered();
  const notified = () => (existsSync(log) ? readFileSync(log, 'utf8') : '');
  while (!notified().includes('delivered')) await new Promise((resolve) => setTimeout(resolve, 50));
  expect(notified().trim().split('\n')).toEqual([
    `Run ${run.runId}: The repository cannot be set up on its base commit`,
    `Run ${run.runId}: delivered, on the branch septet/${run.runId}`,
  ]);
});

test('an empty repository works, with the gate that the Architect proposes', async () => {
  const gate = { test: 'node --test' };
  const run = await rig.start({ files: null, script: { plan: ({ step }) => planOf(1, step > 0 ? { gate } : {}) } });
  const view = await run.delivered();
  expect(run.team.of('plan')[1]!.news).toContain('The gate needs a test command');
  expect(view.gateCommands).toEqual(gate);
  expect(run.repo.git('ls-tree', '--name-only', view.branch!)).toBe('part1.js\npart1.test.js');
});

test("the person's checkout is left alone, every seat sees AGENTS.md, and history holds no content", async () => {
  const planning = latch();
  const run = await rig.start({
    files: { ...PROJECT, 'AGENTS.md': 'Indent with tabs.' },
    script: { plan: () => planning.opened.then(() => undefined) },
  });
  run.repo.write({ 'sum.js': 'unsaved', 'new.txt': 'untracked' });
  const before = [run.repo.head(), run.repo.git('status', '--porcelain')];
  planning.open();
  const view = await run.delivered();
  expect([run.repo.head(), run.repo.git('status', '--porcelain')]).toEqual(before);
  expect(run.repo.git('rev-parse', view.branch!)).toBe(view.gates.at(-1)!.commit);
  expect(run.team.asked.filter(({ brief }) => !brief.includes('Indent with tabs.'))).toEqual([]);

  const history = JSON.stringify(await run.handle.fetchHistory(), (key, value) =>
    key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value,
  );
  expect(history).toContain(view.commit);
  for (const content of ['module.exports', 'Thinking it over', run.team.provider.key!])
    expect(history).not.toContain(content);
});

test('a note comes to a seat that can act on it, which must answer, whoever was at work', async () => {
  const sent = new Set<string>();
  const noting = async (text: string) => {
    if (!sent.has(text)) await run.septet.reply(run.runId, { text });
    sent.add(text);
  };
  const run: TestRun = await rig.start({
    script: {
      'plan-check': () => noting('Keep it small.').then(() => undefined),
      code: async (asked) => {
        await noting('Use tabs.');
        // Its first try in each round answers nothing.
        return [...buildPart(1), handOff(asked, asked.step === 0 ? { answers: [] } : {})];
      },
      break: () => noting('Rename the flag.').then(() => undefined),
    },
  });
  // The branch's name is taken, which holds the run in the middle of delivery.
  run.repo.git('branch', `septet/${run.runId}`);
  expect((await run.question()).kind).toBe('parked');
  expect(await run.septet.reply(run.runId, { text: 'And log it.' })).toMatchObject({ outcome: 'ignored', late: true });
  run.repo.git('branch', '-D', `septet/${run.runId}`);
  await run.septet.resume(run.runId);

  expect((await run.delivered()).plan!.markdown).toContain('## Your notes\n\n- Keep it small.\n  - Planned.');
  expect(run.team.of('code').map(({ news }) => /Not accepted[^]*### (M\d)/.exec(news)?.[1])).toEqual([
    ...[undefined, 'M2'],
    ...[undefined, 'M3'],
  ]);
  expect(run.team.of('validate')).toHaveLength(1);
  expect(run.team.of('curate')[0]!.brief).toContain('Use tabs.\n\nThe answer from Code: Done.');
  expect(await run.septet.report(run.runId)).toMatch(
    /Keep it small.\n {2}- The Architect: Planned.\n.*Use tabs.\n {2}- Code, at \w{7}: Done.\n.*Rename the flag.\n {2}- Code, with no change: Done.[^]*came too late.*And log it./,
  );
  await expect(run.septet.start({ task: 'More.', repo: 'http://me:secret@127.0.0.1:1/shop' })).rejects.toThrow(
    'give it as http://127.0.0.1:1/shop,',
  );
});

test("approval in advance does not adopt the Architect's gate commands", async () => {
  const run = await rig.start({ script: { plan: () => planOf(1, { gate: { test: 'true' } }) } });
  const { id, kind } = await run.question();
  expect([kind, run.team.of('code')]).toEqual(['gate', []]);
  await run.septet.reply(run.runId, { question: id, text: 'Keep them.' });
  expect((await run.delivered()).gateCommands?.test).toBe('node --test');
});
