import { z } from 'zod';
import { messageOf } from '../../../domain/errors';
import { outputBudget } from '../../../domain/models/budget';
import type { AssistantMessage, Message } from '../../../domain/models/conversation';
import type { ResolvedModel } from '../../../domain/models/providers';
import { digest } from '../../../infra/hash';
import type { Native } from '../history';
import type { ClientOptions, ModelRequest } from '../types';
import type { ChatReplay } from '../wires/chat-reader';
import { HttpError } from './errors';
import type { AnswerMemory } from './memory';

/** Clients write null for a field that they leave out. */
const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);

const Content = z
  .union([z.string(), z.array(z.object({ text: z.string() }))], {
    error: 'expected text; images and audio are not supported',
  })
  .transform((content) => (typeof content === 'string' ? content : content.map(({ text }) => text).join('\n')));

const ClientAnswer = z.object({
  role: z.literal('assistant'),
  content: optional(Content),
  reasoning_content: optional(z.string()),
  tool_calls: optional(
    z.array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string().default('') }) })),
  ),
});

const ClientMessage = z.discriminatedUnion('role', [
  z.object({ role: z.enum(['system', 'developer', 'user']), content: Content }),
  z.object({ role: z.literal('tool'), tool_call_id: z.string(), content: optional(Content) }),
  ClientAnswer,
]);

const ClientTool = z.object({
  function: z.object({
    name: z.string().min(1),
    description: optional(z.string()),
    parameters: optional(z.record(z.string(), z.unknown())),
  }),
});

const Options = z
  .object({
    temperature: z.number(),
    top_p: z.number(),
    seed: z.int(),
    presence_penalty: z.number(),
    frequency_penalty: z.number(),
    stop: z.union([z.string().transform((stop) => [stop]), z.array(z.string())]),
    parallel_tool_calls: z.boolean(),
    reasoning_effort: z.string(),
    tool_choice: z.union([
      z.enum(['auto', 'none', 'required']),
      z.object({ type: z.literal('function'), function: z.object({ name: z.string() }) }),
    ]),
    response_format: z.object({ type: z.string(), json_schema: optional(z.record(z.string(), z.unknown())) }),
  })
  .partial();

const Conversation = z.object({
  model: z.string(),
  messages: z.array(ClientMessage).min(1),
  tools: z.array(ClientTool).optional(),
  stream: z.boolean().optional(),
  stream_options: z.object({ include_usage: optional(z.boolean()) }).optional(),
  n: z.literal(1, { error: 'only one answer is given for each request' }).optional(),
  max_tokens: z.unknown().optional(),
  max_completion_tokens: z.unknown().optional(),
  max_output_tokens: z.unknown().optional(),
  prompt_cache_key: z.string().optional(),
});

type ChatRequest = z.infer<typeof Conversation> & { options: ClientOptions };

export function parseChatRequest(body: string): ChatRequest {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch (error) {
    throw new HttpError(400, 'invalid_json', `The body is not JSON: ${messageOf(error)}`);
  }
  if (typeof json !== 'object' || !json) throw new HttpError(400, 'invalid_request', 'The body is not a JSON object.');
  const fields = Object.fromEntries(Object.entries(json).filter(([, value]) => value !== null));
  return { ...checked(Conversation, fields), options: checked(Options, fields) };
}

function checked<T>(schema: z.ZodType<T>, fields: object): T {
  const result = schema.safeParse(fields);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 3).map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
  throw new HttpError(400, 'invalid_request', problems.join('; '));
}

type Asked = Pick<ModelRequest, 'system' | 'tools' | 'messages' | 'maxOutputTokens' | 'conversationId' | 'options'>;

export function askedBy(chat: ChatRequest, model: ResolvedModel, memory: AnswerMemory): Asked {
  // Only leading instructions are the system prompt: not every provider takes them later on, or alone.
  const opening = Math.max(
    0,
    chat.messages.findIndex(({ role }) => role !== 'system' && role !== 'developer'),
  );
  const system = chat.messages
    .slice(0, opening)
    .map(({ content }) => content)
    .join('\n\n');
  const messages = chat.messages.slice(opening).map((message): Message => {
    if (message.role === 'assistant') return answerOf(message, model, memory);
    if (message.role !== 'tool') return { role: 'user', text: message.content };
    return { role: 'tool', callId: message.tool_call_id, text: message.content ?? '', failed: false };
  });
  return {
    system,
    messages,
    tools: (chat.tools ?? []).map(({ function: { name, description = '', parameters } }) => ({
      name,
      description,
      parameters: parameters ?? { type: 'object', properties: {} },
    })),
    // Each model lowers this to its own cap, so a standby is not held to the first choice's.
    maxOutputTokens: outputBudget({
      requested: [chat.max_tokens, chat.max_completion_tokens, chat.max_output_tokens],
      cap: Number.MAX_SAFE_INTEGER,
    }),
    conversationId: chat.prompt_cache_key ?? digest(`${system}${messages[0]?.text}`),
    options: chat.options,
  };
}

function answerOf(written: z.infer<typeof ClientAnswer>, model: ResolvedModel, memory: AnswerMemory): AssistantMessage {
  const { content: text = '', reasoning_content: reasoning, tool_calls: clientCalls = [] } = written;
  const calls = clientCalls.map(({ id, function: called }) => ({ id, ...called }));
  const known = memory.recall(calls);
  // Some formats replay the remembered text, which would undo a client's edit.
  if (known && (!text || text.trim() === known.text.trim())) return { ...known, text, calls };

  const replay: ChatReplay =
    reasoning && !model.quirks.noReasoningContent ? { fields: { reasoning_content: reasoning } } : {};
  const native: Native = { api: 'chat', providerIds: calls.map(() => ''), replay };
  const by = { name: model.name, provider: model.provider, model: model.model, lab: model.lab };
  return { role: 'assistant', text, calls, by, native };
}
