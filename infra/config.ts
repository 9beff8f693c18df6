import { existsSync } from 'node:fs';
import type { z } from 'zod';
import { Config, type Env } from '../domain/config';
import { UsageError } from '../domain/errors';
import { LABS, type ModelList } from '../domain/models/catalogue';
import { PRESETS } from '../domain/models/presets';
import { defaultModels, resolveModel } from '../domain/models/providers';
import { newestOf } from '../domain/models/versions';
import type { Home } from './home';
import { savedList } from './saved-lists';
import { readText } from './text-file';
import { parseYaml } from './yaml';

/** Each wrong name would list them all, which grows with the square of the file. */
const MAX_OFFERED = 60;

/** Reads `file`, or else the home's own file, which need not exist. */
export function loadConfig({ file, home, env }: { file?: string; home: Home; env: Env }): Config {
  const path = file ?? home.configFile;
  const exists = existsSync(path);
  if (!exists && file !== undefined) {
    throw new UsageError(`${path} does not exist. Check --config, or write it with septet init.`);
  }
  const schema = Config.transform((config) => withDefaultModels(config, env)).superRefine(checkReferences);
  return withNewestModels(parseYaml(exists ? readText(path) : '', schema, path), home);
}

/**
 * Puts a model in the place of each line whose provider's list is saved in the home. It is done once, here, so that the
 * model whose independence was checked is the one that is asked. Other lines go by the built-in list.
 */
export function withNewestModels(config: Config, home: Home): Config {
  const lists = new Map<string, ModelList | undefined>();
  const models = Object.entries(config.models).map(([name, written]) => {
    const at = written.model.includes('*') ? resolveModel(name, config) : undefined;
    if (!at?.hasLiveList) return [name, written];
    if (!lists.has(at.baseUrl)) lists.set(at.baseUrl, savedList(home, at.baseUrl)?.models);
    return [name, { ...written, model: newestOf(written.model, lists.get(at.baseUrl) ?? new Map()) ?? written.model }];
  });
  return { ...config, models: Object.fromEntries(models) };
}

function withDefaultModels(config: Config, env: Env): Config {
  if (Object.keys(config.models).length > 0) return config;
  const models = defaultModels(env);
  // A seat may name a lab whose key this shell lacks. That stops a run, but not `septet status`.
  for (const { name: lab, choice } of LABS) {
    if (!choice || !Object.values(config.seats).includes(lab)) continue;
    models[lab] ??= { provider: choice.provider, model: choice.lines[0], lab, standby: [] };
  }
  return { ...config, models };
}

function checkReferences(config: Config, context: z.RefinementCtx): void {
  const refuse = (path: PropertyKey[], message: string): void => context.addIssue({ code: 'custom', path, message });
  const check = (path: PropertyKey[], name: string, kind: string, known: Set<string>): void => {
    if (known.has(name)) return;
    const choice = known.size > MAX_OFFERED ? `those under ${kind}s` : [...known].join(', ');
    const next = known.size > 0 ? `use one of ${choice}` : `add it under ${kind}s`;
    refuse(path, `there is no ${kind} ${JSON.stringify(name)}; ${next}`);
  };
  const presets = Object.keys(PRESETS);
  const providers = new Set([...Object.keys(config.providers), ...presets]);
  const models = new Set(Object.keys(config.models));

  for (const [name, { preset, baseUrl }] of Object.entries(config.providers)) {
    if (preset) check(['providers', name, 'preset'], preset, 'preset', new Set(presets));
    else if (!baseUrl && !presets.includes(name)) {
      refuse(['providers', name, 'baseUrl'], `missing; only ${presets.join(', ')} have a known address`);
    }
  }
  for (const [name, { provider, standby }] of Object.entries(config.models)) {
    check(['models', name, 'provider'], provider, 'provider', providers);
    standby.forEach((other, index) => {
      if (other === name) refuse(['models', name, 'standby', index], 'a model cannot stand by for itself');
      else check(['models', name, 'standby', index], other, 'model', models);
    });
  }
  for (const [seat, name] of Object.entries(config.seats)) check(['seats', seat], name, 'model', models);
}
