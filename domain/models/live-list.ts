// OpenRouter's answer to GET /models. A field that makes no sense is unknown, and costs no other field or model.
import { z } from 'zod';
import type { ModelFacts, ModelList } from './catalogue';

const lenient = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);

/** Dollars for one token, as text. A router, whose price depends on its choice, has -1. */
const Dollars = lenient(z.union([z.string().min(1).transform(Number), z.number()]).pipe(z.number().nonnegative()));
const Tokens = lenient(z.int().positive());

const Pricing = z.object({
  prompt: Dollars,
  completion: Dollars,
  input_cache_read: Dollars,
  input_cache_write: Dollars,
  overrides: z.array(z.object({ min_prompt_tokens: Tokens, prompt: Dollars, completion: Dollars })).catch([]),
});

const Entry = z.object({
  id: z.string().regex(/^[!-~]{1,200}$/),
  created: lenient(z.number()),
  context_length: Tokens,
  expiration_date: lenient(z.iso.date()),
  top_provider: lenient(z.object({ max_completion_tokens: Tokens })),
  architecture: lenient(z.object({ input_modalities: z.array(z.string()) })),
  reasoning: lenient(z.object({ supported_efforts: lenient(z.array(z.string().nullable())) })),
  pricing: lenient(Pricing),
});

/** Only the fields that are used. What it gives can be saved, and parsed by it again. */
export const LiveList = z.object({
  data: z
    .array(lenient(Entry))
    .transform((entries) => entries.flatMap((entry) => entry ?? []))
    .refine((entries) => entries.length > 0, 'the list is empty'),
});
export type LiveList = z.infer<typeof LiveList>;

/** OpenRouter turns each of these into the nearest level that a reasoning model has. */
const ANY_EFFORT = ['low', 'medium', 'high'];

export function modelsIn({ data }: LiveList): ModelList {
  return new Map(
    data.map(({ id, created, architecture, reasoning, pricing, ...entry }): [string, ModelFacts] => [
      id,
      {
        created,
        contextTokens: entry.context_length,
        maxOutputTokens: entry.top_provider?.max_completion_tokens,
        retires: entry.expiration_date,
        vision: architecture?.input_modalities.includes('image'),
        efforts: reasoning && (reasoning.supported_efforts?.flatMap((effort) => effort ?? []) ?? ANY_EFFORT),
        ...(pricing && termsOf(pricing)),
      },
    ]),
  );
}

/** Several steps of surcharge become one: the highest, from the first step on. */
function termsOf(pricing: z.infer<typeof Pricing>): Pick<ModelFacts, 'price' | 'surcharge'> {
  const { prompt, completion, input_cache_read: read, input_cache_write: write, overrides } = pricing;
  if (prompt === undefined || completion === undefined) return {};
  const times = (field: 'prompt' | 'completion', usual: number): number =>
    Math.max(1, ...overrides.map((step) => (usual > 0 ? (step[field] ?? 0) / usual : 1)));
  const above = Math.min(...overrides.map((step) => step.min_prompt_tokens ?? 0));
  return {
    price: {
      input: prompt * 1e6,
      output: completion * 1e6,
      cachedInput: read && read * 1e6,
      cacheWrite: write && write * 1e6,
    },
    surcharge: { above, input: times('prompt', prompt), output: times('completion', completion) },
  };
}
