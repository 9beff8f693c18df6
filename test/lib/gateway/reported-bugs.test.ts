// One test for each way in which users of other agents have reported that a provider broke their conversation.
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { type Answer, holdAfter, sse } from '../../support/providers';
import { latch, reads, rig } from './rig';

const refusal = (status: number, error: object): Answer => ({ error: { status, body: { error } } });
const lastBody = (provider: { requests: { body: any }[] }): any => provider.requests.at(-1)!.body;
const answers = (body: any): any[] => body.messages.filter(({ role }: any) => role === 'assistant');

test('B1: OpenAI is asked through Responses, since Chat refuses tools', async () => {
  const { at, config, ask, failure } = await rig({ gpt: { dialect: 'openai', effort: 'high' } });
  await ask();
  expect(at.gpt.requests[0]).toMatchObject({
    path: '/v1/responses',
    body: { store: false, reasoning: { effort: 'high' } },
  });

  config.providers['gpt-host']!.api = 'chat';
  expect((await failure()).message).toContain('Function tools with reasoning_effort are not supported');
});

test('B2: after an edit, Claude is refused once, and keeps the thinking that comes after it', async () => {
  const { at, step } = await rig({ claude: 'anthropic' });
  at.claude.queue.push(reads('Before.', 'a'), reads('After.', 'b'), reads('Later.', 'c'));
  await step();
  for (let n = 0; n < 3; n++) await step({ system: 'Another prompt.' });

  expect(at.claude.refusals).toEqual([expect.stringContaining('bound to a different conversation')]);
  expect(answers(lastBody(at.claude)).map(({ content }) => content[0].thinking)).toEqual([
    undefined,
    'After.',
    'Later.',
  ]);
});

test('B3: DeepSeek gets its reasoning_content back, and an empty one for another lab', async () => {
  const { at, step } = await rig({ deepseek: 'deepseek', other: 'zai' });
  at.deepseek.queue.push(reads('Mine.', 'a'));
  at.other.queue.push(reads('Theirs.', 'b'));
  await step();
  await step({ models: ['other'] });
  await step();

  const body = lastBody(at.deepseek);
  expect(answers(body).map((message) => message.reasoning_content)).toEqual(['Mine.', '']);
  expect(at.deepseek.refusals).toEqual([]);

  delete answers(body)[0].reasoning_content;
  const headers = { authorization: `Bearer ${at.deepseek.key}` };
  const without = await fetch(`${at.deepseek.baseUrl}/chat/completions`, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
  });
  expect([without.status, await without.text()]).toEqual([400, expect.stringContaining('must be passed back')]);
});

test('B4: Kimi gets reasoning_content on a call that had none, and its own ids', async () => {
  const { at, step } = await rig({ kimi: 'kimi' });
  at.kimi.queue.push(reads('', 'a'));
  await step();
  await step();
  expect(answers(lastBody(at.kimi))).toMatchObject([
    { reasoning_content: '', tool_calls: [{ id: 'functions.read:0' }] },
  ]);
});

test.each(['anthropic', 'kimi', 'deepseek', 'qwen', 'zai'] as const)(
  'B5: %s is never forced to call',
  async (dialect) => {
    const { at, ask } = await rig({ model: dialect });
    await ask();
    await ask({ options: { tool_choice: 'required' } });
    await ask({ options: { tool_choice: { type: 'function', function: { name: 'read' } } } });
    expect(at.model.requests.map(({ body }) => body.tool_choice ?? 'auto')).toEqual(['auto', 'auto', 'auto']);
  },
);

test("B6: Gemini gets its signature on its own call, and the placeholder on another lab's", async () => {
  const { at, step } = await rig({ gemini: 'gemini', other: 'deepseek' });
  at.gemini.queue.push(reads('', 'a', 'b'));
  at.other.queue.push(reads('Theirs.', 'c'));
  await step();
  await step({ models: ['other'] });
  await step();

  const calls = answers(lastBody(at.gemini)).flatMap((message) => message.tool_calls);
  expect(calls.map((call) => call.extra_content?.google.thought_signature)).toEqual([
    expect.stringMatching(/^sig_/),
    undefined,
    'skip_thought_signature_validator',
  ]);
});

test("B7: Gemini's calls count although they have no index and end with stop", async () => {
  const { at, ask } = await rig({ gemini: 'gemini' });
  at.gemini.queue.push(reads('', 'a', 'b'));
  const calls = [{ arguments: '{"path":"a"}' }, { arguments: '{"path":"b"}' }];
  expect(await ask()).toMatchObject({ finish: 'done', message: { calls } });
});

test("B8: Claude takes over from Kimi's ids, even two that differ only in punctuation", async () => {
  const { at, step } = await rig({ kimi: 'kimi', claude: 'anthropic' });
  at.kimi.queue.push({ calls: ['functions.read:0', 'functions:read.0'].map((id) => ({ id, name: 'read' })) });
  await step();
  await step({ models: ['claude'] });

  const [, asked, answered] = lastBody(at.claude).messages;
  const ids = asked.content.map(({ id }: any) => id);
  expect(new Set(ids).size).toBe(2);
  expect(answered.content.slice(0, 2).map((block: any) => block.tool_use_id)).toEqual(ids);
});

test.each(['mistral', 'vllm'] as const)(
  "B9: Mistral's models at %s get stable ids of nine characters",
  async (dialect) => {
    const { at, step } = await rig({ other: 'deepseek', mistral: { dialect, model: 'devstral-2' } });
    at.other.queue.push(reads('Theirs.', 'a'));
    await step();
    await step({ models: ['mistral'] });
    await step({ models: ['mistral'] });

    const ids = at.mistral.requests.map(({ body }) => answers(body)[0].tool_calls[0].id);
    expect(ids).toEqual([expect.stringMatching(/^[a-zA-Z0-9]{9}$/), ids[0]]);
  },
);

test('B10: an id that the provider repeats is two calls, each with its own result', async () => {
  const { at, step } = await rig({ kimi: 'vllm' });
  at.kimi.queue.push(...['a', 'b'].map((path) => ({ calls: [{ id: 'read_0', name: 'read', arguments: { path } }] })));
  const ids = [await step(), await step()].map(({ message }) => message.calls[0]!.id);
  await step();

  expect(ids[0]).not.toBe(ids[1]);
  expect(ids.join('')).toMatch(/^\w+$/);
  const results = lastBody(at.kimi).messages.filter(({ role }: any) => role === 'tool');
  expect(results.map(({ content }: any) => content)).toEqual(['Result of {"path":"a"}', 'Result of {"path":"b"}']);
});

test('B11: Mistral gets only fields that it knows', async () => {
  const { at, ask } = await rig({ mistral: 'mistral' });
  await ask({ options: { seed: 7, temperature: 0 } });
  expect(lastBody(at.mistral)).toMatchObject({ max_tokens: 4096, random_seed: 7, temperature: 0 });
});

test("B12: an overload inside Claude's stream discards the answer and its calls", async () => {
  const { at, ask, failure } = await rig({ claude: 'anthropic' });
  const overloaded = sse({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }, 'error');
  at.claude.queue.push({
    ...reads('Hm.', 'never-run'),
    deliver: (response, events) => response.end(events.slice(0, -2).join('') + overloaded),
  });
  expect((await ask()).message).toMatchObject({ text: 'Hello from anthropic.', calls: [] });

  at.claude.queue.push({ deliver: (response) => response.end(overloaded) });
  expect(await failure()).toMatchObject({ kind: 'outage', message: expect.stringContaining('Overloaded') });
});

test("B13: Kimi's empty balance is not retried, and a standby takes over at once", async () => {
  const { at, ask, failure } = await rig({ kimi: 'kimi', spare: 'zai' });
  at.kimi.respond = () => refusal(429, { type: 'exceeded_current_quota_error', message: 'Your account is suspended' });
  expect((await failure({ models: ['kimi'] })).kind).toBe('no-credit');
  expect(at.kimi.requests).toHaveLength(1);
  expect((await ask()).message.by.name).toBe('spare');
});

test("B14: insufficient_quota is a minute's throttle at Qwen, and an empty account at OpenAI", async () => {
  const { at, failure } = await rig({ qwen: 'qwen', gpt: 'openai' });
  at.qwen.respond = at.gpt.respond = () =>
    refusal(429, { type: 'insufficient_quota', message: 'You exceeded your quota' });
  const throttled = await failure({ models: ['qwen'] });
  expect(throttled.kind).toBe('rate-limit');
  expect(throttled.retryAfterMs).toBeGreaterThan(30_000);
  expect((await failure({ models: ['gpt'] })).kind).toBe('no-credit');
});

test("B15: Anthropic's spend cap is no credit, although it comes as 400", async () => {
  const { at, failure } = await rig({ claude: 'anthropic' });
  const message = 'You have reached your specified API usage limits.';
  at.claude.queue.push(refusal(400, { type: 'invalid_request_error', message }));
  expect((await failure()).kind).toBe('no-credit');
});

test("B16: Z.ai's overload is an outage in any language, and the key stays in use", async () => {
  const { at, ask, failure } = await rig({ glm: 'zai' });
  at.glm.queue.push(refusal(429, { code: '1305', message: '该模型当前访问量过大，请您稍后再试' }));
  expect(await failure()).toMatchObject({ kind: 'outage', message: expect.stringContaining('访问量过大') });
  expect((await ask()).finish).toBe('done');
});

describe('B17', () => {
  const keepAlive =
    (forMs: number, ping: string): Answer['deliver'] =>
    async (response, events) => {
      for (const end = Date.now() + forMs; Date.now() < end && !response.destroyed; await sleep(25))
        response.write(ping);
      response.end(events.join(''));
    };
  const PINGS = [
    ['deepseek', ': keep-alive\n\n'],
    ['deepseek', sse({ choices: [{ delta: { content: '' } }] })],
    ['openai', sse({ type: 'keepalive' }, 'keepalive')],
    ['anthropic', sse({ type: 'ping' }, 'ping')],
  ] as const;

  test.each(PINGS)("%s's keep-alives do not hold a stalled stream open (%j)", async (dialect, ping) => {
    const { at, failure } = await rig({ model: dialect }, { outputStall: '200ms' });
    at.model.queue.push({ deliver: keepAlive(Infinity, ping) });
    expect(await failure()).toMatchObject({ kind: 'outage', message: expect.stringContaining('no output for 0.2 s') });
  });

  test('keep-alives carry a healthy stream past the limit on bytes', async () => {
    const replies = PINGS.map(async ([dialect, ping]) => {
      const { at, ask } = await rig({ model: dialect }, { byteStall: '2s' });
      at.model.queue.push({ text: 'Worth the wait.', deliver: keepAlive(3200, ping) });
      return (await ask()).message.text;
    });
    expect(new Set(await Promise.all(replies))).toEqual(new Set(['Worth the wait.']));
  });

  test('silence ends a request, before the headers and after them', async () => {
    const silences: Answer['deliver'][] = [() => undefined, holdAfter(1, latch().released)];
    const errors = silences.map(async (deliver) => {
      const { at, failure } = await rig({ model: 'deepseek' }, { byteStall: '200ms' });
      at.model.queue.push({ deliver });
      return failure();
    });
    const stalled = { kind: 'outage', message: expect.stringContaining('nothing arrived for 0.2 s') };
    expect(await Promise.all(errors)).toMatchObject([stalled, stalled]);
  });
});

test("B18: a slow local model is held to byteStall, not to the HTTP client's own timeouts", async () => {
  const { at, ask } = await rig({ slow: 'ollama' }, { byteStall: '1h' });
  const usual = getGlobalDispatcher();
  setGlobalDispatcher(new Agent({ headersTimeout: 1, bodyTimeout: 1 }));
  at.slow.respond = () => sleep(1200, { text: 'At last.' });
  try {
    expect((await ask()).message.text).toBe('At last.');
  } finally {
    setGlobalDispatcher(usual);
  }
});

test("B19: Claude 4.5 thinks in its own tool turn, and finishes another lab's without", async () => {
  const { at, step } = await rig({ claude: { dialect: 'anthropic', model: 'claude-opus-4-5' }, other: 'deepseek' });
  at.claude.queue.push(reads('Mine.', 'a'), { text: 'Done.' }, reads('Unasked.', 'c'), { text: 'Done again.' });
  at.other.queue.push(reads('Theirs.', 'b'));
  for (const model of ['claude', 'claude', 'other', 'claude', 'claude', 'claude']) await step({ models: [model] });

  expect(at.claude.refusals).toEqual([]);
  expect(at.claude.requests.map(({ body }) => body.thinking?.budget_tokens)).toEqual([
    2048,
    2048,
    undefined,
    undefined,
    2048,
  ]);
});

test("B20: Ollama's answer to a part of the prompt is not taken, and its complaint is an overflow", async () => {
  const { at, ask, failure } = await rig({ llama: 'ollama' });
  const messages = [{ role: 'user' as const, text: 'word '.repeat(20_000) }];
  at.llama.queue.push({ text: 'Eh?', usage: { input: 4096, output: 2 } }, { text: 'Fine.' });

  expect((await failure({ messages })).message).toMatch(/read 4096 tokens.*context size/);
  expect((await ask({ messages })).warnings).toEqual([]);

  at.llama.queue.push(refusal(500, { message: 'no user query found in messages' }));
  expect((await failure({ messages })).kind).toBe('overflow');
});

test("another server's low count of the prompt gets a warning, and is not believed", async () => {
  const { at, ask } = await rig({ local: 'vllm' });
  at.local.queue.push({ text: 'Eh?', usage: { input: 4096, output: 2 } });
  const cut = await ask({ messages: [{ role: 'user', text: 'word '.repeat(20_000) }] });
  expect(cut.warnings).toEqual([expect.stringMatching(/read 4096 tokens.*context size/)]);
  expect(cut.usage.input).toBeGreaterThan(20_000);
});
