import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkVersions, readLists } from '../../../client/cli/setup/model-check';
import { Config } from '../../../domain/config';
import { builtInList, LABS } from '../../../domain/models/catalogue';
import { resolveModel } from '../../../domain/models/providers';
import { newestOf, successorOf } from '../../../domain/models/versions';
import { withNewestModels } from '../../../infra/config';
import { Home } from '../../../infra/home';
import { ModelLists } from '../../../lib/gateway/model-lists';
import { rig } from './rig';

const entry = (id: string, fields: object = {}) => ({
  id,
  pricing: { prompt: '0.00001', completion: '0.0001' },
  ...fields,
});
const LIST = [
  entry('anthropic/claude-sonnet-5.5'),
  entry('anthropic/claude-sonnet-9', {
    context_length: 400_000,
    top_provider: { max_completion_tokens: 50_000 },
    architecture: { input_modalities: ['text'] },
    reasoning: { mandatory: true, supported_efforts: ['max', null, 'low'] },
  }),
  entry('lab/going', { expiration_date: '2999-01-01', context_length: 'huge' }),
  entry('openrouter/auto', { pricing: { prompt: '-1', completion: '-1' } }),
  { name: 'No id' },
];

let home: Home;
beforeEach(() => (home = new Home(mkdtempSync(join(tmpdir(), 'septet-')))));
afterEach(() => rmSync(home.dir, { recursive: true }));

test("an unlisted model's price comes from the provider's own address, which is asked once", async () => {
  const { at, config, ask, charges } = await rig({ routed: 'openrouter' });
  at.routed.models = LIST;
  at.routed.respond = () => ({ text: 'Hi', usage: { input: 1000, output: 100 } });
  for (const model of ['lab/going', 'lab/going:nitro', 'openrouter/auto']) {
    config.models.routed!.model = model;
    await ask();
  }
  expect(at.routed.listings).toBe(1);
  expect(charges.map(({ settled }) => settled!.usd)).toEqual([expect.closeTo(0.02), expect.closeTo(0.02), null]);
});

test('a line follows the saved list, which serves while the provider is away; a damaged one is ignored', async () => {
  const { at, config, env } = await rig({ routed: { dialect: 'openrouter', model: 'anthropic/claude-sonnet-*' } });
  const now = (): Config => withNewestModels(config, home);
  const builtIn = resolveModel('routed', now()).model;
  at.routed.models = LIST;
  await readLists(config, env, home);
  await at.routed.close();

  expect(await new ModelLists(home).resolve('routed', now(), env)).toMatchObject({
    ...{ model: 'anthropic/claude-sonnet-9', contextTokens: 400_000, maxOutputTokens: 50_000 },
    ...{ vision: false, efforts: ['max', 'low'], price: { input: expect.closeTo(10) } },
  });
  expect(checkVersions(now(), await readLists(config, env, home))).toMatchObject({
    status: 'warning',
    detail: expect.stringContaining('cannot be read'),
  });
  for (const file of readdirSync(join(home.dir, 'models'))) writeFileSync(join(home.dir, 'models', file), '{"data');
  expect(resolveModel('routed', now()).model).toBe(builtIn);
  expect(builtIn).toMatch(/^anthropic\/claude-sonnet-\d/);
});

test.each([
  ['openrouter', 'anthropic/claude-sonnet-*', 'ok', /^none/],
  [
    'openrouter',
    'anthropic/claude-sonnet-5.5:nitro',
    'warning',
    /successor, anthropic\/claude-sonnet-9\. .* to anthropic\/claude-sonnet-\*/,
  ],
  ['openrouter', 'anthropic/claude-sonnet-4', 'failed', /is gone .* has a successor/],
  ['openrouter', 'lab/going', 'warning', /will be retired on 2999-01-01/],
  ['openrouter', 'lab/typo-*', 'failed', /matches no known model/],
  ['gemini', 'gemini-4-argon', 'failed', /was retired on 2026-12-15/],
  ['anthropic', 'claude-opus-99', 'ok', /^none/],
] as const)("doctor finds %s's %s %s", async (dialect, model, status, detail) => {
  const { at, config, env } = await rig({ m: { dialect, model } });
  at.m.models = LIST;
  const listings = await readLists(config, env, home);
  expect(checkVersions(withNewestModels(config, home), listings)).toMatchObject({
    status,
    detail: expect.stringMatching(detail),
  });
  expect(at.m.listings).toBe(dialect === 'openrouter' ? 1 : 0);
});

test.each([
  ['grok-4.20', ['grok-4.7', 'grok-5-mini'], 'grok-4.7'],
  ['deepseek-v4-pro', ['deepseek-v4-pro-0813', 'deepseek-v5-flash'], 'deepseek-v4-pro-0813'],
  [
    'claude-opus-4-5-20251101',
    ['claude-opus-4-5', 'claude-opus-5', 'claude-opus-5-6', 'claude-opus-5-6-20261221'],
    'claude-opus-5-6',
  ],
  ['mistral-large-2512', ['mistral-large-4'], 'mistral-large-4'],
  ['qwen3.8-27b', ['qwen4-35b'], undefined],
  ['glm-5.4', ['glm-5.5:free', 'glm-5.3'], undefined],
])('the successor of %s among %j is %s', (id, others, successor) => {
  expect(successorOf(id, new Map([id, ...others].map((it) => [it, {}])))).toBe(successor);
});

test("each of the labs' lines has a built-in model that is not being retired", () => {
  const lines = LABS.flatMap(({ choice }) =>
    choice ? [['openrouter', choice.routed], ...choice.lines.map((line) => [choice.provider, line])] : [],
  );
  const lacking = lines.filter(([preset, line]) => {
    const list = builtInList(preset!);
    const facts = list.get(newestOf(line!, list) ?? line!);
    return !facts || facts.retires;
  });
  expect(lacking).toEqual([]);
});
