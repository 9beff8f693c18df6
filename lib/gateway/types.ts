import type { Config, Env } from '../../domain/config';
import type { AssistantMessage, Charge, Message, ToolSpec, Usage } from '../../domain/models/conversation';
import type { ProviderFailure } from '../../domain/models/presets';

/** One for each process: slots and circuits are shared by all that use it. */
export interface Gateway {
  /** Resolves with a whole answer or throws a `GatewayError`. A broken stream is discarded whole. */
  complete(request: ModelRequest): Promise<ModelReply>;
}

export interface ModelRequest {
  /** Passed each time, so that a corrected key or file takes effect at once. */
  config: Config;
  env: Env;
  /** Names under `models`: the first choice, then the standbys that may take over. No other is used. */
  models: string[];
  system: string;
  tools: ToolSpec[];
  messages: readonly Message[];
  /** Gives the bytes of one of the messages' images. */
  readImage?(id: string): Promise<Buffer | undefined>;
  maxOutputTokens: number;
  /** Lowers the budget to what the prompt leaves of the window. */
  fitBudget?: boolean;
  /** For a model that is known to have such levels, and whose configuration names none. */
  effort?: string;
  /** The conversation has long pauses, so a cache entry that lasts an hour is worth its price. */
  longCache?: boolean;
  /** The same for all requests of one conversation, for prompt caches. */
  conversationId: string;
  meter: Meter;
  signal: AbortSignal;
  /** Told why the request waits, whenever it waits for a slot or moves to a standby. */
  onWait?(reason: string): void;
  /** Given the answer as it arrives. From the first piece on, a failure is final: nobody is asked again. */
  onPiece?(piece: Piece, modelName: string): void;
  options?: ClientOptions;
}

/** `call` counts the answer's tool calls from 0. */
export type Piece =
  | { kind: 'text' | 'reasoning'; text: string }
  | { kind: 'call'; call: number; id: string; name: string }
  | { kind: 'arguments'; call: number; text: string };

/** What a client of the endpoint may add, in the words of Chat Completions. Each reaches the providers that take it. */
export interface ClientOptions {
  temperature?: number;
  top_p?: number;
  seed?: number;
  presence_penalty?: number;
  frequency_penalty?: number;
  stop?: string[];
  parallel_tool_calls?: boolean;
  reasoning_effort?: string;
  tool_choice?: 'auto' | 'none' | 'required' | { type: 'function'; function: { name: string } };
  response_format?: { type: string; json_schema?: Record<string, unknown> };
}

export interface ModelReply {
  message: AssistantMessage;
  /** `length`: cut off by the budget, so its calls must not run. `refused`: only in a `GatewayError`. */
  finish: 'done' | 'length' | 'refused';
  usage: Usage;
  /** The context window of the model that answered. */
  contextTokens: number;
  /** Time spent generating this answer; the rest of the call was waiting for providers. */
  workMs: number;
  warnings: string[];
  /** As much of the model's reasoning as its provider shows. */
  reasoning?: string;
}

export interface Meter {
  /** Called before each request is sent, with its worst case. Throws a `GatewayError` of kind `limit` to refuse. */
  reserve(charge: Charge): Promise<Reservation>;
}

export interface Reservation {
  /** Replaces the worst case with what was used: zeros for a request that was refused. `usd` is null when unpriced. */
  settle(used: { usage: Usage; usd: number | null }): Promise<void>;
}

export type GatewayFailure = ProviderFailure | 'limit';

export class GatewayError extends Error {
  override readonly name = 'GatewayError';

  constructor(
    readonly kind: GatewayFailure,
    message: string,
    readonly retryAfterMs?: number,
    /** The answer in which a model refused, if that is why the request failed. */
    readonly refusal?: ModelReply,
  ) {
    super(message);
  }
}
