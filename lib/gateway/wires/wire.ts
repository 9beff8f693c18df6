import { z } from 'zod';
import type { ToolSpec } from '../../../domain/models/conversation';
import type { ResolvedModel } from '../../../domain/models/providers';
import type { Draft } from '../draft';
import type { SentImage, SentMessage } from '../history';
import { LONGEST_TIMER_MS } from '../timer';
import type { Fetch } from '../transport';
import type { ClientOptions } from '../types';

export interface WireRequest {
  model: ResolvedModel;
  system: string;
  tools: ToolSpec[];
  turns: SentMessage[];
  budget: number;
  effort?: string;
  /** Whether summaries of the reasoning may be asked for. */
  summaries: boolean;
  cacheKey: string;
  cacheMark: object;
  options: ClientOptions;
}

/** One wire format. */
export interface Wire {
  /** Sends the request, and yields the events of the answer as the SDK parsed them. */
  send(request: WireRequest, fetch: Fetch): Promise<AsyncIterable<unknown>>;
  /** Returns a function that adds one event to `draft`, or throws the `Failure` that the event reports. */
  reader(draft: Draft, request: WireRequest): (event: unknown) => void;
}

/** Keys, retries and timeouts are the gateway's business. The placeholder stops an SDK from looking for credentials. */
export function sdkOptions(model: ResolvedModel, fetch: Fetch): SdkOptions {
  return { baseURL: model.baseUrl, fetch, apiKey: 'unused', maxRetries: 0, timeout: LONGEST_TIMER_MS, logLevel: 'off' };
}

interface SdkOptions {
  baseURL: string;
  fetch: Fetch;
  apiKey: string;
  maxRetries: number;
  timeout: number;
  logLevel: 'off';
}

/** A client's fields under the provider's names, without those that it refuses. */
export function renamed({ quirks }: ResolvedModel, fields: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(fields).flatMap(([field, value]) => {
    const name = quirks.renamed?.[field];
    return name === null ? [] : [[name ?? field, value] as const];
  });
  return Object.fromEntries(entries);
}

export function toolChoice({ model, options: { tool_choice: choice } }: WireRequest): ClientOptions['tool_choice'] {
  return model.quirks.noForcedTools && choice && choice !== 'none' ? 'auto' : choice;
}

export function dataUrl({ mediaType, data }: SentImage): string {
  return `data:${mediaType};base64,${data}`;
}

export const Text = z.string().nullish();

/** A count that makes no sense is estimated instead; it never costs the answer. */
export const Count = z.number().nullish().catch(undefined);
