import { z } from 'zod';
import type { Env } from '../../domain/config';
import type { ResolvedModel } from '../../domain/models/providers';
import { getJson } from './transport';

const KEEP_LIST_MS = 3_600_000;
const KEEP_FAILURE_MS = 15_000;
/** These choose among a model's hosts, and have no entry of their own. */
const ROUTING_VARIANT = /(:(nitro|floor|online|exacto))+$/;

/** Dollars for one token, as text. A router, whose price depends on its choice, has -1. */
const PerMillion = z
  .union([z.string().min(1), z.number()])
  .transform((each) => Number(each) * 1e6)
  .pipe(z.number().nonnegative());
const Optional = PerMillion.optional().catch(undefined);
const Override = z.object({ min_prompt_tokens: z.number().nullish(), prompt: Optional, completion: Optional });
const Entry = z.object({
  id: z.string(),
  pricing: z.object({
    prompt: PerMillion,
    completion: PerMillion,
    input_cache_read: Optional,
    input_cache_write: Optional,
    overrides: z.array(Override).catch([]),
  }),
});
const List = z.object({ data: z.array(Entry.optional().catch(undefined)) });
type Pricing = z.infer<typeof Entry>['pricing'];

/** What providers tell of the models that neither the configuration nor the catalogue has a price for. */
export class Prices {
  private readonly lists = new Map<string, { until: number; prices: Promise<Map<string, Pricing>> }>();
  private readonly dearest = new Map<string, number>();

  async priced(model: ResolvedModel, key: string | undefined, env: Env): Promise<ResolvedModel> {
    if (model.price || !model.listsPrices) return model;
    const prices = await this.listAt(model, key, env);
    const found = prices.get(model.model) ?? prices.get(model.model.replace(ROUTING_VARIANT, ''));
    return found ? { ...model, ...termsOf(found) } : model;
  }

  /** With no price to go by, the dearest request so far is the best guess at the next. */
  guess(model: ResolvedModel): number | null {
    return this.dearest.get(identityOf(model)) ?? null;
  }

  billed(model: ResolvedModel, usd: number): void {
    this.dearest.set(identityOf(model), Math.max(usd, this.guess(model) ?? 0));
  }

  private listAt(model: ResolvedModel, key: string | undefined, env: Env): Promise<Map<string, Pricing>> {
    const known = this.lists.get(model.baseUrl);
    if (known && known.until > Date.now()) return known.prices;
    const prices: Promise<Map<string, Pricing>> = getJson('models', model, key, env)
      .then((json) => new Map(List.parse(json).data.flatMap((entry) => (entry ? [[entry.id, entry.pricing]] : []))))
      .catch(() => {
        this.lists.set(model.baseUrl, { until: Date.now() + KEEP_FAILURE_MS, prices });
        return known?.prices ?? new Map();
      });
    this.lists.set(model.baseUrl, { until: Date.now() + KEEP_LIST_MS, prices });
    return prices;
  }
}

function identityOf({ baseUrl, model }: ResolvedModel): string {
  return `${baseUrl} ${model}`;
}

/** Several steps of surcharge become one: the highest, from the first step on. */
function termsOf(pricing: Pricing): Pick<ResolvedModel, 'price' | 'surcharge'> {
  const { prompt: input, completion: output, input_cache_read, input_cache_write, overrides } = pricing;
  const times = (field: 'prompt' | 'completion'): number =>
    Math.max(1, ...overrides.map((step) => (pricing[field] > 0 ? (step[field] ?? 0) / pricing[field] : 1)));
  const above = Math.min(...overrides.map((step) => step.min_prompt_tokens ?? 0));
  return {
    price: { input, output, cachedInput: input_cache_read, cacheWrite: input_cache_write },
    surcharge: { above, input: times('prompt'), output: times('completion') },
  };
}
