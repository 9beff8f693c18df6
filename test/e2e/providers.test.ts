import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { breakAfter } from '../support/providers';
import { useRig } from '../support/runs';
import { type Asked, buildPart, call, handOff, startTeam, type Team } from '../support/team';

const rig = useRig();
const DOWN = { error: { status: 500, body: { error: { message: 'A bad afternoon.' } } } };
const QUICK = { gateway: { cooldown: '200ms' } };

test('slow: a provider that answers 500 for a while only delays the run, which says why it waits', async () => {
  let down = true;
  const run = await rig.start({
    config: QUICK,
    script: { code: ({ step }) => (step === 1 && down ? DOWN : undefined) },
  });
  const waiting = await run.until(
    ({ assignments, time }) => assignments.at(-1)?.doing.includes('A bad afternoon.') && time.providers > 2000,
  );
  expect(waiting.status).toBe('running');
  const { outage } = await run.until((view) => view.outage);
  expect(outage).toEqual({ message: expect.stringContaining('A bad afternoon.'), nextTry: expect.any(String) });
  down = false;
  const view = await run.delivered();
  expect(run.team.of('code').filter(({ step }) => step === 0)).toHaveLength(1);
  expect([view.outage, view.time.providers > 2000]).toEqual([undefined, true]);
  expect(view.spend.lines.find(({ seat }) => seat === 'code')).toMatchObject({ requests: 2, usd: expect.any(Number) });
});

test("when Code's provider dies in mid-conversation, the standby of another lab and dialect finishes it", async () => {
  const spare = await startTeam({}, 'anthropic');
  const config = ({ config: { providers, models } }: Team) => ({
    ...QUICK,
    providers: { ...providers, spare: spare.provider.config },
    models: {
      ...models,
      code: { ...models.code, standby: ['breaker', 'spare'] },
      spare: { provider: 'spare', model: 'claude-sonnet-5-5', lab: 'spare-lab' },
    },
  });
  try {
    const run = await rig.start({
      config,
      env: spare.env,
      script: { code: ({ step }) => (step > 0 ? DOWN : undefined) },
    });
    const view = await run.delivered();
    expect(spare.asked).toMatchObject([{ duty: 'code', step: 1 }]);
    expect(spare.provider.refusals).toEqual([]);
    // The Breaker's lab judges Code, so it was passed over, although it comes first.
    expect(view.stages[0]!.wrote).toEqual(['code-lab', 'spare-lab']);
  } finally {
    await spare.provider.close();
  }
});

test('slow: a refusal moves a seat to its standby, and parks one that has none', async () => {
  let refusing = true;
  const run = await rig.start({
    config: ({ config: { models } }: Team) => ({
      models: {
        ...models,
        code: { ...models.code, standby: ['spare'] },
        spare: { ...models.code, model: 'spare', lab: 'spare-lab' },
      },
    }),
    script: {
      code: ({ model }) => (model === 'code' ? { refused: true } : undefined),
      break: () => (refusing ? { refused: true } : undefined),
    },
  });
  expect(await run.question()).toMatchObject({ kind: 'parked', body: expect.stringContaining('safety filter') });
  expect(run.team.of('break')).toHaveLength(1);
  refusing = false;
  await run.septet.resume(run.runId);
  const { warnings } = await run.delivered();
  expect(warnings).toContainEqual(expect.stringMatching(/^code .* safety filter.* spare took over/));
  expect(run.team.of('code').map(({ model }) => model)).toEqual(['code', 'spare', 'spare']);
});

test('slow: a wrong key parks the run, and resume picks up the corrected one', async () => {
  const run = await rig.start({
    script: { 'plan-check': () => void (run.team.provider.key = 'sk-rotated-0123456789') },
  });
  const [variable, oldKey] = Object.entries(run.team.env)[0]!;
  const { kind, body } = await run.question();
  expect([kind, (await run.septet.status(run.runId)).status]).toEqual(['parked', 'parked']);
  expect(body).toMatch(/key/i);
  expect(body).not.toContain(oldKey);

  run.env[variable] = 'sk-rotated-0123456789';
  await run.septet.resume(run.runId);
  await run.delivered();
});

test('parallel seats cannot overshoot the money limit, share one question, and go on when it is raised', async () => {
  const usage = { input: 100, output: 8000 };
  const decisions = [{ question: 'Which?', options: ['This', 'That'] }];
  const votes = [{ decision: 'D1', option: 'A', reason: 'Why not.' }];
  const run = await rig.start({
    config: { limits: { usd: 0.15 } },
    script: {
      plan: ({ step }) => (step === 0 ? call('call_meeting', { decisions }) : undefined),
      opinion: () => ({ usage, calls: [call('submit_votes', { votes })] }),
    },
  });
  const question = await run.question();
  expect(question.title).toBe('The run has reached its spending limit');
  const { usd } = await run.until(({ assignments }) => assignments.every(({ status }) => status !== 'working'));
  expect(usd).toBeGreaterThan(0.05);
  expect(usd).toBeLessThanOrEqual(0.15);

  await run.septet.resume(run.runId);
  const again = await run.question();
  expect(again.actions.approve).toBe('raise it to $0.30');
  run.configure({ limits: { usd: 5 } });
  await run.septet.approve(run.runId, { question: again.id });
  const { spend } = await run.delivered();
  expect(spend.limitUsd).toBe(5);
  expect(run.team.of('opinion')).toHaveLength(7);
});

test('broken, cut-off and malformed replies run nothing, and are asked for again', async () => {
  const trap = call('shell', { cmd: 'touch trap' });
  const replies = [
    { calls: [trap], deliver: breakAfter(3) },
    { calls: [trap], cutOff: true },
    [call('write_file', '{"path": "a", "content'), call('write_file', { path: 5 }), call('teleport')],
  ];
  const run = await rig.start({ script: { code: (asked) => replies.shift() ?? [...buildPart(1), handOff(asked)] } });
  const view = await run.delivered();
  const [first, , afterCut, afterMalformed] = run.team.of('code');
  expect(afterCut!.news).toContain('cut off at the output limit');
  expect(afterCut!.body.max_tokens).toBeGreaterThanOrEqual(first!.body.max_tokens);
  expect(afterMalformed!.news).toMatch(/not valid JSON[^]*Wrong arguments for write_file[^]*There is no tool teleport/);
  expect(run.repo.git('ls-tree', '--name-only', view.branch!)).not.toContain('trap');
  expect(run.team.provider.refusals).toEqual([]);
});

test('slow: a full context goes on from a summary, and an overflow from a digest', async () => {
  const overflow = {
    error: { status: 400, body: { error: { message: "This model's maximum context length is 9000 tokens" } } },
  };
  const code = (asked: Asked) => {
    const { brief, news, step } = asked;
    if (news.includes('context is nearly full')) return { text: 'I wrote part 1.' };
    if (brief.includes('echo marker')) return handOff(asked);
    if (brief.includes('I wrote part 1.')) return step < 3 ? call('shell', { cmd: 'echo marker' }) : overflow;
    const filler = call('shell', { cmd: 'yes filler | head -c 12000' });
    return step === 0 ? buildPart(1) : filler;
  };
  const run = await rig.start({
    script: { code },
    config: ({ config: { models } }) => ({ models: { ...models, code: { ...models.code, contextTokens: 16_000 } } }),
  });
  await run.delivered();
  const openings = run.team.of('code').filter(({ step }) => step === 0);
  expect(openings).toHaveLength(3);
  for (const { brief } of openings) expect(brief).toContain('The approved plan');
});

test('a hosted model with no price is sent nothing until the person agrees, even with the plan approved', async () => {
  let reached = 0;
  // The address is never dialled: this proxy drops all that is meant for it.
  const proxy = createServer((socket) => void (reached++, socket.destroy())).unref();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const run = await rig.start({
    env: { HTTPS_PROXY: '', https_proxy: `127.0.0.1:${(proxy.address() as AddressInfo).port}`, no_proxy: 'localhost' },
    config: ({ config: { providers, models } }: Team) => ({
      providers: { ...providers, far: { baseUrl: 'https://203.0.113.9/v1' } },
      models: { ...models, architect: { provider: 'far', model: 'new' } },
    }),
  });
  expect(await run.question()).toMatchObject({ title: 'A hosted model has no known price' });
  await run.septet.resume(run.runId);
  const again = await run.question();
  expect([again.title, reached]).toEqual(['A hosted model has no known price', 0]);
  await run.septet.approve(run.runId, { question: again.id });
  await run.until(() => reached > 0);
  await run.septet.cancel(run.runId);
  proxy.close();
});
