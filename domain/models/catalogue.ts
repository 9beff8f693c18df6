// Limits and list prices as of 2026-12-11, from the model data of the MIT-licensed @earendil-works/pi-ai 1.10.0.
import type { Price } from '../config';

/** What both prices are multiplied by once a prompt is longer than `above` tokens. */
export interface Surcharge {
  above: number;
  input: number;
  output: number;
}

export interface CatalogueEntry {
  contextTokens: number;
  maxOutputTokens: number;
  price?: Price;
  surcharge?: Surcharge;
}

type Dollars = [input: number, output: number, cachedInput: number, cacheWrite?: number];

function entry(contextTokens: number, maxOutputTokens: number, usd?: Dollars, surcharge?: Surcharge): CatalogueEntry {
  const price = usd && { input: usd[0], output: usd[1], cachedInput: usd[2], cacheWrite: usd[3] };
  return { contextTokens, maxOutputTokens, price, surcharge };
}

const gpt = (usd: Dollars): CatalogueEntry => entry(272_000, 128_000, usd, { above: 272_000, input: 2, output: 1.5 });
const claude = (usd: Dollars, surcharge?: Surcharge): CatalogueEntry => entry(1_000_000, 128_000, usd, surcharge);

const GPT_ASTRA = gpt([8, 40, 0.4, 10]);
const GPT_SOL = gpt([2, 10, 0.1, 2.5]);
const GPT_TERRA = gpt([1, 5, 0.05, 1.25]);
const GPT_LUNA = gpt([0.1, 0.5, 0.01, 0.125]);
const FABLE = claude([8, 40, 0.2, 10]);
const OPUS = claude([4, 20, 0.2, 5]);
const SONNET = claude([2, 10, 0.1, 2.5]);
const HAIKU = claude([0.1, 0.5, 0.01, 0.125], { above: 100_000, input: 5, output: 5 });
const GEMINI_LARGE = entry(1_048_576, 32_768, [4, 20, 0.2]);
const GEMINI_NEON = entry(1_048_576, 65_536, [3, 15, 0.15]);
const GEMINI_HYDROGEN = entry(1_048_576, 65_536, [1.5, 7.5, 0.075]);
const GLM = entry(1_000_000, 131_072, [1.4, 4.4, 0.26]);
const GROK = entry(500_000, 131_072, [2, 6, 0.5], { above: 200_000, input: 2, output: 2 });
const MISTRAL_LARGE = entry(1_048_576, 262_144, [0.7, 2.1, 0.07]);

/** By preset, then model id. Where a provider lets an answer fill the whole window, the cap is 131,072: a prompt needs room too. */
export const CATALOGUE: Readonly<Record<string, Readonly<Record<string, CatalogueEntry>>>> = {
  openai: { 'gpt-6.3-astra': GPT_ASTRA, 'gpt-6.2-sol': GPT_SOL, 'gpt-6.1-terra': GPT_TERRA, 'gpt-6-luna': GPT_LUNA },
  anthropic: {
    'claude-fable-5-2': FABLE,
    'claude-opus-5-5': OPUS,
    'claude-sonnet-5-5': SONNET,
    'claude-haiku-5-5': HAIKU,
    'claude-opus-4-5': entry(200_000, 64_000, [5, 25, 0.5, 6.25]),
    'claude-haiku-4-5': entry(200_000, 64_000, [1, 5, 0.1, 1.25]),
  },
  gemini: {
    'gemini-4-argon': GEMINI_LARGE,
    'gemini-4-carbon': GEMINI_LARGE,
    'gemini-4-neon': GEMINI_NEON,
    'gemini-4-hydrogen': GEMINI_HYDROGEN,
    'gemini-3.8-flash': entry(1_048_576, 65_536, [0.75, 3.75, 0.075]),
  },
  deepseek: {
    'deepseek-v4-pro': entry(1_000_000, 384_000, [1.32, 3.96, 0.044]),
    'deepseek-flash': entry(1_000_000, 384_000, [0.3, 1.2, 0.006]),
  },
  kimi: {
    'kimi-k3.1-pro': entry(1_048_576, 131_072, [2, 10, 0.2]),
    'kimi-k3': entry(1_048_576, 131_072, [3, 15, 0.3]),
    'kimi-k2.7-code': entry(262_144, 131_072, [0.95, 4, 0.19]),
  },
  zai: { 'glm-5.4': GLM, 'glm-5.3-flash': entry(1_000_000, 131_072, [0.15, 0.5, 0.03]) },
  // This price is from LiteLLM 1.114.2.
  qwen: { 'qwen3.8-max': entry(1_000_000, 131_072, [2, 6, 2]), 'qwen3.8-flash': entry(1_000_000, 131_072) },
  xai: { 'grok-4.7': GROK },
  mistral: { 'mistral-large-4': MISTRAL_LARGE, 'mistral-medium-2604': entry(262_144, 131_072, [1.5, 7.5, 0.15]) },
  // Its prices for open models vary with the host, so these are the labs' own; the cost that it reports replaces them.
  openrouter: {
    'openai/gpt-6.3-astra': GPT_ASTRA,
    'openai/gpt-6.2-sol': GPT_SOL,
    'openai/gpt-6.1-terra': GPT_TERRA,
    'openai/gpt-6-luna': GPT_LUNA,
    'anthropic/claude-fable-5.2': FABLE,
    'anthropic/claude-opus-5.5': OPUS,
    'anthropic/claude-sonnet-5.5': SONNET,
    'anthropic/claude-haiku-5.5': HAIKU,
    'google/gemini-4-argon': GEMINI_LARGE,
    'google/gemini-4-carbon': GEMINI_LARGE,
    'google/gemini-4-neon': GEMINI_NEON,
    'google/gemini-4-hydrogen': GEMINI_HYDROGEN,
    'deepseek/deepseek-v4-pro': entry(1_048_576, 384_000, [1.32, 3.96, 0.044]),
    'moonshotai/kimi-k3.1-pro': entry(770_000, 131_072, [2, 10, 0.2]),
    'z-ai/glm-5.4': GLM,
    'qwen/qwen4-max': entry(1_000_000, 131_072, [1.425, 4.275, 0.07125, 1.78125]),
    'x-ai/grok-4.7': GROK,
    'mistralai/mistral-large-4-0': MISTRAL_LARGE,
  },
};

export interface Lab {
  name: string;
  /** Recognises its models by their id, whoever serves them. */
  models: RegExp;
  /** Its default model, at its own provider and at OpenRouter. */
  choice?: { provider: string; model: string; routed: string };
}

const choice = (provider: string, model: string, routed: string): Lab['choice'] => ({ provider, model, routed });

/** The first match names a model's lab, so a lab that distils others' models comes before them. */
export const LABS: readonly Lab[] = [
  {
    name: 'anthropic',
    models: /claude|^anthropic\//i,
    choice: choice('anthropic', 'claude-sonnet-5-5', 'anthropic/claude-sonnet-5.5'),
  },
  {
    name: 'openai',
    models: /(^|\/)(gpt-|o\d\b)|^openai\//i,
    choice: choice('openai', 'gpt-6.2-sol', 'openai/gpt-6.2-sol'),
  },
  {
    name: 'google',
    models: /gemini|gemma|^google\//i,
    choice: choice('gemini', 'gemini-4-neon', 'google/gemini-4-neon'),
  },
  { name: 'deepseek', models: /deepseek/i, choice: choice('deepseek', 'deepseek-v4-pro', 'deepseek/deepseek-v4-pro') },
  { name: 'moonshot', models: /kimi|moonshot/i, choice: choice('kimi', 'kimi-k3.1-pro', 'moonshotai/kimi-k3.1-pro') },
  { name: 'zai', models: /glm-?\d|^z-ai\//i, choice: choice('zai', 'glm-5.4', 'z-ai/glm-5.4') },
  { name: 'alibaba', models: /qwen|qwq/i, choice: choice('qwen', 'qwen3.8-max', 'qwen/qwen4-max') },
  { name: 'xai', models: /grok/i, choice: choice('xai', 'grok-4.7', 'x-ai/grok-4.7') },
  {
    name: 'mistral',
    models: /(mis|mix|dev|code|magi|mini)s?tral/i,
    choice: choice('mistral', 'mistral-large-4', 'mistralai/mistral-large-4-0'),
  },
  { name: 'meta', models: /(^|\/)(meta-|code)?llama-?\d/i },
  { name: 'minimax', models: /minimax/i },
];
