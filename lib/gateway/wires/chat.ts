import type { Quirks } from '../../../domain/models/presets';
import type { SentImage, SentMessage, SentReply } from '../history';
import { type ChatReplay, chatReader } from './chat-reader';
import { postStream } from './openai-client';
import { dataUrl, renamed, toolChoice, type Wire, type WireRequest } from './wire';

type ChatMessage = { role: string; content: unknown } & Record<string, unknown>;

/** Stands between a tool result and a user message where the two may not touch. */
const BRIDGE: SentReply = { role: 'assistant', text: 'I have the results.', calls: [] };

export const chat: Wire = {
  send: (request, fetch) => postStream(request.model, { path: '/chat/completions', body: bodyOf(request), fetch }),
  reader: chatReader,
};

function bodyOf(request: WireRequest): object {
  const { model, tools, budget, effort, cacheKey } = request;
  const { quirks } = model;
  const { reasoning_effort: _effort, tool_choice: _choice, parallel_tool_calls, ...sampling } = request.options;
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
    ...(quirks.cacheKey && { prompt_cache_key: cacheKey }),
    ...quirks.fields,
    ...renamed(model, sampling),
  };
}

function messagesOf({ model: { model, quirks }, system, turns, cacheMark }: WireRequest): ChatMessage[] {
  const listed = arranged(turns, quirks);
  // Only a part can carry a mark, and a message must keep its form once the mark has moved on.
  const marks = quirks.cacheMarks?.test(model);
  const contentOf = (text: string, images: SentImage[], marked: boolean): unknown => {
    if (!marks && images.length === 0) return text;
    const pictures = images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
    return [...pictures, { type: 'text', text, ...(marks && marked && { cache_control: cacheMark }) }];
  };
  const messages = listed.map((turn, n): ChatMessage => {
    if (turn.role === 'assistant') return assistantMessage(turn, quirks);
    const last = n === listed.length - 1;
    if (turn.role === 'tool') return { role: 'tool', tool_call_id: turn.id, content: contentOf(turn.text, [], last) };
    return { role: 'user', content: contentOf(turn.text, turn.images, last) };
  });
  return system ? [{ role: 'system', content: contentOf(system, [], true) }, ...messages] : messages;
}

/** The turns as a chat template takes them. */
export function arranged(turns: SentMessage[], { noUserAfterTool }: Quirks): SentMessage[] {
  return withImagesAfterResults(turns).flatMap((turn, n, all) =>
    noUserAfterTool && turn.role === 'user' && all[n - 1]?.role === 'tool' ? [BRIDGE, turn] : [turn],
  );
}

/** In this format a result is text only, and nothing may come between the results of one reply. */
function withImagesAfterResults(turns: SentMessage[]): SentMessage[] {
  const waiting: SentImage[] = [];
  return turns.flatMap((turn, n): SentMessage[] => {
    if (turn.role === 'tool') waiting.push(...turn.images);
    if (waiting.length === 0 || turns[n + 1]?.role === 'tool') return [turn];
    return [turn, { role: 'user', text: 'The tools above returned these images.', images: waiting.splice(0) }];
  });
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
