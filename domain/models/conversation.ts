import type { Image } from './images';

/** A conversation as it is stored, in no provider's dialect. Messages are only ever appended. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface UserMessage {
  role: 'user';
  text: string;
  images?: Image[];
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  /** Who wrote it. `name` is the key under `models`. */
  by: { name: string; provider: string; model: string; lab: string };
  /** What that provider needs back, such as reasoning and signatures. Plain JSON that only the gateway reads. */
  native?: unknown;
}

export interface ToolCall {
  /** Made by the gateway: unique, and safe in a file name. Providers' own ids can repeat. */
  id: string;
  name: string;
  /** As the model wrote them, so possibly not JSON. */
  arguments: string;
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  text: string;
  failed: boolean;
  images?: Image[];
}

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

/** `input` counts every prompt token, the cached ones included. */
export interface Usage {
  input: number;
  cached: number;
  cacheWrite: number;
  output: number;
}

/** A request's worst case. */
export interface Charge {
  model: string;
  lab: string;
  /** Null for a model with no known price, whose tokens count instead. */
  usd: number | null;
  tokens: number;
  /** With no known price: what to allow for, in case the provider sends a bill. */
  usdIfBilled?: number;
}
