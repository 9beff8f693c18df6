import type { Message, Usage } from '../../domain/models/conversation';
import type { ResolvedModel } from '../../domain/models/providers';
import type { Draft } from './draft';
import { nativeOf } from './history';
import type { ModelRequest } from './types';

const TYPICAL_BYTES_PER_TOKEN = 4;
/** Dense code, numbers and Korean come close to this. */
const FEWEST_BYTES_PER_TOKEN = 2;
const FRAMING_BYTES = 16;
/** No server's context is smaller, so no shorter prompt was cut. */
const SMALLEST_CONTEXT_TOKENS = 4096;

export const NO_USAGE: Usage = { input: 0, cached: 0, cacheWrite: 0, output: 0 };

export interface PromptSize {
  likely: number;
  /** Includes replayed reasoning, which only some providers charge for. */
  worst: number;
}

function bytesOf(message: Message): number {
  const calls = message.role === 'assistant' ? message.calls : [];
  const texts = [message.text, ...calls.map((call) => call.name + call.arguments)];
  return texts.reduce((bytes, text) => bytes + FRAMING_BYTES + Buffer.byteLength(text), 0);
}

/** In tokens, without a tokenizer: no two labs share one. */
export function promptSize({ system, tools, messages }: ModelRequest): PromptSize {
  let bytes = Buffer.byteLength(system) + Buffer.byteLength(JSON.stringify(tools));
  let reasoningTokens = 0;
  for (const message of messages) {
    bytes += bytesOf(message);
    if (message.role === 'assistant') reasoningTokens += nativeOf(message)?.reasoningTokens ?? 0;
  }
  return { likely: tokensIn(bytes), worst: Math.ceil(bytes / FEWEST_BYTES_PER_TOKEN) + reasoningTokens };
}

export function tokensIn(bytes: number): number {
  return Math.ceil(bytes / TYPICAL_BYTES_PER_TOKEN);
}

/** What the provider reported, with an estimate for whatever is missing or cannot be true. */
export function usageOf(draft: Draft, prompt: PromptSize): Usage {
  const { reported } = draft;
  const input = (!promptWasCut(draft, prompt) && count(reported.input)) || prompt.likely;
  const cached = Math.min(count(reported.cached), input);
  const cacheWrite = Math.min(count(reported.cacheWrite), input - cached);
  if (draft.overran) return { input, cached, cacheWrite, output: Math.max(count(reported.output), draft.budget) };
  const seen = Math.min(tokensIn(draft.outputBytes), draft.budget);
  // An unfinished stream's count dates from its start.
  const output = draft.finish ? count(reported.output) || seen : Math.max(count(reported.output), seen);
  return { input, cached, cacheWrite, output };
}

/** Some local servers drop the oldest messages without a word; the count is the only sign. */
export function promptWasCut({ reported }: Draft, prompt: PromptSize): boolean {
  const input = count(reported.input);
  return input > 0 && prompt.likely > SMALLEST_CONTEXT_TOKENS && input < prompt.likely / 3;
}

function count(value: number | null | undefined): number {
  return value && Number.isSafeInteger(value) && value > 0 ? value : 0;
}

export function costOf({ price, surcharge }: ResolvedModel, usage: Usage): number | null {
  if (!price) return null;
  const times = surcharge && usage.input > surcharge.above ? surcharge : { input: 1, output: 1 };
  const input =
    (usage.input - usage.cached - usage.cacheWrite) * price.input +
    usage.cached * (price.cachedInput ?? price.input) +
    usage.cacheWrite * (price.cacheWrite ?? price.input);
  return (input * times.input + usage.output * price.output * times.output) / 1_000_000;
}

/** Nothing is read from the cache, and the whole budget is used. */
export function worstCost(model: ResolvedModel, prompt: PromptSize, budget: number): number | null {
  const dearerToCache = (model.price?.cacheWrite ?? 0) > (model.price?.input ?? 0);
  return costOf(model, {
    input: prompt.worst,
    cached: 0,
    cacheWrite: dearerToCache ? prompt.worst : 0,
    output: budget,
  });
}
