import type { Price } from '../config';
import { TABLE } from './table';

/** What both prices are multiplied by once a prompt is longer than `above` tokens. */
export interface Surcharge {
  above: number;
  input: number;
  output: number;
}

/** What is known of one model at one provider. */
export interface ModelFacts {
  contextTokens?: number;
  maxOutputTokens?: number;
  price?: Price;
  surcharge?: Surcharge;
  /** It takes images. */
  vision?: boolean;
  /** The levels of reasoning that it can be asked for. */
  efforts?: string[];
  /** The day on which it is withdrawn, as YYYY-MM-DD. */
  retires?: string;
  /** When it was first listed, in Unix seconds. */
  created?: number;
}

/** One provider's models, by id. */
export type ModelList = ReadonlyMap<string, ModelFacts>;

/** The list that ships with Septet. It is empty for a provider that serves whatever it was given. */
export function builtInList(preset: string): ModelList {
  return BUILT_IN.get(preset) ?? new Map();
}

const BUILT_IN = new Map<string, ModelList>(
  Object.entries(TABLE).map(([preset, rows]) => {
    const facts = Object.entries(rows).map(([id, [contextTokens, maxOutputTokens, usd, vision, efforts, rest]]) => {
      const price = { input: usd[0], output: usd[1], cachedInput: usd[2], cacheWrite: usd[3] };
      return [id, { contextTokens, maxOutputTokens, price, vision, efforts: efforts.match(/\w+/g) ?? [], ...rest }];
    }) satisfies [string, ModelFacts][];
    return [preset, new Map(facts)];
  }),
);

export interface Lab {
  name: string;
  /** Recognises its models by their id, whoever serves them. */
  models: RegExp;
  /** Its lines of models: at OpenRouter, and at its own provider, the default first and then those most like it. */
  choice?: { provider: string; routed: string; lines: [string, ...string[]] };
}

const choice = (provider: string, routed: string, ...lines: [string, ...string[]]): Lab['choice'] => ({
  provider,
  routed,
  lines,
});

/** The first match names a model's lab, so a lab that distils others' models comes before them. */
export const LABS: readonly Lab[] = [
  {
    name: 'anthropic',
    models: /claude|^anthropic\//i,
    choice: choice('anthropic', 'anthropic/claude-sonnet-*', 'claude-sonnet-*', 'claude-opus-*', 'claude-fable-*'),
  },
  {
    name: 'openai',
    models: /(^|\/)(gpt-|o\d\b)|^openai\//i,
    choice: choice('openai', 'openai/gpt-*-sol', 'gpt-*-sol', 'gpt-*-terra', 'gpt-*-astra'),
  },
  {
    name: 'google',
    models: /gemini|gemma|^google\//i,
    choice: choice('gemini', 'google/gemini-*-neon', 'gemini-*-neon', 'gemini-*-carbon', 'gemini-*-hydrogen'),
  },
  {
    name: 'deepseek',
    models: /deepseek/i,
    choice: choice('deepseek', 'deepseek/deepseek-v*-pro', 'deepseek-v*-pro', 'deepseek-flash'),
  },
  {
    name: 'moonshot',
    models: /kimi|moonshot/i,
    choice: choice('kimi', 'moonshotai/kimi-k*-pro', 'kimi-k*-pro', 'kimi-k*', 'kimi-k*-code'),
  },
  { name: 'zai', models: /glm-?\d|^z-ai\//i, choice: choice('zai', 'z-ai/glm-*', 'glm-*', 'glm-*-flash') },
  { name: 'alibaba', models: /qwen|qwq/i, choice: choice('qwen', 'qwen/qwen*-max', 'qwen*-max', 'qwen*-flash') },
  { name: 'xai', models: /grok/i, choice: choice('xai', 'x-ai/grok-*', 'grok-*') },
  {
    name: 'mistral',
    models: /(mis|mix|dev|code|magi|mini)s?tral/i,
    choice: choice('mistral', 'mistralai/mistral-large-*', 'mistral-large-*', 'mistral-medium-*'),
  },
  { name: 'meta', models: /(^|\/)(meta-|code)?llama-?\d/i },
  { name: 'minimax', models: /minimax/i },
];
