import type { AssistantMessage, Message, ToolCall, ToolMessage, ToolSpec } from '../../domain/models/conversation';
import type { Api } from '../../domain/models/presets';
import type { ResolvedModel } from '../../domain/models/providers';
import { digest } from '../../infra/hash';
import { parseJson } from './failure';
import { imagesIn } from './images';
import type { ModelRequest } from './types';

/** What the gateway keeps in an assistant message's `native`. */
export interface Native {
  api: Api;
  providerIds: string[];
  /** The wire format's own record of reasoning and signatures. */
  replay?: unknown;
  reasoningTokens?: number;
  /** Written after the provider refused the reasoning before it, which is therefore never sent again. */
  restart?: true;
  /** Written after the provider refused an image, so the conversation goes on without them. */
  withoutImages?: true;
  /** The models that declined this conversation. They are asked last from here on. */
  declinedBy?: string[];
}

export interface SentCall {
  id: string;
  name: string;
  /** Always a JSON object: servers parse the history too, and refuse it whole. */
  arguments: string;
  input: object;
}

export interface SentReply {
  role: 'assistant';
  text: string;
  calls: SentCall[];
  /** Present only if the model that is being asked wrote this turn. */
  replay?: unknown;
}

export interface SentImage {
  mediaType: string;
  /** Base64. */
  data: string;
}

export type SentMessage =
  | { role: 'user'; text: string; images: SentImage[] }
  | SentReply
  | { role: 'tool'; id: string; text: string; images: SentImage[]; failed: boolean };

/** Providers refuse empty messages. */
const NOTHING = '(empty)';
const UNANSWERED = 'This call was not run.';

export function nativeOf(message: AssistantMessage): Native | undefined {
  return (message.native ?? undefined) as Native | undefined;
}

/**
 * The conversation as `model` can accept it: legal tool names, legal and unique call ids, one result straight after
 * each call, and no other model's reasoning. A turn never depends on a later answer, so each request extends the one
 * before it.
 */
export function turnsFor(
  model: ResolvedModel,
  { messages, tools }: Pick<ModelRequest, 'messages' | 'tools'>,
  bytes: ReadonlyMap<string, string>,
  withReasoning: boolean,
): SentMessage[] {
  const ownNative = (message: Message): Native | undefined => {
    if (message.role !== 'assistant') return undefined;
    const native = nativeOf(message);
    const own = message.by.provider === model.provider && message.by.model === model.model;
    return own && native?.api === model.api ? native : undefined;
  };
  const imagesOf = (message: Message | undefined): SentImage[] =>
    (message ? imagesIn(message) : []).map(({ id, mediaType }) => ({ mediaType, data: bytes.get(id) ?? '' }));
  const replayFrom = withReasoning ? messages.findLastIndex((message) => ownNative(message)?.restart) : Infinity;
  const turns: SentMessage[] = [];
  const takeId = idTaker(model.quirks.shortCallIds);
  const placed = new Set<Message>();

  for (const [position, message] of messages.entries()) {
    if (message.role === 'user') turns.push({ role: 'user', text: orNothing(message.text), images: imagesOf(message) });
    else if (message.role === 'tool') {
      if (!placed.delete(message))
        turns.push({ role: 'user', text: `A tool returned:\n${message.text}`, images: imagesOf(message) });
    } else {
      const native = ownNative(message);
      const intact = native?.providerIds.length === message.calls.length;
      const calls = message.calls.map((call, n) =>
        sent(call, takeId(call.id, intact ? native.providerIds[n] : ''), tools),
      );
      const empty = calls.length === 0 && !message.text.trim();
      const replay = intact && !empty && position >= replayFrom ? native.replay : undefined;
      turns.push({ role: 'assistant', text: empty ? NOTHING : message.text, calls, replay });
      calls.forEach(({ id }, n) => {
        const result = resultAfter(messages, position, message.calls[n]?.id, placed);
        if (result) placed.add(result);
        const text = orNothing(result?.text ?? UNANSWERED);
        turns.push({ role: 'tool', id, text, images: imagesOf(result), failed: result?.failed ?? true });
      });
    }
  }
  return turns;
}

function orNothing(text: string): string {
  return /\S/.test(text) ? text : NOTHING;
}

function resultAfter(
  messages: readonly Message[],
  position: number,
  callId: string | undefined,
  placed: Set<Message>,
): ToolMessage | undefined {
  for (let next = position + 1; next < messages.length; next++) {
    const message = messages[next];
    if (message?.role === 'assistant') break;
    if (message?.role === 'tool' && message.callId === callId && !placed.has(message)) return message;
  }
  return undefined;
}

function sent(call: ToolCall, id: string, tools: readonly ToolSpec[]): SentCall {
  const parsed = parseJson(call.arguments);
  const input = typeof parsed === 'object' && !Array.isArray(parsed) ? parsed : null;
  return { id, name: legalName(call.name, tools), arguments: input ? call.arguments : '{}', input: input ?? {} };
}

/** Models invent names such as `multi_tool_use.parallel`, for which providers refuse every later request. */
function legalName(name: string, tools: readonly ToolSpec[]): string {
  if (tools.some((tool) => tool.name === name)) return name;
  return name.slice(0, 64).replace(/[^\w-]/g, '_') || 'unnamed';
}

/** A model gets its own ids back, since signatures and templates depend on them, unless it has repeated one. */
function idTaker(short = false): (id: string, providerId: string | undefined) => string {
  const legal = short ? /^[a-zA-Z0-9]{9}$/ : /^[\w-]{1,40}$/;
  const shape = (id: string): string => (short ? id.slice(-9) : id);
  const taken = new Set<string>();
  return (id, providerId) => {
    let chosen = providerId ?? '';
    if (!chosen || taken.has(chosen) || (short && !legal.test(chosen))) {
      chosen = shape(id);
      for (let salt = taken.size; !legal.test(chosen) || taken.has(chosen); salt++) {
        chosen = shape(`call_${digest(`${salt}:${id}`, 24)}`);
      }
    }
    taken.add(chosen);
    return chosen;
  };
}
