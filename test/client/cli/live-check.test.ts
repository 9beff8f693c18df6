import { dirname, join } from 'node:path';
import { EVERYTHING_ON_STDIO } from '../../support/mcp';
import { startProvider } from '../../support/providers';
import { writeFiles } from '../../support/repo';
import { createHome } from '../../support/stack';

/** The least that a schema takes, with one entry in each list and `text` in each string. */
function fill(schema: any, text: string): unknown {
  if (schema.type === 'array') return [fill(schema.items, text)];
  if (schema.type !== 'object') return schema.enum?.[0] ?? { boolean: true, integer: 1 }[schema.type] ?? text;
  return Object.fromEntries((schema.required ?? []).map((key: string) => [key, fill(schema.properties[key], text)]));
}

function obliging(body: any, garble = (phrase: string) => phrase) {
  const said = JSON.stringify(body.messages ?? body.input);
  const [, first, field, phrase, form] = /Call (\w+) with `(\w+)` set to \\"(.*?)\\".*? Then call (\w+)/.exec(said)!;
  const word = /The word is (\w+)/.exec(said)?.[1];
  const tool = body.tools.map((it: any) => it.function ?? it).find(({ name }) => name === form);
  const call = word
    ? { name: form!, arguments: fill(tool.parameters ?? tool.input_schema, word) as object }
    : { name: first!, arguments: { [field!]: garble(phrase!) } };
  return { reasoning: 'Hm.', calls: [call] };
}

test("doctor --live tries every model with each of its seats' real tools and form, and names those that fail", async () => {
  const home = createHome();
  const providers = {
    chat: await startProvider('gemini', obliging),
    responses: await startProvider('xai', obliging),
    messages: await startProvider('anthropic', obliging),
    talker: await startProvider('mistral'),
    locked: await startProvider('kimi', obliging),
    clipped: await startProvider('xai', (body) => obliging(body, (phrase) => phrase.charAt(0))),
    unparsed: await startProvider('vllm', () => ({
      text: '<tool_call>\n{"name": "shell", "arguments": {}}\n</tool_call>',
    })),
  };
  try {
    const each = (value) =>
      Object.fromEntries(Object.entries(providers).map(([name, provider]) => [name, value(provider, name)]));
    const env = Object.fromEntries(Object.values(providers).map(({ keyVariable, key }) => [keyVariable, key]));
    providers.locked.key = 'another';
    const models = each((_, name) => ({ provider: name, model: name, lab: name }));
    const seats = {
      ...{ architect: 'chat', code: 'chat', breaker: 'responses', reviewer: 'responses' },
      ...{ skeptic: 'messages', validator: 'messages', curator: 'messages' },
    };
    const dir = dirname(home.home.dir);
    const toolsets = [
      { type: 'mcp', name: 'all', seats: ['code'], ...EVERYTHING_ON_STDIO },
      { type: 'mcp', name: 'gone', seats: ['curator'], command: 'no-such-program' },
    ];
    const config = { providers: each(({ config }) => config), models, seats, toolsets };
    writeFiles(dir, { 'config.yaml': JSON.stringify(config) });

    const { code, stdout } = await home.septet(['doctor', '--live', '--json', '--config', join(dir, 'config.yaml')], {
      env,
    });
    expect(code).toBe(1);
    expect(JSON.parse(stdout).checks.filter(({ name }) => name.startsWith('mcp '))).toMatchObject([
      { name: 'mcp all', status: 'ok', detail: expect.stringMatching(/\d+ tools for code/) },
      { name: 'mcp gone', status: 'failed', detail: expect.stringMatching(/cannot be reached.*ENOENT/) },
    ]);
    expect(JSON.parse(stdout).checks.filter(({ name }) => name.startsWith('model '))).toMatchObject([
      { name: 'model chat', status: 'ok', detail: expect.stringMatching(/^4 steps.* as Architect, Code/) },
      { name: 'model responses', status: 'ok', detail: expect.stringContaining('with reasoning') },
      { name: 'model messages', status: 'ok', detail: expect.stringMatching(/^6 steps/) },
      { name: 'model talker', status: 'failed', detail: expect.stringContaining('called no tool') },
      { name: 'model locked', status: 'failed', detail: expect.stringMatching(/key/) },
      { name: 'model clipped', status: 'failed', detail: expect.stringContaining('`cmd` arrived as "e"') },
      { name: 'model unparsed', status: 'failed', detail: expect.stringContaining('tool-call parser is off') },
    ]);
    expect(providers.chat.requests.at(-1)!.body.tools.map((tool) => tool.function.name)).toEqual(
      expect.arrayContaining([
        'shell',
        'edit_file',
        'install',
        'hand_off',
        'delegate',
        'submit_report',
        'mcp__all__echo',
      ]),
    );
  } finally {
    await Promise.all([home.stop(), ...Object.values(providers).map((provider) => provider.close())]);
  }
});
