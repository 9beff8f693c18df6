// Writes domain/models/table.ts from two public tables. CONTRIBUTING.md says where to get them.
//   node scripts/model-table.mjs PI_DATA_FOLDER LITELLM_PRICES.json
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [piFolder, liteFile] = process.argv.slice(2);
if (!liteFile) throw new Error('Usage: node scripts/model-table.mjs PI_DATA_FOLDER LITELLM_PRICES.json');
const read = (file) => JSON.parse(readFileSync(file, 'utf8'));
const lite = read(liteFile);
const date = read(join(piFolder, '.manifest.json')).generatedAt.slice(0, 10);

/** Each preset's name in pi and in LiteLLM. pi has Qwen only on a subscription, without prices. */
const PRESETS = {
  anthropic: ['anthropic', 'anthropic'],
  openai: ['openai', 'openai'],
  gemini: ['google', 'gemini'],
  deepseek: ['deepseek', 'deepseek'],
  kimi: ['moonshotai', 'moonshot'],
  zai: ['zai', 'zai'],
  qwen: [undefined, 'dashscope'],
  xai: ['xai', 'xai'],
  mistral: ['mistral', 'mistral'],
  openrouter: ['openrouter', 'openrouter'],
};
/** Recent models that could hold a seat. At OpenRouter the live list has the rest. */
const WANTED =
  /^([\w-]+\/)?(claude-|gpt-(5\.[5-9]|[6-9])|gemini-[3-9]|deepseek-(v[4-9]|flash)|kimi-k(2\.[6-9]|[3-9])|glm-(5\.[3-9]|[6-9])|qwen(3\.[89]|[4-9])|grok-(4\.[3-9]|[5-9])|mistral-(large|medium|[5-9]))/;
const UNWANTED = /:|healthcare|legal|live|omni|customtools|image|tts|audio/;

const round = (number) => Number(number.toPrecision(6));

function fromPi({ contextWindow, maxTokens, cost, input, reasoning, thinkingLevelMap: levels = {}, compat, provider }) {
  const tier = Object.values(cost).find(Array.isArray)?.[0];
  const surcharge = tier && {
    above: tier.inputTokensAbove,
    input: round(tier.input / cost.input),
    output: round(tier.output / cost.output),
  };
  // A level that pi leaves out is there if it is one of the usual three.
  const efforts = ['low', 'medium', 'high', 'xhigh', 'max'].filter(
    (level, n) => levels[level] === level || (n < 3 && !(level in levels)),
  );
  const choosable =
    provider === 'openrouter' || (Object.values(levels).some(Boolean) && compat?.supportsReasoningEffort !== false);
  const usd = [cost.input, cost.output, cost.cacheRead || cost.input, cost.cacheWrite || []].flat();
  return [
    contextWindow,
    maxTokens,
    usd,
    input.includes('image'),
    reasoning && choosable ? efforts.join(' ') : '',
    { surcharge },
  ];
}

function fromLite(entry) {
  const { input_cost_per_token: input, output_cost_per_token: output } = entry;
  const each = [input, output, entry.cache_read_input_token_cost ?? input, entry.cache_creation_input_token_cost ?? []];
  const usd = each.flat().map((price) => round(price * 1e6));
  return [entry.max_input_tokens, entry.max_output_tokens, usd, entry.supports_vision === true, '', {}];
}

function rowsOf([piName, liteName]) {
  const rows = new Map();
  const inPi = piName ? Object.values(read(join(piFolder, `${piName}.json`))).flatMap(Object.values) : [];
  for (const model of inPi) if (model.type === 'chat') rows.set(model.id, fromPi(model));
  for (const [key, entry] of Object.entries(lite)) {
    if (entry.litellm_provider !== liteName || !['chat', 'responses'].includes(entry.mode)) continue;
    const [id, retires] = [key.replace(`${liteName}/`, ''), entry.deprecation_date];
    // pi drops a model that has been withdrawn, which `septet doctor` should still name.
    const complete = entry.input_cost_per_token && entry.max_input_tokens && entry.max_output_tokens;
    if (!rows.has(id) && complete && (!piName || retires)) rows.set(id, fromLite(entry));
    // Some labs date every model from its release, which is a promise to keep it that long and no retirement.
    if (rows.has(id) && retires && Date.parse(retires) < Date.parse(date) + 90 * 86_400_000)
      rows.get(id)[5].retires = retires;
  }
  return [...rows].filter(([id]) => WANTED.test(id) && !UNWANTED.test(id)).sort(([a], [b]) => a.localeCompare(b, 'en'));
}

const code = (value) =>
  JSON.stringify(value)
    .replace(/"(\w+)":/g, '$1: ')
    .replaceAll('"', "'")
    .replaceAll(',', ', ');
const sections = Object.entries(PRESETS).flatMap(([preset, names]) => [
  `  ${preset}: {`,
  ...rowsOf(names).map(([id, row]) => `    '${id}': ${code(row).replace(', {}]', ']')},`),
  '  },',
]);
writeFileSync(
  new URL('../domain/models/table.ts', import.meta.url),
  `// Written by scripts/model-table.mjs. The facts come from the model data of @earendil-works/pi-ai, and retirements and
// Qwen's models from LiteLLM's price table. Both are under the MIT licence.
export const TABLE_DATE = '${date}';

type Row = [
  contextTokens: number,
  maxOutputTokens: number,
  usd: [input: number, output: number, cachedInput: number, cacheWrite?: number],
  vision: boolean,
  efforts: string,
  rest?: { surcharge?: { above: number; input: number; output: number }; retires?: string },
];

// prettier-ignore
export const TABLE: Record<string, Record<string, Row>> = {
${sections.join('\n')}
};
`,
);
