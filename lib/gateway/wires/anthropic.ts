import Anthropic from '@anthropic-ai/sdk';
import { THINKING_MODES } from '../../../domain/models/presets';
import type { SentReply, SentCall, SentMessage } from '../history';
import { anthropicReader, type Block } from './anthropic-reader';
import { sdkOptions, type Wire, type WireRequest } from './wire';

const MIN_THINKING_TOKENS = 1024;
/** By default the newer models stream nothing while they think, and a long thought would be ended as a stall. */
const ADAPTIVE_THINKING = { type: 'adaptive', display: 'summarized' };

interface AnthropicMessage {
  role: 'user' | 'assistant';
  content: object[];
}

// `messages.create` would print a notice at every step for a model that is due to be retired.
export const anthropic: Wire = {
  send: (request, fetch) =>
    new Anthropic({
      ...sdkOptions(request.model, fetch),
      // The SDK adds the version, which people also write, as they must for the other formats.
      baseURL: request.model.baseUrl.replace(/\/v1\/?$/, ''),
      streamIdleTimeout: null,
    }).post<AsyncIterable<unknown>>('/v1/messages', { body: bodyOf(request), stream: true }),
  reader: anthropicReader,
};

function bodyOf({ model, system, tools, turns, budget, effort, cacheMark, options }: WireRequest): object {
  const { response_format: format, temperature, top_p } = options;
  const mode = THINKING_MODES.find(({ models }) => models.test(model.model))?.mode;
  const thinking = mode === 'adaptive' ? ADAPTIVE_THINKING : mode && budgetThinking(turns, budget);
  const schema = format?.json_schema?.schema;
  const output = {
    ...(effort && mode !== 'budget' && { effort }),
    ...(schema !== undefined && { format: { type: 'json_schema', schema } }),
  };
  return {
    model: model.model,
    ...(system && { system: [{ type: 'text', text: system, cache_control: cacheMark }] }),
    messages: markForCache(
      messagesOf(turns, { signedOnly: Boolean(mode), thinks: !mode || Boolean(thinking) }),
      cacheMark,
    ),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
      // A forced choice is refused while the model thinks.
      ...(options.tool_choice === 'none' && { tool_choice: { type: 'none' } }),
    }),
    max_tokens: budget,
    stream: true,
    thinking,
    ...(Object.keys(output).length > 0 && { output_config: output }),
    stop_sequences: options.stop,
    ...(!mode && { temperature, top_p }),
  };
}

/** Off when the open tool turn does not begin with this model's own thinking, as after another lab's answer. */
function budgetThinking(turns: SentMessage[], budget: number): object | undefined {
  const answers = turns.filter((turn) => turn.role === 'assistant');
  const openTurn = answers.slice(answers.findLastIndex(({ calls }) => calls.length === 0) + 1);
  const opening = (openTurn[0]?.replay as Block[] | undefined)?.[0];
  const signed =
    openTurn.length === 0 || (opening?.type.endsWith('thinking') && openTurn.every(({ replay }) => replay));
  const tokens = Math.floor(budget / 2);
  return signed && tokens >= MIN_THINKING_TOKENS ? { type: 'enabled', budget_tokens: tokens } : undefined;
}

interface Thoughts {
  thinks: boolean;
  /** Thinking that was cut off has no signature. Other labs' servers sign none. */
  signedOnly: boolean;
}

function messagesOf(turns: SentMessage[], thoughts: Thoughts): AnthropicMessage[] {
  const messages: AnthropicMessage[] = [];
  turns.forEach((turn, position) => {
    if (turn.role === 'assistant') {
      messages.push({ role: 'assistant', content: assistantBlocks(turn, thoughts) });
      return;
    }
    const images = turn.images.map(({ mediaType, data }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mediaType, data },
    }));
    const said = [...images, { type: 'text', text: turn.text }];
    const content = images.length > 0 ? said : turn.text;
    const blocks =
      turn.role === 'user'
        ? said
        : [{ type: 'tool_result', tool_use_id: turn.id, content, ...(turn.failed && { is_error: true }) }];
    if (turns[position - 1]?.role === 'tool') messages.at(-1)?.content.push(...blocks);
    else messages.push({ role: 'user', content: blocks });
  });
  return messages;
}

function assistantBlocks({ text, calls, replay }: SentReply, { thinks, signedOnly }: Thoughts): object[] {
  const unsent = [...calls];
  const blocks = ((replay as Block[] | undefined) ?? [{ type: 'text', text }]).flatMap((block): object | object[] => {
    if (block.type === 'tool_use') return unsent.splice(0, 1).map(toolUse);
    if (block.type === 'text') return block.text?.trim() ? block : [];
    const unsigned = signedOnly && block.type === 'thinking' && !block.signature;
    return thinks && !unsigned ? block : [];
  });
  return [...blocks, ...unsent.map(toolUse)];
}

function toolUse({ id, name, input }: SentCall): object {
  return { type: 'tool_use', id, name, input };
}

/** Marks the end of this request, and of the one before it: the cache looks back only twenty blocks from a mark. */
function markForCache(messages: AnthropicMessage[], mark: object): AnthropicMessage[] {
  const lastAnswer = messages.findLastIndex(({ role }) => role === 'assistant');
  for (const message of [messages[lastAnswer - 1], messages.at(-1)]) {
    if (message?.role === 'user') Object.assign(message.content.at(-1) ?? {}, { cache_control: mark });
  }
  return messages;
}
