import type { Price } from '../../domain/config';
import type { Surcharge } from '../../domain/models/catalogue';
import type { Message, Usage } from '../../domain/models/conversation';
import { type Draft, mostOutput } from './draft';
import { nativeOf } from './history';
import { imagesIn } from './images';
import { tokensIn } from './token-count';
import type { ModelRequest } from './types';

/** Dense code, numbers and Korean come close to this. */
const FEWEST_BYTES_PER_TOKEN = 2;
/** For a model whose speed is not configured. */
const TOKENS_PER_SECOND = 100;
const FRAMING_BYTES = 16;
/** Providers charge for an image by its area, after scaling it down to limits that differ widely. */
const PIXELS_PER_TOKEN = 750;
const IMAGE_TOKENS = { likely: 750, least: 1200, most: 16_384 };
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
  const beyondText = { likely: 0, worst: 0 };
  for (const message of messages) {
    bytes += bytesOf(message);
    if (message.role === 'assistant') beyondText.worst += nativeOf(message)?.reasoningTokens ?? 0;
    for (const { width, height } of imagesIn(message)) {
      const tokens = Math.ceil((width * height) / PIXELS_PER_TOKEN);
      beyondText.likely += Math.min(tokens, IMAGE_TOKENS.likely);
      beyondText.worst += Math.min(Math.max(tokens, IMAGE_TOKENS.least), IMAGE_TOKENS.most);
    }
  }
  return {
    likely: tokensIn(bytes) + beyondText.likely,
    worst: Math.ceil(bytes / FEWEST_BYTES_PER_TOKEN) + beyondText.worst,
  };
}

/** What the provider reported, with an estimate for whatever is missing or cannot be true. */
export function usageOf(draft: Draft, prompt: PromptSize, tokensPerSecond = TOKENS_PER_SECOND): Usage {
  const { reported } = draft;
  const input = (!promptWasCut(draft, prompt) && count(reported.input)) || prompt.likely;
  const cached = Math.min(count(reported.cached), input);
  const cacheWrite = Math.min(count(reported.cacheWrite), input - cached);
  if (draft.overran)
    return { input, cached, cacheWrite, output: Math.max(count(reported.output), mostOutput(draft.budget)) };
  // Most providers show only a summary of the reasoning, and charge for all of it.
  const thought = Math.floor(draft.thoughtMs / 1000) * tokensPerSecond;
  const seen = Math.min(Math.ceil(Math.max(draft.output.tokens, thought)), draft.budget);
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

interface Terms {
  price: Price;
  surcharge?: Surcharge;
}

export function costOf({ price, surcharge }: Terms, usage: Usage): number {
  const times = surcharge && usage.input > surcharge.above ? surcharge : { input: 1, output: 1 };
  const input =
    (usage.input - usage.cached - usage.cacheWrite) * price.input +
    usage.cached * (price.cachedInput ?? price.input) +
    usage.cacheWrite * (price.cacheWrite ?? price.input);
  return (input * times.input + usage.output * price.output * times.output) / 1_000_000;
}

/** Nothing is read from the cache. */
export function worstCost(terms: Terms, input: number, output: number): number {
  const dearerToCache = (terms.price.cacheWrite ?? 0) > terms.price.input;
  return costOf(terms, { input, cached: 0, cacheWrite: dearerToCache ? input : 0, output });
}
