import { z } from 'zod';
import type { ToolCall } from '../../../domain/models/conversation';
import type { Draft } from '../draft';
import { Failure } from '../failure';
import { Count, Text } from './wire';

const Block = z.looseObject({
  type: z.string(),
  id: Text,
  name: Text,
  text: Text,
  thinking: Text,
  signature: Text,
});
/** Kept in order, since signatures cover it. A `tool_use` block only holds its call's place. */
export type Block = z.infer<typeof Block>;

const AnthropicUsage = z
  .object({
    input_tokens: Count,
    output_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
  })
  .nullish()
  .catch(undefined);

const Event = z.object({
  type: z.string(),
  index: Count,
  content_block: Block.optional(),
  delta: z.object({ text: Text, thinking: Text, signature: Text, partial_json: Text, stop_reason: Text }).optional(),
  message: z.object({ usage: AnthropicUsage }).optional(),
  usage: AnthropicUsage,
});
type Event = z.infer<typeof Event>;

export function anthropicReader(draft: Draft): (event: unknown) => void {
  const blocks: Block[] = [];
  const open = new Map<Event['index'], { block: Block; call?: ToolCall }>();
  let uncached = 0;
  let stopReason = '';
  draft.replay = blocks;

  const start = (index: Event['index'], block: Block): void => {
    const call = block.type === 'tool_use' ? draft.openCall(block.name ?? '', block.id) : undefined;
    open.set(index, { block, call });
    if (call) blocks.push({ type: block.type });
    else blocks.push(block);
    draft.add('text', block.text);
    draft.add('reasoning', block.thinking);
    draft.addHidden();
  };

  const extend = (index: Event['index'], delta: NonNullable<Event['delta']>): void => {
    const { block, call } = open.get(index) ?? {};
    if (!block) throw new Failure('outage', 'the stream continued a block that it never began');
    for (const field of ['text', 'thinking', 'signature'] as const) {
      if (delta[field]) block[field] = (block[field] ?? '') + delta[field];
    }
    draft.add('text', delta.text);
    draft.add('reasoning', delta.thinking);
    if (call) draft.addArguments(call, delta.partial_json);
    draft.addHidden();
  };

  // Counts are running totals, and cached tokens come on top of `input_tokens`.
  const count = (usage: Event['usage']): void => {
    if (!usage) return;
    uncached = usage.input_tokens || uncached;
    const cached = usage.cache_read_input_tokens ?? draft.reported.cached ?? 0;
    const cacheWrite = usage.cache_creation_input_tokens ?? draft.reported.cacheWrite ?? 0;
    const output = usage.output_tokens ?? draft.reported.output;
    draft.reported = { input: uncached + cached + cacheWrite, cached, cacheWrite, output };
  };

  return (raw) => {
    const { type, index, content_block: block, delta, message, usage } = Event.parse(raw);
    count(message?.usage ?? usage);
    stopReason = delta?.stop_reason ?? stopReason;
    if (type === 'content_block_start' && block) start(index, block);
    else if (type === 'content_block_delta' && delta) extend(index, delta);
    else if (type === 'content_block_stop') {
      const { block: begun, call } = open.get(index) ?? {};
      if (call && !call.arguments) draft.addArguments(call, JSON.stringify(begun?.input));
    } else if (type === 'message_stop' && stopReason) draft.finish = finishOf(stopReason);
  };
}

function finishOf(reason: string): Draft['finish'] {
  if (reason === 'model_context_window_exceeded') throw new Failure('overflow', `the answer ended with ${reason}`);
  if (reason === 'max_tokens' || reason === 'pause_turn') return 'length';
  return reason === 'refusal' || reason === 'schema_enforcement_failed' ? 'refused' : 'done';
}
