import { Config } from '../../../domain/config';
import { UsageError } from '../../../domain/errors';
import { builtInList } from '../../../domain/models/catalogue';
import { PRESETS } from '../../../domain/models/presets';
import { defaultModels, keyVariables, missingKey, resolveModel } from '../../../domain/models/providers';

const resolve = (model: object, providers: object = {}) =>
  resolveModel('m', Config.parse({ providers, models: { m: model } }));
const LOCAL = 'http://127.0.0.1:1/v1';

describe('default models', () => {
  test('there are none without a key, or with a blank one', () => {
    expect(defaultModels({ OPENAI_API_KEY: ' ' })).toEqual({});
  });

  test("one OpenRouter key reaches nine labs, each priced; a lab's own key comes first", () => {
    const models = defaultModels({ OPENROUTER_API_KEY: 'k', ZHIPU_API_KEY: 'k' });
    const resolved = Object.keys(models).map((name) => resolveModel(name, { providers: {}, models }));
    expect(new Set(resolved.map(({ lab }) => lab)).size).toBe(9);
    expect(resolved.filter(({ price }) => !price)).toEqual([]);
    expect(resolved.filter(({ provider }) => provider !== 'openrouter')).toMatchObject([
      { name: 'zai', provider: 'zai' },
    ]);
  });

  test.each(Object.entries(PRESETS).filter(([, { lab }]) => lab))(
    "%s's key alone gives a listed model",
    (name, preset) => {
      const models = defaultModels({ [preset.keyVariables[0]!]: 'k' });
      expect(Object.keys(models)).toEqual([preset.lab]);
      const { model } = resolveModel(preset.lab!, { providers: {}, models });
      expect(builtInList(name).get(model)).toMatchObject({ price: expect.anything() });
      expect(builtInList(name).get(model)).not.toHaveProperty('retires');
    },
  );
});

describe('resolveModel', () => {
  test('joins preset and catalogue, and the configuration wins', () => {
    const model = { provider: 'deepseek', model: 'deepseek-v4-pro' };
    expect(resolve(model)).toMatchObject({
      api: 'chat',
      lab: 'deepseek',
      maxOutputTokens: 384_000,
      price: { input: 1.32 },
    });
    const written = { lab: 'mine', maxOutputTokens: 9, contextTokens: 99, price: { input: 0, output: 0 } };
    expect(resolve({ ...model, ...written })).toMatchObject(written);
  });

  test('an unlisted model has no price, and leaves room for a prompt', () => {
    const model = resolve({ provider: 'anthropic', model: 'claude-opus-9', contextTokens: 8192 });
    expect([model.price, model.maxOutputTokens]).toEqual([undefined, 4096]);
  });

  test.each([
    ['openrouter', 'x-ai/grok-9', 'xai'],
    ['ollama', 'deepseek-r1-distill-qwen-7b', 'deepseek'],
    ['ollama', 'gpt-oss:20b', 'openai'],
    ['vllm', 'mistralai/Devstral-Small', 'mistral'],
    ['vllm', 'meta-llama/Llama-3.3-70B', 'meta'],
    ['qwen', 'kimi-k3', 'moonshot'],
    ['kimi', 'something-new', 'moonshot'],
    ['vllm', 'something-new', 'vllm'],
  ])("%s's %s is from %s", (provider, model, lab) => {
    expect(resolve({ provider, model }).lab).toBe(lab);
  });

  test("a lab's key goes only to the provider of its name, or to its own address", () => {
    const keysOf = (name: string, provider: object) =>
      resolve({ provider: name, model: 'm' }, { [name]: provider }).keyVariables;
    expect(keysOf('deepseek', { baseUrl: LOCAL })).toEqual(['DEEPSEEK_API_KEY']);
    expect(keysOf('mine', { preset: 'deepseek' })).toEqual(['DEEPSEEK_API_KEY']);
    expect(keysOf('mine', { preset: 'deepseek', baseUrl: LOCAL })).toEqual([]);
    expect(keysOf('deepseek', { apiKeyEnv: 'MINE' })).toEqual(['MINE']);
  });

  test('an unknown name is a usage error that says what is known', () => {
    const config = Config.parse({ models: { m: { provider: 'toString', model: 'm' } } });
    expect(() => resolveModel('constructor', config)).toThrow(/no model "constructor".*one of: m/);
    expect(() => resolveModel('m', config)).toThrow(/"toString" is unknown.*openai/);
    expect(() => resolve({ provider: 'p', model: 'm' }, { p: { preset: 'x', baseUrl: LOCAL } })).toThrow(UsageError);
  });
});

test('key variables: all that may hold one, and the one that is missing', () => {
  const config = Config.parse({
    providers: { mine: { baseUrl: LOCAL, apiKeyEnv: 'MINE' } },
    models: Object.fromEntries(['mine', 'zai', 'ollama'].map((provider) => [provider, { provider, model: 'm' }])),
  });
  const missing = (env: Record<string, string>) =>
    Object.keys(config.models).map((name) => missingKey(name, config, env));
  expect(keyVariables(config)).toEqual(expect.arrayContaining(['MINE', 'ZHIPU_API_KEY', 'OPENAI_API_KEY']));
  expect(missing({ MINE: '' })).toEqual(['MINE', 'ZAI_API_KEY', undefined]);
  expect(missing({ MINE: 'k', ZHIPU_API_KEY: 'k' })).toEqual([undefined, undefined, undefined]);
});
