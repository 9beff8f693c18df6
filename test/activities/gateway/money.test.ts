import { sse } from '../../support/providers';
import { DOWN, FORMATS, latch, rig } from './rig';

const PRICE = { input: 10, output: 100, cachedInput: 1 };
const budgetOf = ({ body }: { body: any }): number => body.max_tokens ?? body.max_output_tokens;

describe.each(FORMATS)('%s', (dialect) => {
  test('a budget of 4,096 is sent as 4,096, and only lowered by the cap and the deadline', async () => {
    const { at, config, ask } = await rig({ model: { dialect, maxOutputTokens: 131_072 } });
    await ask({ maxOutputTokens: 4096 });
    await ask({ maxOutputTokens: 200_000 });
    config.models.model!.tokensPerSecond = 45;
    await ask({ maxOutputTokens: 200_000 });
    await ask({ maxOutputTokens: 4096 });
    expect(at.model.requests.map(budgetOf)).toEqual([4096, 131_072, 45 * (25 * 60 - 60), 4096]);
  });

  test('cached tokens are charged at their own price', async () => {
    const { at, ask, charges } = await rig({ model: { dialect, price: PRICE } });
    at.model.queue.push({ text: 'Done.', usage: { input: 1000, cached: 600, output: 50 } });
    await ask();
    expect(charges[0]!.settled!.usd).toBeCloseTo((400 * 10 + 600 + 50 * 100) / 1e6, 9);
  });

  test.each([null, { input: 0, output: 0 }, { input: -5, output: 0.5, cached: -1 }])(
    'usage of %j is estimated',
    async (usage) => {
      const { at, ask } = await rig({ model: dialect });
      at.model.queue.push({ text: 'word '.repeat(80), usage });
      const reply = await ask({ messages: [{ role: 'user', text: 'word '.repeat(800) }] });
      expect(reply.usage).toMatchObject({ cached: 0, output: 100 });
      expect(Math.round(reply.usage.input / 200)).toBe(5);
    },
  );
});

test('the worst case is reserved before each request, for the model that really runs', async () => {
  const { at, ask, charges } = await rig({
    coder: { dialect: 'deepseek', price: PRICE },
    spare: { dialect: 'llamacpp', maxOutputTokens: 1000 },
  });
  const reservedOnArrival: number[] = [];
  at.coder.respond = () => (reservedOnArrival.push(charges.length), DOWN);
  at.spare.respond = () => (reservedOnArrival.push(charges.length), { text: 'Done.' });
  const { usage } = await ask();

  expect(reservedOnArrival).toEqual([1, 2]);
  expect(charges).toMatchObject([
    { model: 'coder', lab: 'deepseek', settled: { usd: 0, usage: { input: 0, output: 0 } } },
    { model: 'spare', lab: 'alibaba', usd: null, settled: { usd: null, usage } },
  ]);
  expect(charges[0]!.usd).toBeGreaterThan((4096 * 100) / 1e6);
  expect(charges[0]!.tokens - charges[1]!.tokens).toBe(4096 - 1000);
});

test('an abort does not wait for the meter, and what it reserves later is given back', async () => {
  const { at, ask } = await rig({ model: 'deepseek' });
  const [reserved, settled, controller] = [latch(), latch(), new AbortController()];
  const settle = jest.fn(async () => settled.release());
  const asked = ask({
    signal: controller.signal,
    meter: { reserve: () => reserved.released.then(() => ({ settle })) },
  });

  controller.abort('left');
  await expect(asked).rejects.toBe('left');
  reserved.release();
  await settled.released;

  expect(settle).toHaveBeenCalledWith({ usd: 0, usage: { input: 0, cached: 0, cacheWrite: 0, output: 0 } });
  expect(at.model.requests).toEqual([]);
});

test('a Responses answer that used its whole budget was cut off, whatever the server calls it', async () => {
  const { at, ask } = await rig({ model: 'openai' });
  at.model.queue.push(...[4095, 4096].map((output) => ({ text: 'Once upon', usage: { input: 100, output } })));
  expect([(await ask()).finish, (await ask()).finish]).toEqual(['done', 'length']);
});

test('a long prompt pays its surcharge', async () => {
  const { at, ask, charges } = await rig({ grok: 'xai' });
  at.grok.queue.push(...[200_000, 250_000].map((input) => ({ text: 'Done.', usage: { input, output: 1000 } })));
  await ask();
  await ask();
  expect(charges.map(({ settled }) => settled!.usd)).toEqual([0.406, 1.012]);
});

test('a cost that the provider reports stands, and so does reasoning that only its total counts', async () => {
  const { at, ask, charges } = await rig({ routed: 'openrouter' });
  const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 610, cost: 0.25 };
  at.routed.queue.push({
    deliver: (response) => response.end(sse({ choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }], usage })),
  });
  await ask();
  expect(charges[0]!.settled).toMatchObject({ usd: 0.25, usage: { input: 100, output: 510 } });
});
