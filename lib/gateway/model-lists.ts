import type { Config, Env } from '../../domain/config';
import { messageOf } from '../../domain/errors';
import type { ModelList } from '../../domain/models/catalogue';
import { LiveList, modelsIn } from '../../domain/models/live-list';
import { keyIn, type ResolvedModel, resolveModel } from '../../domain/models/providers';
import type { Home } from '../../infra/home';
import { type SavedList, savedList, saveList } from '../../infra/saved-lists';
import { getJson } from './transport';

const KEEP_LIST_MS = 3_600_000;
const KEEP_FAILURE_MS = 60_000;

export interface Listing extends Partial<SavedList> {
  /** Why the last try to read it failed. */
  problem?: string;
}

interface Source extends Listing {
  nextReadAt: number;
  reading?: Promise<void>;
}

/** Providers' live lists of models, each read at most once an hour from the provider's own address. */
export class ModelLists {
  private readonly sources = new Map<string, Source>();

  /** With a home, a list outlives the process. */
  constructor(private readonly home?: Home) {}

  /** A model with the latest facts. It waits for the list only if nothing else gives a price. */
  async resolve(name: string, config: Config, env: Env): Promise<ResolvedModel> {
    const source = this.sourceOf(resolveModel(name, config), env);
    const model = resolveModel(name, config, source?.models);
    if (model.price || !source) return model;
    await source.reading;
    return resolveModel(name, config, source.models);
  }

  /** The list as it is now, whatever the age of the saved one. Nothing, for a provider that has none or has no key. */
  async readNow(model: ResolvedModel, env: Env): Promise<Listing | undefined> {
    const source = this.sourceOf(model, env, 0);
    await source?.reading;
    return source;
  }

  private sourceOf(model: ResolvedModel, env: Env, keepSavedMs = KEEP_LIST_MS): Source | undefined {
    const key = keyIn(model.keyVariables, env);
    if (!model.hasLiveList || (!key && model.keyVariables.length > 0)) return undefined;
    let source = this.sources.get(model.baseUrl);
    if (!source) {
      const saved = this.home && savedList(this.home, model.baseUrl);
      source = { ...saved, nextReadAt: saved ? Math.min(saved.readAt, Date.now()) + keepSavedMs : 0 };
      this.sources.set(model.baseUrl, source);
    }
    if (source.nextReadAt <= Date.now()) {
      source.nextReadAt = Date.now() + KEEP_FAILURE_MS;
      source.reading = this.read(source, model, key, env);
    }
    return source;
  }

  private async read(source: Source, model: ResolvedModel, key: string | undefined, env: Env): Promise<void> {
    try {
      const list = LiveList.safeParse(await getJson('models', model, key, env)).data;
      if (!list) throw new Error('the answer is not a list of models');
      const [models, readAt]: [ModelList, number] = [modelsIn(list), Date.now()];
      Object.assign(source, { models, readAt, nextReadAt: readAt + KEEP_LIST_MS, problem: undefined });
      if (this.home) saveList(this.home, model.baseUrl, list);
    } catch (error) {
      source.problem = messageOf(error);
    }
  }
}
