import OpenAI from 'openai';
import type { Quirks } from '../../../domain/presets';
import type { AssistantTurn, Turn } from '../history';
import { type ChatReplay, chatReader } from './chat-reader';
import { renamed, sdkOptions, toolChoice, type Wire, type WireRequest } from './wire';

type ChatMessage = { role: string; content: unknown } & Record<string, unknown>;

/** Stands between a tool result and a user message where the two may not touch. */
const BRIDGE: ChatMessage = { role: 'assistant', content: 'I have the results.' };

/** Every request repeats the whole conversation, so a turn is written as JSON once, and not at each step. */
const written = new WeakMap<Turn, string>();

export const chat: Wire = {
  send: (request, fetch) =>
    new OpenAI(sdkOptions(request.model, fetch)).post<AsyncIterable<unknown>>('/chat/completions', {
      headers: { 'content-type': 'application/json' },
      body: `{"messages":[${messagesAsJson(request).join(',')}],${JSON.stringify(settingsOf(request)).slice(1)}`,
      stream: true,
    }),
  reader: chatReader,
};

function settingsOf(request: WireRequest): object {
  const { model, tools, budget, conversationId } = request;
  const { quirks } = model;
  const { reasoning_effort: effort = model.effort, tool_choice: _, parallel_tool_calls, ...sampling } = request.options;
  return {
    model: model.model,
    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ type: 'function', function: tool })),
      tool_choice: toolChoice(request),
      parallel_tool_calls,
    }),
    [quirks.budgetField ?? 'max_tokens']: budget,
    stream: true,
    ...(!quirks.noStreamOptions && { stream_options: { include_usage: true } }),
    ...(effort && (quirks.nestedEffort ? { reasoning: { effort } } : { reasoning_effort: effort })),
    ...(quirks.cacheKey && { prompt_cache_key: conversationId }),
    ...quirks.fields,
    ...renamed(model, sampling),
  };
}

function messagesAsJson({ model, system, turns }: WireRequest): string[] {
  const { quirks } = model;
  const marked = quirks.cacheMarks?.test(model.model);
  // Only a part can carry a mark, and a message must keep its form once the mark has moved on.
  const content = (text: string, mark: boolean): unknown =>
    marked ? [{ type: 'text', text, ...(mark && { cache_control: { type: 'ephemeral' } }) }] : text;

  const messageOf = (turn: Turn, mark: boolean): ChatMessage => {
    if (turn.role === 'assistant') return assistantMessage(turn, quirks);
    return {
      role: turn.role,
      ...(turn.role === 'tool' && { tool_call_id: turn.id }),
      content: content(turn.text, mark),
    };
  };

  const messages = system ? [JSON.stringify({ role: 'system', content: content(system, true) })] : [];
  turns.forEach((turn, position) => {
    const bridged = quirks.noUserAfterTool && turn.role === 'user' && turns[position - 1]?.role === 'tool';
    if (bridged) messages.push(JSON.stringify(BRIDGE));
    const last = position === turns.length - 1;
    let json = last ? JSON.stringify(messageOf(turn, true)) : written.get(turn);
    if (!json) written.set(turn, (json = JSON.stringify(messageOf(turn, false))));
    messages.push(json);
  });
  return messages;
}

function assistantMessage({ text, calls, replay }: AssistantTurn, quirks: Quirks): ChatMessage {
  const { fields, thinking, extras } = (replay ?? {}) as ChatReplay;
  const message: ChatMessage = { role: 'assistant', content: text || null, ...fields };
  if (quirks.reasoningRequired) message.reasoning_content ??= '';
  if (thinking) {
    const thought = { type: 'thinking', thinking: [{ type: 'text', text: thinking }] };
    message.content = text ? [thought, { type: 'text', text }] : [thought];
  }
  if (calls.length > 0) {
    const signature = extras?.some(Boolean) ? undefined : quirks.placeholderSignature;
    message.tool_calls = calls.map((call, n) => ({
      id: call.id,
      type: 'function',
      function: { name: call.name, arguments: call.arguments },
      extra_content: signature ? { google: { thought_signature: signature } } : (extras?.[n] ?? undefined),
    }));
  }
  return message;
}
