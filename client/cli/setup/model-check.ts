import type { Config, Env } from '../../../domain/config';
import { builtInList } from '../../../domain/models/catalogue';
import { factsIn, plainId, type ResolvedModel, resolveModel } from '../../../domain/models/providers';
import { TABLE_DATE } from '../../../domain/models/table';
import { lineOf, successorOf } from '../../../domain/models/versions';
import type { Home } from '../../../infra/home';
import { type Listing, ModelLists } from '../../../lib/gateway/model-lists';
import type { Check } from './checks';

/** By provider, for those that have a list and a key. Each is saved in the home, where `loadConfig` finds it. */
export async function readLists(config: Config, env: Env, home: Home): Promise<Map<string, Listing | undefined>> {
  const lists = new ModelLists(home);
  const models = Object.keys(config.models).map((name) => resolveModel(name, config));
  return new Map(await Promise.all(models.map(async (it) => [it.provider, await lists.readNow(it, env)] as const)));
}

/** Names each model that is gone, is going, or has a successor. */
export function checkVersions(config: Config, listings: Map<string, Listing | undefined>): Check {
  const unread = [...listings].flatMap(([provider, listing]) => {
    if (!listing?.problem) return [];
    const since = listing.readAt ? dayOf(listing.readAt) : TABLE_DATE;
    return `The list of models at ${provider} cannot be read (${listing.problem}), so that of ${since} is used.`;
  });
  const found = Object.keys(config.models).flatMap((name) => {
    const model = resolveModel(name, config);
    return newsOf(model, listings.get(model.provider)) ?? [];
  });
  const lines = [...found.map(({ text }) => text), ...unread];
  if (lines.length === 0) return { name: 'models', status: 'ok', detail: 'none is known to be retired or replaced' };
  return { name: 'models', status: found.some(({ gone }) => gone) ? 'failed' : 'warning', detail: lines.join('\n') };
}

function newsOf(
  { name, model, preset }: ResolvedModel,
  listing?: Listing,
): { text: string; gone: boolean } | undefined {
  const list = listing?.models ?? builtInList(preset);
  const facts = factsIn(list, model);
  // Only a list that was read just now is whole. It has no entry for a person's own preset of settings.
  const unlisted = !facts && Boolean(listing?.models) && !listing?.problem && !model.includes('@');
  const retired = facts?.retires !== undefined && facts.retires <= dayOf(Date.now());
  const unmatched = model.includes('*');
  const successor = successorOf(plainId(model), list);
  const state = unmatched
    ? 'matches no known model'
    : unlisted
      ? "is gone from its provider's list"
      : facts?.retires && `${retired ? 'was retired' : 'will be retired'} on ${facts.retires}`;
  if (!state && !successor) return undefined;
  const said = [state, successor && `has a successor, ${successor}`].filter(Boolean).join(', and ');
  const mend = successor ? `${lineOf(successor)}, which follows the newest version` : 'another model';
  return {
    text: `${name}: ${model} ${said}. Set models.${name}.model to ${mend}.`,
    gone: unmatched || unlisted || retired,
  };
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
