import type { Quirks } from '../../../domain/models/presets';
import type { ResolvedModel } from '../../../domain/models/providers';
import type { SentReply, SentMessage } from '../history';
import { type ChatReplay, chatReader } from './chat-reader';
import { postStream } from './openai-client';
import { renamed, toolChoice, type Wire, type WireRequest } from './wire';

type ChatMessage = { role: string; content: unknown } & Record<string, unknown>;

/** Stands between a tool result and a user message where the two may not touch. */
const BRIDGE: ChatMessage = { role: 'assistant', content: 'I have the results.' };

export const chat: Wire = {
  send: (request, fetch) => postStream(request.model, { path: '/chat/completions', body: bodyOf(request), fetch }),
  reader: chatReader,
};

function bodyOf(request: WireRequest): object {
  const { model, system, tools, turns, budget, conversationId } = request;
  const { quirks } = model;
  const { reasoning_effort: effort = model.effort, tool_choice: _, parallel_tool_calls, ...sampling } = request.options;
  return {
    model: model.model,
    messages: [
      ...(system ? [{ role: 'system', content: contentOf(system, model, true) }] : []),
      ...turns.flatMap((turn, n) => messagesOf(turn, turns[n - 1], model, n === turns.length - 1)),
    ],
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

function messagesOf(
  turn: SentMessage,
  previous: SentMessage | undefined,
  model: ResolvedModel,
  mark: boolean,
): ChatMessage[] {
  if (turn.role === 'assistant') return [assistantMessage(turn, model.quirks)];
  const content = contentOf(turn.text, model, mark);
  if (turn.role === 'tool') return [{ role: 'tool', tool_call_id: turn.id, content }];
  const bridged = model.quirks.noUserAfterTool && previous?.role === 'tool';
  return [...(bridged ? [BRIDGE] : []), { role: 'user', content }];
}

/** Only a part can carry a mark, and a message must keep its form once the mark has moved on. */
function contentOf(text: string, { model, quirks }: ResolvedModel, mark: boolean): unknown {
  if (!quirks.cacheMarks?.test(model)) return text;
  return [{ type: 'text', text, ...(mark && { cache_control: { type: 'ephemeral' } }) }];
}

function assistantMessage({ text, calls, replay }: SentReply, quirks: Quirks): ChatMessage {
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
