import type { Config, Env, ModelConfig, Price } from '../config';
import { UsageError } from '../errors';
import { CATALOGUE, LABS, type Surcharge } from './catalogue';
import { type Api, type FailureRule, LAB_QUIRKS, type Preset, PRESETS, type Quirks } from './presets';

export { PRESETS };

const UNLISTED_CONTEXT_TOKENS = 128_000;
const UNLISTED_OUTPUT_TOKENS = 32_768;

/** Of each pair, the first that is set counts. */
export const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY'];
export const NO_PROXY_VARIABLES = ['no_proxy', 'NO_PROXY'];

type Models = Pick<Config, 'providers' | 'models'>;

/** A name under `models`, with everything that its preset and the catalogue add. */
export interface ResolvedModel {
  name: string;
  provider: string;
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
  effort?: string;
  /** Absent: unknown. */
  price?: Price;
  surcharge?: Surcharge;
  /** Its provider's `/models` has prices. */
  listsPrices: boolean;
  quirks: Quirks;
  failures: FailureRule[];
}

/** One model for each lab that the keys reach, named after the lab. A lab's own key comes before OpenRouter's. */
export function defaultModels(env: Env): Record<string, ModelConfig> {
  const reaches = (provider: string): boolean => Boolean(keyIn(PRESETS[provider]?.keyVariables ?? [], env));
  const models: Record<string, ModelConfig> = {};
  for (const { name: lab, choice } of LABS) {
    if (!choice) continue;
    if (reaches(choice.provider)) models[lab] = { provider: choice.provider, model: choice.model, lab, standby: [] };
    else if (reaches('openrouter')) models[lab] = { provider: 'openrouter', model: choice.routed, lab, standby: [] };
  }
  return models;
}

export function resolveModel(name: string, config: Models): ResolvedModel {
  const written = own(config.models, name);
  if (!written) {
    const known = Object.keys(config.models).join(', ');
    throw new UsageError(`There is no model "${name}" under models. ${known ? `Use one of: ${known}.` : 'Add it.'}`);
  }
  const { presetName, preset, api, baseUrl, keyVariables } = resolveProvider(written.provider, name, config);
  const listed = own(own(CATALOGUE, presetName) ?? {}, written.model);
  const contextTokens = written.contextTokens ?? listed?.contextTokens ?? UNLISTED_CONTEXT_TOKENS;
  const cap = Math.min(listed?.maxOutputTokens ?? UNLISTED_OUTPUT_TOKENS, Math.ceil(contextTokens / 2));
  const maker = LABS.find(({ models }) => models.test(written.model))?.name;
  return {
    ...written,
    name,
    lab: (written.lab ?? maker ?? preset?.lab ?? written.provider).toLowerCase(),
    api,
    baseUrl,
    keyVariables,
    contextTokens,
    maxOutputTokens: written.maxOutputTokens ?? cap,
    price: written.price ?? listed?.price,
    surcharge: written.price ? undefined : listed?.surcharge,
    listsPrices: presetName === 'openrouter' || baseUrl.startsWith(PRESETS.openrouter!.baseUrl),
    quirks: { ...(maker && LAB_QUIRKS[maker]), ...preset?.quirks?.[api] },
    failures: preset?.failures ?? [],
  };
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
  return { presetName, preset, api: written.api ?? preset?.api ?? 'chat', baseUrl, keyVariables };
}

/** Names come from people, and `constructor` is a name. */
function own<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
