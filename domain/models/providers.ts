import type { Config, Env, ModelConfig, Price } from '../config';
import { UsageError } from '../errors';
import { builtInList, LABS, type ModelFacts, type ModelList, type Surcharge } from './catalogue';
import { type Api, type FailureRule, LAB_QUIRKS, type Preset, PRESETS, type Quirks } from './presets';
import { newestOf } from './versions';

const UNLISTED_CONTEXT_TOKENS = 128_000;
const UNLISTED_OUTPUT_TOKENS = 32_768;
/** Where a provider lets an answer fill most of the window, a prompt needs room too. */
const SHARED_OUTPUT_TOKENS = 131_072;
/** These choose among a model's hosts at OpenRouter, and have no entry of their own. */
const ROUTING_VARIANT = /(:(nitro|floor|online|exacto))+$/;

/** Of each pair, the first that is set counts. */
export const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY'];
export const NO_PROXY_VARIABLES = ['no_proxy', 'NO_PROXY'];

type Models = Pick<Config, 'providers' | 'models'>;

/** A name under `models`, with everything that its preset and the catalogue add. */
export interface ResolvedModel {
  name: string;
  provider: string;
  /** The name of its provider's preset, or else of its provider. */
  preset: string;
  model: string;
  /** The provider's name, when neither the configuration nor the model's id tells. */
  lab: string;
  api: Api;
  baseUrl: string;
  /** The first that is set holds the key. Empty when no key is needed. */
  keyVariables: string[];
  standby: string[];
  /** Absent: no limit. */
  slots?: number;
  contextTokens: number;
  maxOutputTokens: number;
  tokensPerSecond?: number;
  /** What the configuration asks for, and the levels that the model is known to have. */
  effort?: string;
  efforts: string[];
  /** Absent: unknown. */
  vision?: boolean;
  /** Absent: unknown. */
  price?: Price;
  surcharge?: Surcharge;
  /** The configuration gives the price, which no bill replaces. */
  ownPrice: boolean;
  /** Its provider answers `GET /models` as OpenRouter does. */
  hasLiveList: boolean;
  quirks: Quirks;
  failures: FailureRule[];
  forbidden?: Preset['forbidden'];
}

/** One model for each lab that the keys reach, named after the lab. A lab's own key comes before OpenRouter's. */
export function defaultModels(env: Env): Record<string, ModelConfig> {
  const reaches = (provider: string): boolean => Boolean(keyIn(PRESETS[provider]?.keyVariables ?? [], env));
  const models: Record<string, ModelConfig> = {};
  for (const { name: lab, choice } of LABS) {
    if (!choice) continue;
    if (reaches(choice.provider)) models[lab] = { provider: choice.provider, model: choice.lines[0], lab, standby: [] };
    else if (reaches('openrouter')) models[lab] = { provider: 'openrouter', model: choice.routed, lab, standby: [] };
  }
  return models;
}

/** `live` is its provider's own list, whose facts come before the built-in ones. */
export function resolveModel(name: string, config: Models, live?: ModelList): ResolvedModel {
  const written = own(config.models, name);
  if (!written) {
    const known = Object.keys(config.models).join(', ');
    throw new UsageError(`There is no model "${name}" under models. ${known ? `Use one of: ${known}.` : 'Add it.'}`);
  }
  const { presetName, preset, api, baseUrl, keyVariables } = resolveProvider(written.provider, name, config);
  const hasLiveList = presetName === 'openrouter' || baseUrl.startsWith(PRESETS.openrouter!.baseUrl);
  const builtIn = builtInList(hasLiveList ? 'openrouter' : presetName);
  const model = newestOf(written.model, builtIn) ?? written.model;
  const latest = Object.entries(factsIn(live, model) ?? {}).filter(([, value]) => value !== undefined);
  const listed: ModelFacts = { ...factsIn(builtIn, model), ...Object.fromEntries(latest) };
  const contextTokens = written.contextTokens ?? listed.contextTokens ?? UNLISTED_CONTEXT_TOKENS;
  const { maxOutputTokens: most = UNLISTED_OUTPUT_TOKENS } = listed;
  const cap = most > contextTokens / 2 ? Math.min(SHARED_OUTPUT_TOKENS, Math.ceil(contextTokens / 2)) : most;
  const maker = LABS.find(({ models }) => models.test(model))?.name;
  return {
    ...written,
    name,
    model,
    preset: hasLiveList ? 'openrouter' : presetName,
    lab: (written.lab ?? maker ?? preset?.lab ?? written.provider).toLowerCase(),
    api,
    baseUrl,
    keyVariables,
    contextTokens,
    maxOutputTokens: written.maxOutputTokens ?? cap,
    efforts: listed.efforts ?? [],
    vision: written.vision ?? listed.vision,
    price: written.price ?? listed.price,
    surcharge: written.price ? undefined : listed.surcharge,
    ownPrice: Boolean(written.price),
    hasLiveList,
    quirks: { ...(maker && LAB_QUIRKS[maker]), ...preset?.quirks?.[api] },
    failures: preset?.failures ?? [],
    forbidden: preset?.forbidden,
  };
}

export function factsIn(list: ModelList | undefined, id: string): ModelFacts | undefined {
  return list?.get(id) ?? list?.get(plainId(id));
}

export function plainId(id: string): string {
  return id.replace(ROUTING_VARIANT, '');
}

/** Every variable that may hold a provider's key, whether or not a model uses it. */
export function keyVariables(config: Pick<Config, 'providers'>): string[] {
  const ofPresets = Object.values(PRESETS).flatMap((preset) => preset.keyVariables);
  const named = Object.values(config.providers).flatMap((provider) => provider.apiKeyEnv ?? []);
  return [...new Set([...ofPresets, ...named])];
}

/** The variable to set, if the model needs a key and has none. */
export function missingKey(name: string, config: Models, env: Env): string | undefined {
  const variables = resolveModel(name, config).keyVariables;
  return keyIn(variables, env) ? undefined : variables[0];
}

export function keyIn(variables: readonly string[], env: Env): string | undefined {
  return variables.map((variable) => env[variable]?.trim()).find(Boolean);
}

type Provider = Pick<Preset, 'api' | 'baseUrl' | 'keyVariables'> & { presetName: string; preset?: Preset };

function resolveProvider(name: string, modelName: string, config: Models): Provider {
  const written = own(config.providers, name) ?? {};
  const presetName = written.preset ?? name;
  const preset = own(PRESETS, presetName);
  const presets = Object.keys(PRESETS).join(', ');
  if (written.preset && !preset) {
    throw new UsageError(`providers.${name}.preset: "${written.preset}" is unknown. Use one of: ${presets}.`);
  }
  const baseUrl = written.baseUrl ?? preset?.baseUrl;
  if (!baseUrl) {
    throw new UsageError(
      `models.${modelName}.provider: "${name}" is unknown. Set providers.${name}.baseUrl, or use one of: ${presets}.`,
    );
  }
  // A server that only borrows a lab's quirks must not be sent that lab's key.
  const inherited = presetName === name || !written.baseUrl ? preset?.keyVariables : undefined;
  const keyVariables = written.apiKeyEnv ? [written.apiKeyEnv] : (inherited ?? []);
  // In any other format, Ollama cuts a long prompt without a word.
  const api = preset?.api === 'ollama' ? preset.api : (written.api ?? preset?.api ?? 'chat');
  return { presetName, preset, api, baseUrl, keyVariables };
}

/** Names come from people, and `constructor` is a name. */
function own<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
