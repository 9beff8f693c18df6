import { dirname, join } from 'node:path';
import { startProvider } from '../../support/providers';
import { writeFiles } from '../../support/repo';
import { createHome } from '../../support/stack';

function obliging(body) {
  const word = /"(?:content|output|text)":"([0-9a-f]{6})"/.exec(JSON.stringify(body))?.[1];
  return { reasoning: 'Hm.', calls: [word ? { name: 'submit_word', arguments: { word } } : { name: 'get_word' }] };
}

test('doctor --live holds a tool conversation with every model, and names those that cannot', async () => {
  const home = createHome();
  const providers = {
    chat: await startProvider('deepseek', obliging),
    responses: await startProvider('openai', obliging),
    messages: await startProvider('anthropic', obliging),
    talker: await startProvider('mistral'),
    locked: await startProvider('kimi', obliging),
  };
  try {
    const each = (value) =>
      Object.fromEntries(Object.entries(providers).map(([name, provider]) => [name, value(provider, name)]));
    const env = Object.fromEntries(Object.values(providers).map(({ keyVariable, key }) => [keyVariable, key]));
    providers.locked.key = 'another';
    const models = each((_, name) => ({
      provider: name,
      model: name,
      lab: name,
      standby: name === 'chat' ? [] : ['chat'],
    }));
    const dir = dirname(home.home.dir);
    writeFiles(dir, { 'config.yaml': JSON.stringify({ providers: each(({ config }) => config), models }) });

    const { code, stdout } = await home.septet(['doctor', '--live', '--json', '--config', join(dir, 'config.yaml')], {
      env,
    });
    expect(code).toBe(1);
    expect(JSON.parse(stdout).checks.filter(({ name }) => name.startsWith('model '))).toMatchObject([
      { name: 'model chat', status: 'ok', detail: expect.stringMatching(/^2 steps/) },
      { name: 'model responses', status: 'ok' },
      { name: 'model messages', status: 'ok' },
      { name: 'model talker', status: 'failed', detail: expect.stringContaining('called no tool') },
      { name: 'model locked', status: 'failed', detail: expect.stringMatching(/key/) },
    ]);
  } finally {
    await Promise.all([home.stop(), ...Object.values(providers).map((provider) => provider.close())]);
  }
});
