import type { Message } from '../../../domain/models/conversation';
import { reads, rig } from './rig';

const CURE = /OLLAMA_CONTEXT_LENGTH/;
/** Seven messages of 10,000 tokens. */
const LONG: Message[] = Array.from({ length: 7 }, () => ({ role: 'user', text: 'word'.repeat(10_000) }));

test.each([undefined, 'chat'] as const)('a prompt past the loaded context is an overflow (api: %s)', async (api) => {
  const { at, config, ask, failure } = await rig({ llama: 'ollama' });
  config.providers['llama-host']!.api = api;
  at.llama.ollama.contextTokens = 32_768;
  expect(await failure({ messages: LONG })).toMatchObject({ kind: 'overflow', message: expect.stringMatching(CURE) });
  expect((await ask({ messages: LONG.slice(4) })).message.text).toBe('Hello from ollama.');
});

test.each([
  'the prompt is longer than the context length currently available to the model',
  'request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it',
  "input length (9000 tokens) exceeds the model's maximum context length (4096 tokens)",
])('"%s" is an overflow too, also inside a stream', async (error) => {
  const { at, failure } = await rig({ llama: 'ollama' });
  at.llama.queue.push({ deliver: (response) => response.end(`${JSON.stringify({ error })}\n`) });
  expect(await failure()).toMatchObject({ kind: 'overflow', message: expect.stringMatching(CURE) });
});

test('an answer that fills the context is an overflow, and the prompt is not shifted out for it', async () => {
  const { at, failure } = await rig({ llama: 'ollama' });
  at.llama.queue.push({ text: 'I was about to', cutOff: true, usage: { input: 4000, output: 96 } });
  expect(await failure()).toMatchObject({ kind: 'overflow', message: expect.stringMatching(CURE) });
  expect(at.llama.requests[0]!.body.shift).toBe(false);
});

test('a version that cannot be told to keep the prompt whole is not asked', async () => {
  const { at, ask, failure } = await rig({ llama: 'ollama' });
  at.llama.ollama = { version: '0.9.6', contextTokens: 32_768 };
  expect((await failure({ messages: LONG })).message).toMatch(/0\.9\.6.*upgrade it to 0\.12\.6/);
  expect(at.llama.requests).toEqual([]);
  for (const version of ['0.12.6', '0.100.0', '0.0.0']) {
    at.llama.ollama.version = version;
    expect((await ask()).finish).toBe('done');
  }
});

test("a client's options and a tool's result go under Ollama's names", async () => {
  const { at, step } = await rig({ llama: 'ollama' });
  at.llama.queue.push(reads('Hm.', 'a.ts'));
  await step({ options: { reasoning_effort: 'minimal', response_format: { type: 'json_object' } } });
  const response_format = { type: 'json_schema', json_schema: { schema: { type: 'object' } } };
  await step({ options: { reasoning_effort: 'none', response_format, temperature: 0, stop: ['END'] } });

  const [first, second] = at.llama.requests.map(({ body }) => body);
  expect(first).toMatchObject({ think: 'low', format: 'json' });
  expect(second).toMatchObject({ think: false, format: { type: 'object' } });
  expect(second.options).toEqual({ num_predict: 4096, temperature: 0, stop: ['END'] });
  expect(second.messages[3]).toMatchObject({ tool_name: 'read', tool_call_id: second.messages[2].tool_calls[0].id });
});

test('a long answer arrives whole, wherever its bytes are split', async () => {
  const { at, ask } = await rig({ llama: 'ollama' });
  const text = `한${'a'.repeat(60_000)}`;
  at.llama.queue.push({
    text,
    deliver(response, events) {
      const bytes = Buffer.from(events.join(''));
      const inLetter = bytes.indexOf('한') + 1;
      response.write(bytes.subarray(0, inLetter), () => setTimeout(() => response.end(bytes.subarray(inLetter)), 20));
    },
  });
  const { finish, message } = await ask({ maxOutputTokens: 32_000 });
  expect([finish, message.text === text]).toEqual(['done', true]);
});
