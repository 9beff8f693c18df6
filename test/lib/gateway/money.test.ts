import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, type Dialect, sse } from '../../support/providers';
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
    meter: { reserve: () => (controller.abort('left'), reserved.released.then(() => ({ settle }))) },
  });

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

const billing =
  (usage: object): NonNullable<Answer['deliver']> =>
  (response) =>
    response.end(
      sse({
        choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }],
        usage: { prompt_tokens: 1000, completion_tokens: 100, ...usage },
      }),
    );

test.each([
  [{ cost: 0.015, is_byok: true, cost_details: { upstream_inference_cost: 0.3 } }, 0.315],
  [{ cost: 0, is_byok: true, cost_details: { upstream_inference_cost: 0.3 } }, 0.3],
  [{ cost: 0.015, cost_details: { upstream_inference_cost: 0.3 } }, 0.315],
  [{ cost: 0.3, is_byok: false, cost_details: { upstream_inference_cost: 0.3 } }, 0.3],
  [{ cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: null } }, 0.007],
])("a lab's own bill is added to OpenRouter's fee: %j", async (usage, usd) => {
  const { at, ask, charges } = await rig({ routed: 'openrouter' });
  at.routed.queue.push({ deliver: billing(usage) });
  await ask();
  expect(charges[0]!.settled!.usd).toBeCloseTo(usd, 9);
});

test('an unlisted model is booked at its reported cost, and even its first request is reserved for in dollars', async () => {
  const { at, ask, charges } = await rig({ routed: { dialect: 'openrouter', model: 'lab/new' } });
  at.routed.queue.push(...[0.02, 0.1, 0.05].map((cost) => ({ deliver: billing({ cost }) })));
  for (let n = 0; n < 3; n++) await ask();
  const [first, second, third] = charges;
  expect(first).toMatchObject({ usd: null, usdIfBilled: second!.usd });
  expect(second!.usd).toBeGreaterThan(0.6);
  expect(third!.usd).toBeGreaterThan(4 * second!.usd!);
  expect(charges.map(({ settled }) => settled!.usd)).toEqual([0.02, 0.1, 0.05]);
});

test('a least fee raises no reservation, and a dear host does so only for a while', async () => {
  const { at, ask, charges } = await rig({ routed: 'openrouter' });
  const bills = [{ prompt_tokens: 5, cost: 1 }, { cost: 0.06 }, ...Array(11).fill({ cost: 0.006 })];
  at.routed.queue.push(...bills.map((usage) => ({ deliver: billing(usage) })));
  for (let n = 0; n < bills.length; n++) await ask();
  const times = charges.map(({ usd }) => Math.round(usd! / charges[0]!.usd!));
  expect([times[1], times[2], times[12]]).toEqual([1, 10, 1]);
});

test('a server that has sent no bill is not expected to', async () => {
  const { ask, charges } = await rig({ local: 'vllm' });
  await ask();
  await ask();
  expect(charges.map(({ usd, usdIfBilled }) => [usd, Boolean(usdIfBilled)])).toEqual([
    [null, true],
    [null, false],
  ]);
});

test('reasoning that a broken stream only summed up is booked by the time that it took', async () => {
  const { at, ask, charges } = await rig({ model: { dialect: 'openai', price: PRICE, tokensPerSecond: 500 } });
  at.model.queue.push({
    reasoning: 'Pondering.',
    text: 'Lost.',
    async deliver(response, events) {
      await sleep(1050);
      response.end(events.slice(0, events.findIndex((event) => event.includes('summary_text.delta')) + 1).join(''));
    },
  });
  await ask();
  expect(charges[0]!.settled!.usage.output).toBeGreaterThanOrEqual(500);
});

describe('a stream that ignores its budget is stopped, and booked within its reservation', () => {
  const piece = 'x'.repeat(1000);
  const chat = (delta: object): string => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;
  const FLOOD_BYTES = 50e6;

  async function flood(dialect: Dialect, answer: Answer, split: (events: string[]) => [string, string]) {
    const { at, ask, charges } = await rig({ model: { dialect, price: PRICE } });
    let sent = 0;
    at.model.queue.push({
      ...answer,
      async deliver(response, events) {
        const [start, repeated] = split(events);
        const batch = repeated.repeat(50);
        for (response.write(start); sent < FLOOD_BYTES && !response.destroyed; sent += batch.length) {
          await new Promise((resolve) => response.write(batch, resolve));
        }
        response.end();
      },
    });
    const { finish, message } = await ask();
    expect(finish).toBe('length');
    expect(sent).toBeLessThan(FLOOD_BYTES / 2);
    expect(JSON.stringify(message).length).toBeLessThan(200_000);
    expect(charges).toHaveLength(1);
    expect(charges[0]!.settled!.usage.output).toBeGreaterThanOrEqual(
      [message.text, ...message.calls.map((call) => call.arguments)].join('').length / 4,
    );
    expect(charges[0]!.settled!.usd).toBeLessThanOrEqual(charges[0]!.usd! * 1.01);
    return { text: message.text, booked: charges[0]!.settled!.usage.output };
  }

  test('text of which each byte is a token', async () => {
    const { text, booked } = await flood('deepseek', {}, () => ['', chat({ content: '1,2,'.repeat(100) })]);
    expect(text.length / booked).toBeCloseTo(1, 0);
  });

  describe.each(FORMATS)('%s', (dialect) => {
    test.each<[string, Answer]>([
      ['text', { text: piece }],
      ['a tool call', { calls: [{ name: 'read', arguments: { path: piece } }] }],
    ])('%s', (_what, answer) =>
      flood(dialect, answer, (events) => {
        const at = events.findIndex((event) => event.includes('xxx'));
        return [events.slice(0, at).join(''), events[at]!];
      }),
    );
  });

  test.each([
    ['one event without end', 'data: {"choices":[{"delta":{"content":"', piece],
    ['encrypted reasoning', '', chat({ reasoning_details: [{ type: 'reasoning.encrypted', data: piece }] })],
    ['a call with no name', '', chat({ tool_calls: [{ index: 0, function: { arguments: piece } }] })],
    ['calls without number', '', chat({ tool_calls: [{ function: { name: 'a' } }] })],
  ])('%s', (_what, start, repeated) => flood('deepseek', {}, () => [start, repeated]));
});
