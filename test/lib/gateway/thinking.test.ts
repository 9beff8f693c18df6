import { sse } from '../../support/providers';
import { rig, type Setup } from './rig';

const effortIn = (body: any): unknown => body.reasoning_effort ?? body.reasoning?.effort ?? body.output_config?.effort;

test.each<[Setup, string, string | undefined]>([
  ['anthropic', 'high', 'high'],
  ['openai', 'medium', 'medium'],
  ['openrouter', 'high', 'high'],
  ['deepseek', 'medium', 'high'],
  [{ dialect: 'mistral', model: 'mistral-medium-2604' }, 'medium', 'high'],
  [{ dialect: 'openrouter', model: 'qwen/qwen3.8-27b' }, 'high', 'xhigh'],
  [{ dialect: 'anthropic', effort: 'max' }, 'high', 'max'],
  [{ dialect: 'anthropic', model: 'claude-haiku-4-5' }, 'high', undefined],
  [{ dialect: 'openai', model: 'gpt-4.1' }, 'high', undefined],
  ['llamacpp', 'high', undefined],
])("%j gets a seat's effort of %s as %s", async (model, effort, sent) => {
  const { at, ask } = await rig({ model });
  await ask({ effort });
  expect(effortIn(at.model.requests[0]!.body)).toBe(sent);
});

test('OpenAI is asked for summaries, whose silence would pass for a stall, unless the account may not have them', async () => {
  const { at, ask } = await rig({ model: 'openai' });
  const message = 'Your organization must be verified to generate reasoning summaries.';
  at.model.queue.push({ error: { status: 400, body: { error: { message, param: 'reasoning.summary' } } } });
  await ask({ conversationId: 'long'.repeat(20) });
  await ask();
  expect(at.model.requests.map(({ body }) => body.reasoning?.summary)).toEqual(['auto', undefined, undefined]);
});

test("a seat's budget leaves its prompt room in the window", async () => {
  const { at, ask } = await rig({ model: { dialect: 'deepseek', contextTokens: 100_000 } });
  for (const length of [10, 140_000]) {
    await ask({ maxOutputTokens: 64_000, fitBudget: true, messages: [{ role: 'user', text: 'x'.repeat(length) }] });
  }
  const [short, long] = at.model.requests.map(({ body }) => body.max_tokens);
  expect([short, Math.round(long / 1000)]).toEqual([50_000, 30]);
});

test.each<[Setup, string[]]>([
  ['anthropic', ['1h', '1h']],
  ['openrouter', ['1h', '1h']],
  [{ dialect: 'openrouter', model: 'qwen/qwen4-max' }, []],
])('%j keeps a conversation with long pauses in its cache for %j', async (model, lifetimes) => {
  const { at, ask } = await rig({ model });
  await ask({ longCache: true });
  expect(JSON.stringify(at.model.requests[0]!.body).match(/(?<="ttl":")\w+/g) ?? []).toEqual(lifetimes);
});

test('an entry for an hour is booked at twice the input', async () => {
  const { at, ask, charges } = await rig({ model: 'anthropic' });
  const start = sse(
    { type: 'message_start', message: { usage: { cache_creation_input_tokens: 1e6 } } },
    'message_start',
  );
  at.model.respond = () => ({
    text: 'Done.',
    deliver: (response, events) => response.end(start + events.slice(1).join('')),
  });
  await ask({ longCache: true });
  await ask();
  expect(charges.map(({ settled }) => settled!.usd!.toFixed(1))).toEqual(['4.0', '2.5']);
});
