import { z } from 'zod';
import type { ToolCall } from '../../../domain/models/conversation';
import type { Draft } from '../draft';
import { classify } from '../failure';
import type { SentReply, SentCall, SentMessage } from '../history';
import { postStream } from './openai-client';
import { Count, dataUrl, renamed, Text, toolChoice, type Wire, type WireRequest } from './wire';

const MIN_OUTPUT_TOKENS = 16;

const Item = z.looseObject({
  type: z.string(),
  id: Text,
  call_id: Text,
  name: Text,
  arguments: Text,
  content: z.array(z.looseObject({ text: Text, refusal: Text })).nullish(),
});
type Item = z.infer<typeof Item>;

const Event = z.object({
  type: z.string(),
  output_index: Count,
  delta: Text.catch(undefined),
  item: Item.optional(),
  response: z
    .object({
      output: z.array(Item).nullish(),
      error: z.unknown().optional(),
      incomplete_details: z.object({ reason: Text }).nullish(),
      usage: z
        .object({
          input_tokens: Count,
          output_tokens: Count,
          input_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
        })
        .nullish()
        .catch(undefined),
    })
    .optional(),
});

export const responses: Wire = {
  send: (request, fetch) => postStream(request.model, { path: '/responses', body: bodyOf(request), fetch }),
  reader,
};

function bodyOf(request: WireRequest): object {
  const { model, system, tools, turns, budget, effort, cacheKey, options } = request;
  // A long thought in silence would be ended as a stall. A model that does not reason refuses the field.
  const summary = request.summaries && (effort || model.efforts.length > 0) ? 'auto' : undefined;
  const { response_format: format, temperature, top_p } = options;
  const choice = toolChoice(request);
  return {
    model: model.model,
    instructions: system || undefined,
    input: turns.flatMap(itemsOf),
    ...(tools.length > 0 && {
      // Left to itself, the API makes every optional parameter a required one.
      tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
      tool_choice: typeof choice === 'object' ? { type: 'function', name: choice.function.name } : choice,
      parallel_tool_calls: options.parallel_tool_calls,
    }),
    max_output_tokens: Math.max(budget, MIN_OUTPUT_TOKENS),
    stream: true,
    ...((effort || summary) && { reasoning: { effort, summary } }),
    ...(format && { text: { format: { type: format.type, ...format.json_schema } } }),
    ...(model.quirks.cacheKey && { prompt_cache_key: cacheKey }),
    ...model.quirks.fields,
    ...renamed(model, { temperature, top_p }),
  };
}

function itemsOf(turn: SentMessage): object | object[] {
  if (turn.role === 'assistant') return assistantItems(turn);
  const images = turn.images.map((image) => ({ type: 'input_image', image_url: dataUrl(image), detail: 'auto' }));
  const content = images.length > 0 ? [...images, { type: 'input_text', text: turn.text }] : turn.text;
  return turn.role === 'user'
    ? { role: 'user', content }
    : { type: 'function_call_output', call_id: turn.id, output: content };
}

function assistantItems({ text, calls, replay }: SentReply): object[] {
  const items = replay as Item[] | undefined;
  if (!items?.length) {
    const said = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] };
    return [...(text ? [said] : []), ...calls.map((call) => callItem(call))];
  }
  const unsent = [...calls];
  // Reasoning is refused without the item that followed it.
  const followed = items.slice(0, items.findLastIndex((item) => item.type !== 'reasoning') + 1);
  const replayed = followed.map((item) => {
    const call = item.type === 'function_call' && unsent.shift();
    return call ? callItem(call, item.id ?? undefined) : item;
  });
  return [...replayed, ...unsent.map((call) => callItem(call))];
}

function callItem(call: SentCall, id?: string): object {
  const { name, arguments: written } = call;
  return { type: 'function_call', id, call_id: call.id, name, arguments: written, status: 'completed' };
}

function reader(draft: Draft, { model, budget }: WireRequest): (event: unknown) => void {
  const items: Item[] = [];
  const open = new Map<number | null | undefined, ToolCall>();
  let textDone = 0;
  let refused = false;
  draft.replay = items;

  // An item's first copy may be partial, so only the finished one is kept. It also fills in what no delta brought.
  const finishItem = (item: Item, index: number | null | undefined): void => {
    draft.addHidden();
    if (item.type === 'function_call') {
      const announced = [...open].find(([at, call]) => at === index || idOf(call) === item.call_id);
      const call = announced?.[1] ?? draft.openCall(item.name ?? '', item.call_id);
      open.delete(announced?.[0]);
      draft.addArguments(call, item.arguments?.slice(call.arguments.length));
      items.push({ type: item.type, id: item.id });
      return;
    }
    if (item.type === 'message') {
      const whole = (item.content ?? []).map(({ text, refusal }) => text ?? refusal ?? '').join('');
      draft.add('text', whole.slice(draft.text.length - textDone));
      textDone = draft.text.length;
      refused ||= Boolean(item.content?.some(({ refusal }) => refusal));
    }
    items.push(item);
  };
  const idOf = (call: ToolCall): string | undefined => draft.providerIds[draft.calls.indexOf(call)];

  return (raw) => {
    const { type, output_index: index, delta, item, response } = Event.parse(raw);
    switch (type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        return draft.add('text', delta);
      case 'response.reasoning_text.delta':
      case 'response.reasoning_summary_text.delta':
        return draft.add('reasoning', delta);
      case 'response.output_item.added':
        if (item?.type === 'function_call' && item.name) open.set(index, draft.openCall(item.name, item.call_id));
        return draft.addHidden();
      case 'response.function_call_arguments.delta': {
        const call = open.get(index);
        return call && draft.addArguments(call, delta);
      }
      case 'response.output_item.done':
        return item && finishItem(item, index);
      case 'response.completed':
      case 'response.incomplete': {
        if (items.length === 0) response?.output?.forEach(finishItem);
        const { input_tokens: input, output_tokens: output, input_tokens_details: details } = response?.usage ?? {};
        draft.reported = { input, output, cached: details?.cached_tokens, cacheWrite: details?.cache_write_tokens };
        refused ||= response?.incomplete_details?.reason === 'content_filter';
        // llama.cpp calls an answer complete when its budget has run out.
        const cutOff = type === 'response.incomplete' || output === Math.max(budget, MIN_OUTPUT_TOKENS);
        draft.finish = refused ? 'refused' : cutOff ? 'length' : 'done';
        return;
      }
      case 'response.failed':
      case 'error':
        throw classify(model, { body: JSON.stringify(response?.error ?? raw) });
    }
  };
}
