import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import OpenAI from 'openai';
import { type RunningEndpoint, serveGateway } from '../../../lib/gateway/endpoint/listen';
import { breakAfter, type Dialect, holdAfter } from '../../support/providers';
import { DOWN, FORMATS, latch, READ, reads, rig, type Setup } from './rig';

const TOKEN = 'the-gateway-token';
const HELLO = { model: 'model', messages: [{ role: 'user' as const, content: 'Hello' }] };
const TOOLS = [{ type: 'function' as const, function: READ }];

const running: RunningEndpoint[] = [];
afterEach(() => Promise.all(running.splice(0).map((endpoint) => endpoint.close())));

async function serve<Name extends string>(setups: Record<Name, Setup>) {
  const { at, config, env } = await rig(setups);
  const log: string[] = [];
  const start = async () => {
    const endpoint = await serveGateway({
      config,
      env,
      token: TOKEN,
      host: '127.0.0.1',
      port: 0,
      log: (line) => log.push(line),
    });
    running.push(endpoint);
    return new OpenAI({ baseURL: endpoint.url, apiKey: TOKEN, maxRetries: 0 });
  };
  const client = await start();
  const post = (body: unknown, authorization = `Bearer ${TOKEN}`) =>
    fetch(`${client.baseURL}/chat/completions`, {
      method: 'POST',
      headers: authorization ? { authorization } : {},
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  return { at, client, post, log, start };
}

async function errorOf(sent: Promise<Response>): Promise<{ status: number; code: string; message: string }> {
  const response = await sent;
  const { error } = (await response.json()) as any;
  expect(error).toMatchObject({ type: expect.any(String), message: expect.any(String) });
  return { status: response.status, ...error };
}

describe.each<Dialect>([...FORMATS, 'gemini', 'mistral', 'openrouter'])('in front of %s', (dialect) => {
  test.each([false, true])(
    'a client that keeps no reasoning holds a tool conversation (stream: %s)',
    async (stream) => {
      const { at, client } = await serve({ model: dialect });
      at.model.queue.push(
        { ...reads('Two files matter.', 'a', 'é'), text: 'Looking.' },
        { text: 'Fixed.', usage: { input: 90, cached: 60, output: 7 } },
      );
      const messages: any[] = [
        { role: 'developer', content: 'Be brief.' },
        { role: 'user', content: [{ type: 'text', text: 'Go' }] },
      ];
      const ask = () => {
        const body = { model: 'model', messages, tools: TOOLS };
        const { completions } = client.chat;
        return stream
          ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
          : completions.create(body);
      };

      const [first] = (await ask()).choices;
      const { content, tool_calls: calls } = first!.message;
      expect([first!.finish_reason, content]).toEqual(['tool_calls', 'Looking.']);
      expect(calls).toMatchObject(
        ['a', 'é'].map((path) => ({ function: { name: 'read', arguments: `{"path":"${path}"}` } })),
      );

      messages.push({ role: 'assistant', content, tool_calls: calls });
      messages.push(...calls!.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'ok' })));
      expect(await ask()).toMatchObject({
        model: 'model',
        choices: [{ finish_reason: 'stop', message: { content: 'Fixed.' } }],
        usage: {
          prompt_tokens: 90,
          completion_tokens: 7,
          total_tokens: 97,
          prompt_tokens_details: { cached_tokens: 60 },
        },
      });
      expect(at.model.refusals).toEqual([]);
      expect(JSON.stringify(at.model.requests[1]!.body)).toContain(
        dialect === 'gemini' ? '"sig_' : 'Two files matter.',
      );
      expect(JSON.stringify(at.model.requests)).not.toContain(TOKEN);
    },
  );

  test('a conversation outlives a restart of the endpoint', async () => {
    const { at, client, start } = await serve({ model: dialect });
    at.model.queue.push(reads('Hm.', 'a'));
    const { message } = (await client.chat.completions.create({ ...HELLO, tools: TOOLS })).choices[0]!;
    const result = { role: 'tool' as const, tool_call_id: message.tool_calls![0]!.id, content: 'ok' };
    await (
      await start()
    ).chat.completions.create({ ...HELLO, tools: TOOLS, messages: [...HELLO.messages, message, result] });

    expect(at.model.refusals).toEqual([]);
    if (dialect === 'deepseek') expect(at.model.requests[1]!.body.messages[1].reasoning_content).toBe('Hm.');
  });
});

describe.each(FORMATS)('streams from %s', (dialect) => {
  const LONG = { reasoning: 'Hm.', text: 'First half, second half.' };
  const untilFirstHalf = (events: string[]): number => events.findIndex((event) => event.includes('First half')) + 1;

  test('reach the client while the model still writes, and end when the client leaves', async () => {
    const { at, client } = await serve({ model: dialect });
    const closed = latch();
    at.model.queue.push({
      ...LONG,
      deliver: (response, events) =>
        holdAfter(untilFirstHalf(events), latch().released)!(response.on('close', closed.release), events),
    });

    let reasoning = '';
    for await (const chunk of await client.chat.completions.create({ ...HELLO, stream: true })) {
      const delta: any = chunk.choices[0]!.delta;
      reasoning += delta.reasoning_content ?? '';
      if (delta.content) break;
    }
    await closed.released;
    expect(reasoning).toBe('Hm.');
  });

  test("end in an error when they break, and never in a second model's text", async () => {
    const { at, post } = await serve({ model: { dialect, standby: ['spare'] }, spare: 'zai' });
    at.model.queue.push({
      ...LONG,
      deliver: (response, events) => breakAfter(untilFirstHalf(events))!(response, events),
    });

    const events = (await (await post({ ...HELLO, stream: true })).text()).trim().split('\n\n');

    expect(events.at(-2)).toContain('First half');
    expect(JSON.parse(events.at(-1)!.slice('data: '.length)).error.code).toBe('provider_unavailable');
    expect([at.model.requests.length, at.spare.requests.length]).toEqual([1, 0]);
  });

  test('come from the standby when they break before the first piece', async () => {
    const { at, client, log } = await serve({ model: { dialect, standby: ['spare'] }, spare: 'zai' });
    at.model.queue.push({ ...LONG, deliver: breakAfter(1) });
    const answer = await client.chat.completions.stream(HELLO).finalChatCompletion();
    expect(answer).toMatchObject({ model: 'spare', choices: [{ message: { content: 'Hello from zai.' } }] });
    expect(log).toEqual([expect.stringContaining('Asking spare instead')]);
  });
});

test.each([
  [{ max_tokens: 4096 }, 4096],
  [{ max_completion_tokens: 4096 }, 4096],
  [{ max_output_tokens: 4096 }, 4096],
  [{ max_tokens: 8192, max_completion_tokens: 4096, max_output_tokens: 0 }, 4096],
  [{ max_tokens: 'many', max_completion_tokens: null, max_output_tokens: -1 }, 131_072],
  [{ max_tokens: 200_000 }, 131_072],
  [{}, 131_072],
])('the budget %j reaches the provider as %d', async (fields, budget) => {
  const { at, post } = await serve({ model: { dialect: 'deepseek', maxOutputTokens: 131_072 } });
  await (await post({ ...HELLO, ...fields })).text();
  const budgets = Object.entries(at.model.requests[0]!.body).filter(([field]) => field.startsWith('max_'));
  expect(budgets).toEqual([['max_tokens', budget]]);
});

test.each<[Dialect, object]>([
  [
    'llamacpp',
    { temperature: 0, stop: ['END'], tool_choice: 'required', response_format: { json_schema: { name: 'n' } } },
  ],
  [
    'openai',
    { tool_choice: 'required', reasoning: { effort: 'low' }, text: { format: { type: 'json_schema', name: 'n' } } },
  ],
  ['anthropic', { stop_sequences: ['END'], output_config: { effort: 'low', format: { schema: { type: 'object' } } } }],
])("a client's options reach %s in its own words", async (dialect, expected) => {
  const { at, post } = await serve({ model: dialect });
  const format = { type: 'json_schema', json_schema: { name: 'n', schema: { type: 'object' } } };
  const options = {
    temperature: 0,
    top_p: null,
    stop: 'END',
    reasoning_effort: 'low',
    tool_choice: 'required',
    store: true,
  };
  expect((await post({ ...HELLO, ...options, tools: TOOLS, response_format: format })).status).toBe(200);
  expect(at.model.requests[0]!.body).toMatchObject(expected);
});

test('lists the names under models', async () => {
  const { client } = await serve({ coder: 'deepseek', spare: 'qwen' });
  const listed = [
    { id: 'coder', owned_by: 'deepseek' },
    { id: 'spare', owned_by: 'alibaba' },
  ];
  expect((await client.models.list()).data).toMatchObject(listed);
});

test("a provider's failure has a status of its own, streaming or not", async () => {
  const { at, post } = await serve({ model: 'deepseek' });
  const overflow = { status: 400, body: { error: { message: "This model's maximum context length is 8 tokens" } } };
  const throttle = { status: 429, headers: { 'retry-after': '120' } };
  at.model.queue.push(
    DOWN,
    { error: overflow },
    { error: { status: 402 } },
    { error: { status: 401 } },
    { error: throttle },
  );

  expect(await errorOf(post({ ...HELLO, stream: true }))).toMatchObject({ status: 503 });
  expect(await errorOf(post(HELLO))).toMatchObject({ status: 400, code: 'context_length_exceeded' });
  expect(await errorOf(post(HELLO))).toMatchObject({ status: 402 });
  expect(await errorOf(post(HELLO))).toMatchObject({ status: 502, code: 'provider_key_refused' });
  const throttled = await post(HELLO);
  expect([throttled.status, Number(throttled.headers.get('retry-after')) > 60]).toEqual([429, true]);
});

test('a refusal that no standby can mend reaches the client as an answer, streaming or not', async () => {
  const { at, client } = await serve({ model: 'anthropic' });
  at.model.respond = () => ({ text: 'No.', refused: true });
  const { completions } = client.chat;
  const answers = [await completions.create(HELLO), await completions.stream(HELLO).finalChatCompletion()];
  for (const { choices } of answers)
    expect(choices).toMatchObject([{ finish_reason: 'content_filter', message: { content: 'No.' } }]);
});

describe('bad input', () => {
  test('a missing or wrong token is 401 on every path', async () => {
    const { at, client, post } = await serve({ model: 'deepseek' });
    for (const authorization of ['', 'Bearer', 'Bearer wrong', `Bearer ${TOKEN}x`, TOKEN]) {
      expect(await errorOf(post(HELLO, authorization))).toMatchObject({ status: 401, code: 'invalid_api_key' });
    }
    expect(await errorOf(fetch(`${client.baseURL}/models`))).toMatchObject({ status: 401 });
    expect(at.model.requests).toEqual([]);
  });

  test('an unknown model or path is 404', async () => {
    const { client, post } = await serve({ model: 'deepseek' });
    for (const model of ['deepseek-v4-pro', 'constructor', '__proto__']) {
      expect(await errorOf(post({ ...HELLO, model }))).toMatchObject({
        status: 404,
        message: expect.stringContaining('one of: model'),
      });
    }
    await expect(client.get('/embeddings')).rejects.toMatchObject({ status: 404, code: 'unknown_url' });
  });

  test.each([
    ['{"model":', 'not JSON'],
    ['', 'not JSON'],
    ['null', 'body'],
    [{ model: 'model' }, 'messages'],
    [{ ...HELLO, messages: [] }, 'messages'],
    [{ ...HELLO, messages: [{ role: 'wizard', content: 'x' }] }, 'messages[0].role'],
    [
      { ...HELLO, messages: [{ role: 'user', content: [{ type: 'image_url' }] }] },
      'images and audio are not supported',
    ],
    [{ ...HELLO, n: 2 }, 'only one answer'],
  ])('%j is 400', async (body, cause) => {
    const { post } = await serve({ model: 'deepseek' });
    expect(await errorOf(post(body))).toMatchObject({ status: 400, message: expect.stringContaining(cause) });
  });

  test('a body past 32 MiB is 413, whether or not it states its length', async () => {
    const { client, post } = await serve({ model: 'deepseek' });
    const huge = ' '.repeat(32 * 1024 * 1024 + 1);
    expect(await errorOf(post(huge))).toMatchObject({ status: 413, message: expect.stringContaining('32 MiB') });

    const chunked = request(`${client.baseURL}/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    chunked.write(huge);
    const [response] = (await once(chunked.end(), 'response')) as [IncomingMessage];
    expect(response.resume().statusCode).toBe(413);
    expect((await post(HELLO)).status).toBe(200);
  });

  test('a body with a byte order mark is as good as one without', async () => {
    const { post } = await serve({ model: 'deepseek' });
    expect((await post(`\ufeff${JSON.stringify(HELLO)}`)).status).toBe(200);
  });
});
