import OpenAI from 'openai';
import type { Quirks } from '../../../domain/presets';
import type { AssistantTurn } from '../history';
import { type ChatReplay, chatReader } from './chat-reader';
import { renamed, sdkOptions, toolChoice, type Wire, type WireRequest } from './wire';

type ChatMessage = { role: string; content: unknown } & Record<string, unknown>;

/** Stands between a tool result and a user message where the two may not touch. */
const BRIDGE: ChatMessage = { role: 'assistant', content: 'I have the results.' };

export const chat: Wire = {
  send: (request, fetch) =>
    new OpenAI(sdkOptions(request.model, fetch)).chat.completions.create(
      bodyOf(request) as OpenAI.ChatCompletionCreateParamsStreaming,
    ),
  reader: chatReader,
};

function bodyOf(request: WireRequest): object {
  const { model, tools, budget, conversationId } = request;
  const { quirks } = model;
  const { reasoning_effort: effort = model.effort, tool_choice: _, parallel_tool_calls, ...sampling } = request.options;
  return {
    model: model.model,
    messages: messagesOf(request),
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

function messagesOf({ model, system, turns }: WireRequest): ChatMessage[] {
  const { quirks } = model;
  const marked = quirks.cacheMarks?.test(model.model);
  // Only a part can carry a mark, and a message must keep its form once the mark has moved on.
  const content = (text: string, mark: boolean): unknown =>
    marked ? [{ type: 'text', text, ...(mark && { cache_control: { type: 'ephemeral' } }) }] : text;

  const messages: ChatMessage[] = system ? [{ role: 'system', content: content(system, true) }] : [];
  turns.forEach((turn, position) => {
    const last = position === turns.length - 1;
    if (turn.role === 'assistant') messages.push(assistantMessage(turn, quirks));
    else if (turn.role === 'tool')
      messages.push({ role: 'tool', tool_call_id: turn.id, content: content(turn.text, last) });
    else {
      if (quirks.noUserAfterTool && messages.at(-1)?.role === 'tool') messages.push(BRIDGE);
      messages.push({ role: 'user', content: content(turn.text, last) });
    }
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
