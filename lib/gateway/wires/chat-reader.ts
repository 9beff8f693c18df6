import { z } from 'zod';
import type { ToolCall } from '../../../domain/models/conversation';
import { type Draft, MAX_CALLS, Overrun } from '../draft';
import { Failure } from '../failure';
import { Count, Text } from './wire';

const Detail = z.looseObject({ type: Text, index: Count, text: Text, summary: Text });
type Detail = z.infer<typeof Detail>;

/** Reasoning goes back in the form in which it came. */
export interface ChatReplay {
  fields?: { reasoning_content?: string; reasoning?: string; reasoning_details?: Detail[] };
  /** Reasoning that came as parts of the content. */
  thinking?: string;
  /** Each call's `extra_content`, which holds its signature. */
  extras?: unknown[];
}

const CallDelta = z.object({
  index: Count,
  id: Text,
  function: z
    .object({
      name: Text,
      arguments: z.union([z.string(), z.looseObject({}).transform((input) => JSON.stringify(input))]).nullish(),
    })
    .nullish(),
  extra_content: z.unknown().optional(),
});

const Part = z.object({ text: Text, thinking: z.array(z.object({ text: Text })).nullish() });

const Delta = z.object({
  content: z.union([z.string(), z.array(Part)]).nullish(),
  refusal: Text,
  reasoning_content: Text,
  reasoning: Text,
  reasoning_details: z.array(Detail).nullish(),
  tool_calls: z.array(CallDelta).nullish(),
});

const ChatUsage = z
  .object({
    prompt_tokens: Count,
    completion_tokens: Count,
    total_tokens: Count,
    prompt_cache_hit_tokens: Count,
    cached_tokens: Count,
    cost: Count,
    is_byok: z.boolean().nullish().catch(undefined),
    cost_details: z.object({ upstream_inference_cost: Count }).nullish().catch(undefined),
    prompt_tokens_details: z
      .object({ cached_tokens: Count, cache_write_tokens: Count, cache_creation_input_tokens: Count })
      .nullish(),
  })
  .nullish()
  .catch(undefined);

const Chunk = z.object({
  choices: z.array(z.object({ delta: Delta.nullish(), finish_reason: Text, usage: ChatUsage })).nullish(),
  usage: ChatUsage,
});

export function chatReader(draft: Draft): (event: unknown) => void {
  const replay: ChatReplay = {};
  const readCall = callReader(draft, replay);
  let refused = false;
  draft.replay = replay;

  return (event) => {
    const chunk = Chunk.parse(event);
    const choice = chunk.choices?.[0];
    if (choice?.delta) {
      const { content, refusal, tool_calls: calls } = choice.delta;
      readReasoning(draft, replay, choice.delta);
      if (typeof content === 'string') draft.add('text', content);
      else for (const part of content ?? []) readPart(draft, replay, part);
      draft.add('text', refusal);
      refused ||= Boolean(refusal);
      calls?.forEach(readCall);
    }
    readUsage(draft, chunk.usage ?? choice?.usage);
    if (choice?.finish_reason) draft.finish = refused ? 'refused' : finishOf(choice.finish_reason);
  };
}

function readPart(draft: Draft, replay: ChatReplay, { text, thinking }: z.infer<typeof Part>): void {
  for (const thought of thinking ?? []) draft.add('reasoning', thought.text);
  if (thinking) replay.thinking = draft.reasoning;
  draft.add('text', text);
}

/** Servers that send several of these fields repeat the same words in each. */
function readReasoning(draft: Draft, replay: ChatReplay, delta: z.infer<typeof Delta>): void {
  const details = delta.reasoning_details ?? [];
  const words = delta.reasoning_content || delta.reasoning;
  draft.add('reasoning', words || details.map(({ text, summary }) => text ?? summary ?? '').join(''));
  const joined = replay.fields?.reasoning_details ?? [];
  for (const detail of details) {
    joinDetail(joined, detail);
    draft.addHidden();
  }
  if (joined.length > 0) replay.fields = { reasoning_details: joined };
  else if (words) replay.fields = { [delta.reasoning_content ? 'reasoning_content' : 'reasoning']: draft.reasoning };
}

/** Adjacent pieces of one text or summary are one entry, whose signature comes last. Encrypted entries stay apart. */
function joinDetail(joined: Detail[], detail: Detail): void {
  const previous = joined.at(-1);
  const field = detail.type === 'reasoning.text' ? 'text' : detail.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!field || !previous || previous.type !== detail.type || previous.index !== detail.index) {
    joined.push(detail);
    return;
  }
  const words = (previous[field] ?? '') + (detail[field] ?? '');
  Object.assign(previous, Object.fromEntries(Object.entries(detail).filter(([, value]) => value)), { [field]: words });
}

interface OpenCall {
  index?: number | null;
  id?: string | null;
  /** Absent until its name has come. */
  call?: ToolCall;
  earlyArguments: string;
  extra?: unknown;
}

/** Servers omit `index`, give every call the same one, or omit the id; so a delta is matched by whichever it has. */
function callReader(draft: Draft, replay: ChatReplay): (delta: z.infer<typeof CallDelta>) => void {
  const seen: OpenCall[] = [];
  return ({ index, id, function: named, extra_content: extra }) => {
    const indexed = typeof index === 'number';
    let open = seen.findLast((other) => (indexed ? other.index === index : !id || !other.id || other.id === id));
    const startsAnother = named?.name && open?.call && (id ? id !== open.id : !indexed);
    if (!open || startsAnother) seen.push((open = { index, earlyArguments: '' }));
    if (seen.length > MAX_CALLS) throw new Overrun();

    open.id ||= id;
    if (open.call) draft.addArguments(open.call, named?.arguments);
    else open.earlyArguments += named?.arguments ?? '';
    if (!open.call && named?.name) {
      open.call = draft.openCall(named.name, open.id);
      draft.addArguments(open.call, open.earlyArguments);
    }
    open.extra = extra ?? open.extra;
    if (open.call && open.extra) (replay.extras ??= [])[draft.calls.indexOf(open.call)] = open.extra;
  };
}

function readUsage(draft: Draft, usage: z.infer<typeof ChatUsage>): void {
  if (!usage) return;
  const { prompt_tokens: input, prompt_tokens_details: details } = usage;
  // Some providers count reasoning in the total only.
  const beyondPrompt = usage.total_tokens && input ? usage.total_tokens - input : 0;
  draft.reported = {
    input,
    output: Math.max(usage.completion_tokens ?? 0, beyondPrompt),
    cached: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
    cacheWrite: details?.cache_write_tokens ?? details?.cache_creation_input_tokens,
  };
  // With the person's own key stored at OpenRouter, `cost` is only its fee. Otherwise it includes the upstream cost.
  const [cost, upstream] = [
    Math.max(usage.cost ?? 0, 0),
    Math.max(usage.cost_details?.upstream_inference_cost ?? 0, 0),
  ];
  const ownKey = usage.is_byok ?? upstream > cost;
  draft.reportedUsd = cost + (ownKey ? upstream : 0) || draft.reportedUsd;
  draft.billedByLab = ownKey && upstream === 0;
}

function finishOf(reason: string): Draft['finish'] {
  if (reason === 'model_context_window_exceeded') throw new Failure('overflow', `the answer ended with ${reason}`);
  if (/error|abort|insufficient_system_resource/.test(reason)) {
    throw new Failure('outage', `the answer ended with ${reason}`);
  }
  if (reason === 'length' || reason === 'model_length') return 'length';
  return reason.startsWith('content_filter') || reason === 'sensitive' ? 'refused' : 'done';
}
