import { Config, type Env, type Independence, type ModelConfig } from '../config';
import { LABS } from './catalogue';
import { defaultModels } from './providers';
import { SEATS } from './seats';
import { formTeam } from './team';
import { PARTIES_NEEDED } from './team-check';

/** The levels of independence that the keys in `env` allow, strongest first. */
export function possibleLevels(env: Env): Independence[] {
  const enough = (level: Independence): boolean =>
    Object.keys(modelsFor(level, env)).length >= (level === 'seat' ? 1 : PARTIES_NEEDED);
  return (['lab', 'model', 'seat'] as const).filter(enough);
}

/** The team that `septet init` writes down: every seat named, and only standbys that can be used. */
export function startingConfig(independence: Independence, env: Env): Config {
  const config = Config.parse({ independence, models: modelsFor(independence, env) });
  const { seats } = formTeam(config, env);
  for (const seat of SEATS) config.seats[seat] = seats[seat][0];
  for (const [name, model] of Object.entries(config.models)) {
    // Standbys belong to a model, so each must suit all of its seats.
    const [list = [], ...others] = SEATS.filter((seat) => seats[seat][0] === name).map((seat) => seats[seat].slice(1));
    model.standby = list.filter((standby) => others.every((other) => other.includes(standby)));
  }
  return config;
}

/** At level `model`, too few labs are made up for by their other models. */
function modelsFor(independence: Independence, env: Env): Record<string, ModelConfig> {
  const models = defaultModels(env);
  if (independence !== 'model') return models;
  const siblings = LABS.flatMap(({ name, choice }) =>
    choice && models[name]?.provider === choice.provider
      ? choice.lines.slice(1).map((model, place) => ({ sibling: { ...models[name]!, model }, place }))
      : [],
  );
  const wanted = Math.max(0, PARTIES_NEEDED - Object.keys(models).length);
  for (const { sibling } of siblings.sort((a, b) => a.place - b.place).slice(0, wanted)) {
    models[sibling.model.replace(/-?[kv]?\*/, '')] = sibling;
  }
  return models;
}
