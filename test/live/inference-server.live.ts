// Talks to a real inference server, so it is no part of `npm test`. README.md has the command.
import OpenAI from 'openai';
import { Config } from '../../domain/config';
import { type RunningEndpoint, serveGateway } from '../../lib/gateway/endpoint/listen';

const { LIVE_BASE_URL, LIVE_PRESET, LIVE_MODEL = 'default', LIVE_APIS = 'chat,responses,anthropic' } = process.env;
const APIS = LIVE_APIS.split(',');
const WEATHER = {
  name: 'weather',
  description: 'Tells the weather in a city.',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
};
const TOOLS = [{ type: 'function' as const, function: WEATHER }];

let endpoint: RunningEndpoint;
let completions: OpenAI['chat']['completions'];

beforeAll(async () => {
  if (!LIVE_BASE_URL) throw new Error("Set LIVE_BASE_URL to the server's address, ending in /v1.");
  const config = Config.parse({
    providers: Object.fromEntries(
      APIS.map((api) => [`live-${api}`, { api, preset: LIVE_PRESET, baseUrl: LIVE_BASE_URL }]),
    ),
    models: Object.fromEntries(APIS.map((api) => [api, { provider: `live-${api}`, model: LIVE_MODEL }])),
  });
  endpoint = await serveGateway({ config, env: {}, token: 'live', host: '127.0.0.1', port: 0, log: () => undefined });
  ({ completions } = new OpenAI({ baseURL: endpoint.url, apiKey: 'live', maxRetries: 0 }).chat);
});
afterAll(() => endpoint?.close());

describe.each(APIS)('over %s', (model) => {
  const asking = (content: string) => ({ model, temperature: 0, messages: [{ role: 'user' as const, content }] });

  test('an answer streams in pieces', async () => {
    const pieces: string[] = [];
    await completions
      .stream({ ...asking('What is the capital of France?'), max_tokens: 12 })
      .on('content', (piece) => pieces.push(piece))
      .done();
    expect(pieces.length).toBeGreaterThan(1);
    expect(pieces.join('')).toContain('Paris');
  });

  test('the budget cuts an answer off', async () => {
    const { choices, usage } = await completions.create({ ...asking('Tell a very long story.'), max_tokens: 16 });
    expect([choices[0]!.finish_reason, usage!.completion_tokens]).toEqual(['length', 16]);
  });

  // A very small model calls a tool only after it has seen itself do so.
  test('a tool is called, and its result is read', async () => {
    const messages: any[] = Object.entries({ Seoul: 'raining', Lima: 'foggy', Oslo: 'windy' }).flatMap(
      ([city, sky]) => [
        { role: 'user', content: `Call weather for ${city}.` },
        {
          role: 'assistant',
          tool_calls: [{ id: city, function: { name: 'weather', arguments: `{"city": "${city}"}` } }],
        },
        { role: 'tool', tool_call_id: city, content: `It is ${sky} in ${city}.` },
        { role: 'assistant', content: `It is ${sky} in ${city}.` },
      ],
    );
    messages.push({ role: 'user', content: 'Call weather for Paris.' });
    const body = { model, temperature: 0, messages, tools: TOOLS, max_tokens: 60 };
    const { message } = (await completions.stream(body).finalChatCompletion()).choices[0]!;
    expect(message).toMatchObject({ tool_calls: [{ type: 'function' }] });
    const call = message.tool_calls![0]!;
    expect([call.function.name, JSON.parse(call.function.arguments)]).toEqual(['weather', { city: 'Paris' }]);

    messages.push(message, { role: 'tool', tool_call_id: call.id, content: 'It is snowing in Paris.' });
    expect((await completions.create(body)).choices[0]!.message.content).toContain('snowing');
  });

  test('a prompt past the context is an overflow', async () => {
    const asked = completions.create({ ...asking('word '.repeat(300_000)), max_tokens: 16 });
    await expect(asked).rejects.toMatchObject({ status: 400, code: 'context_length_exceeded' });
  });
});
