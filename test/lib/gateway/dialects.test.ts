import fc from 'fast-check';
import type { Message } from '../../../domain/models/conversation';
import { sse, withoutCacheMarks } from '../../support/providers';
import { DIALECTS, FORMATS, READ, reads, rig } from './rig';

const historyOf = (body: any): string[] => (body.messages ?? body.input).map(withoutCacheMarks);
const chunk = (delta: object, finish: string | null = null): string =>
  sse({ choices: [{ index: 0, delta, finish_reason: finish }] });

describe.each(DIALECTS)('%s', (dialect) => {
  test('holds a tool conversation in which each request extends the one before', async () => {
    const { at, step } = await rig({ model: dialect });
    at.model.queue.push(
      { ...reads('Two files matter.', 'a.ts', '한글 😀.ts'), text: 'Looking.' },
      reads('One more.', 'c.ts'),
      { text: 'Fixed.', usage: { input: 1000, cached: 800, output: 50 } },
    );

    const first = await step();
    await step();
    const last = await step();

    expect(first.message.text).toBe('Looking.');
    expect(first.message.calls.map((call) => JSON.parse(call.arguments).path)).toEqual(['a.ts', '한글 😀.ts']);
    expect(last).toMatchObject({ finish: 'done', message: { text: 'Fixed.', calls: [], by: { name: 'model' } } });
    expect(last.usage).toEqual({ input: 1000, cached: dialect === 'ollama' ? 0 : 800, cacheWrite: 0, output: 50 });
    expect(at.model.refusals).toEqual([]);
    const [one, two, three] = at.model.requests.map(({ body }) => historyOf(body));
    expect(two!.slice(0, one!.length)).toEqual(one);
    expect(three!.slice(0, two!.length)).toEqual(two);
    expect(three!.join()).toContain(dialect === 'gemini' ? '"thought_signature":"sig_' : 'Two files matter.');
  });

  test('continues a conversation that every other provider has had a turn in, without their reasoning', async () => {
    const { at, step } = await rig(Object.fromEntries(DIALECTS.map((name) => [name, name])));
    for (const name of [dialect, ...DIALECTS.filter((other) => other !== dialect), dialect]) {
      at[name]!.queue.push(reads(`Thought of ${name}.`, 'a.ts', 'b.ts'));
      await step({ models: [name] });
    }

    expect(DIALECTS.flatMap((name) => at[name]!.refusals)).toEqual([]);
    const thinkers = JSON.stringify(at[dialect]!.requests[1]!.body).match(/(?<=Thought of )\w+/g) ?? [];
    expect(thinkers).toEqual(dialect === 'gemini' ? [] : [dialect]);
  });

  test('goes on after answers that were cut off or empty', async () => {
    const { at, step } = await rig({ model: dialect });
    at.model.queue.push(
      { reasoning: 'Still thinking', cutOff: true },
      { reasoning: 'Now.', calls: [{ name: 'read', arguments: '{"path": "a' }], cutOff: true },
      { text: ' \n' },
      { calls: [{ name: 'read', arguments: '' }] },
    );

    const replies = [await step(), await step(), await step(), await step(), await step()];

    expect(replies.map(({ finish }) => finish)).toEqual(['length', 'length', 'done', 'done', 'done']);
    expect(replies[1]!.message.calls[0]?.arguments).toBe(dialect === 'ollama' ? undefined : '{"path": "a');
    expect(replies[3]!.message.calls[0]!.arguments).toBe('{}');
    expect(at.model.refusals).toEqual([]);
  });
});

test('any transcript is legal for any provider', async () => {
  const dialects = [...FORMATS, 'mistral', 'gemini'] as const;
  const { at, ask } = await rig(Object.fromEntries(dialects.map((name) => [name, name])));
  const text = fc.constantFrom('', ' ', 'words', 'half an emoji \ud83d', 'a literal \\ud83d', '\0');
  const id = fc.constantFrom('', 'a', 'functions.read:0', 'x'.repeat(90), 'call_123456789', 'other_123456789');
  const call = fc.record({
    id,
    name: fc.constantFrom('read', '', 'multi_tool_use.parallel', 'read" path="a', 'x'.repeat(300)),
    arguments: fc.constantFrom('{}', '{"a":', '[]', 'null', ''),
  });
  const by = fc.constant({ name: 'x', provider: 'x', model: 'x', lab: 'x' });
  const message = fc.oneof(
    fc.record({ role: fc.constant('user'), text }),
    fc.record({ role: fc.constant('tool'), callId: id, text, failed: fc.boolean() }),
    fc.record({ role: fc.constant('assistant'), text, calls: fc.array(call, { maxLength: 3 }), by }),
  ) as fc.Arbitrary<Message>;

  await fc.assert(
    fc.asyncProperty(fc.array(message, { minLength: 1, maxLength: 10 }), async (messages) => {
      await Promise.all(dialects.map((name) => ask({ models: [name], messages })));
    }),
    { seed: 4, numRuns: 60 },
  );
  expect(dialects.flatMap((name) => at[name]!.refusals)).toEqual([]);
});

test('a tool that the client declared keeps its name, however odd', async () => {
  const { at, step } = await rig({ model: 'gemini' });
  const tools = [{ ...READ, name: 'files.read' }];
  at.model.queue.push({ calls: [{ name: 'files.read' }] });
  await step({ tools });
  await step({ tools });
  expect(at.model.requests[1]!.body.messages[2].tool_calls[0].function.name).toBe('files.read');
});

test('Claude is asked to show its thinking, whose silence would pass for a stall', async () => {
  const { at, ask } = await rig({ model: 'anthropic' });
  at.model.respond = ({ thinking }) => ({ reasoning: thinking.display === 'summarized' ? 'Hm.' : '', text: 'Done.' });
  expect((await ask()).reasoning).toBe('Hm.');
});

test('a backslash before "ud83d" stays as it was written, beside half an emoji', async () => {
  const { at, ask } = await rig({ model: 'deepseek' });
  await ask({ messages: [{ role: 'user', text: '\\ud83d \\\ud83d 😀' }] });
  expect(at.model.requests[0]!.body.messages[1].content).toBe('\\ud83d \\\ufffd 😀');
});

describe('prompt caching', () => {
  test.each(['openai', 'xai', 'mistral', 'openrouter'] as const)(
    '%s gets the conversation as its cache key',
    async (dialect) => {
      const { at, ask } = await rig({ model: dialect });
      await ask();
      expect(at.model.requests[0]!.body.prompt_cache_key).toBe('conversation-1');
    },
  );

  test.each(['anthropic', 'openrouter'] as const)('Claude at %s gets marks on system and the end', async (dialect) => {
    const { at, step } = await rig({ model: dialect });
    at.model.queue.push(reads('Hm.', 'a.ts'));
    await step();
    await step();
    const { system, messages } = at.model.requests[1]!.body;
    expect((system ?? messages[0].content)[0].cache_control).toEqual({ type: 'ephemeral' });
    expect(messages.at(-1).content.at(-1).cache_control).toEqual({ type: 'ephemeral' });
  });
});

describe('plain Chat servers', () => {
  const call = (fields: object, name?: string, args?: unknown): string =>
    chunk({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

  test.each<[string, string[]]>([
    ['one index for all', [call({ index: 0, id: 'a' }, 'one', '{"n":1}'), call({ index: 0, id: 'b' }, 'two', '{}')]],
    ['no ids and no indexes', [call({}, 'one', '{"n"'), call({}, undefined, ':1}'), call({ id: '' }, 'two', '{}')]],
    ['arguments as objects', [call({ index: 0 }, 'one', { n: 1 }), call({ index: 1 }, 'two', {})]],
    [
      'calls interleaved, with id and name repeated',
      [
        call({ index: 0, id: 'a' }, 'one', '{"n"'),
        call({ index: 1, id: 'b' }, 'two'),
        call({ index: 0, id: 'a' }, 'one', ':1}'),
      ],
    ],
    [
      'a name that comes late',
      [call({ index: 0, id: 'a' }, '', '{"n":1}'), call({ index: 0 }, 'one'), call({ index: 1 }, 'two')],
    ],
  ])('%s', async (_, events) => {
    const { at, step } = await rig({ model: 'llamacpp' });
    const body = [': keep-alive\n\n', ...events, chunk({}, 'stop')].join('').replaceAll('\n', '\r\n');
    at.model.queue.push({ deliver: (response) => response.end(body) });

    const { message, usage } = await step();
    await step();

    expect(message.calls).toMatchObject([
      { name: 'one', arguments: '{"n":1}' },
      { name: 'two', arguments: '{}' },
    ]);
    expect(usage.input).toBeGreaterThan(0);
    expect(usage.output).toBeGreaterThan(0);
    expect(at.model.refusals).toEqual([]);
  });

  test('a character split between two packets arrives whole', async () => {
    const { at, ask } = await rig({ model: 'llamacpp' });
    const bytes = Buffer.from(chunk({ content: '계획' }, 'stop'));
    const cut = bytes.indexOf('계') + 1;
    at.model.queue.push({
      deliver: (response) =>
        response.write(bytes.subarray(0, cut), () => setTimeout(() => response.end(bytes.subarray(cut)), 20)),
    });
    expect((await ask()).message.text).toBe('계획');
  });
});
