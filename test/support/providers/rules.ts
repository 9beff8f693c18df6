// What each provider refuses, in its own words where they are known. Written from the providers' documents and users'
// reports, and never from the product's table of presets.
import { type Dialect, type Issued, prefixOf } from './streams';

type Complaints = Generator<string>;

const MISTRAL_FIELDS =
  'model messages tools tool_choice parallel_tool_calls max_tokens stream temperature top_p stop random_seed presence_penalty frequency_penalty response_format reasoning_effort prompt_cache_key';

const isForced = (choice: unknown): boolean => choice !== undefined && choice !== 'auto' && choice !== 'none';

const isToolName = (name: string): boolean => /^[\w-]{1,64}$/.test(name);

function isJsonObject(text: string): boolean {
  try {
    return JSON.parse(text).constructor === Object;
  } catch {
    return false;
  }
}

export function* chatComplaints(dialect: Dialect, body: any, issued: Issued): Complaints {
  if (dialect === 'openai' && body.tools) yield 'Function tools with reasoning_effort are not supported';
  if (dialect === 'openai' && 'max_tokens' in body) yield "Unsupported parameter: 'max_tokens'";
  if (dialect !== 'openai' && 'store' in body) yield 'Unknown field: store';
  if (body.tools?.length === 0) yield 'tools: [] is too short';
  if (['deepseek', 'kimi', 'qwen', 'zai'].includes(dialect) && isForced(body.tool_choice)) {
    yield 'Thinking mode does not support this tool_choice';
  }
  if (dialect === 'kimi' && 'temperature' in body) yield 'invalid temperature: only 1 is allowed for this model';
  if (/^mistral-medium/.test(body.model) && ![undefined, 'none', 'high'].includes(body.reasoning_effort)) {
    yield `reasoning_effort='${body.reasoning_effort}' is not supported for this model`;
  }
  for (const field of dialect === 'mistral' ? Object.keys(body) : []) {
    if (!MISTRAL_FIELDS.split(' ').includes(field)) yield `extra_forbidden: ${field}`;
  }

  const used = new Set<string>();
  const unanswered = new Set<string>();
  for (const [index, message] of body.messages.entries()) {
    if (message.role === 'developer' && dialect !== 'openai') yield 'Unknown role: developer';
    if (message.role === 'tool') {
      if (!unanswered.delete(message.tool_call_id)) yield `messages[${index}] answers no open tool call`;
      continue;
    }
    if (unanswered.size > 0) yield "An assistant message with 'tool_calls' must be followed by tool messages";
    if (dialect === 'mistral' && message.role === 'user' && body.messages[index - 1]?.role === 'tool') {
      yield "Unexpected role 'user' after role 'tool'";
    }
    if (message.role !== 'assistant') continue;
    if (!message.content && !message.tool_calls?.length) yield `messages[${index}] must not be empty`;
    for (const { id, function: called } of message.tool_calls ?? []) {
      if (used.has(id)) yield `Duplicate tool call id ${id}`;
      if (!isJsonObject(called.arguments)) yield 'Failed to parse tool call arguments as JSON';
      if (dialect === 'mistral' && !/^[a-zA-Z0-9]{9}$/.test(id)) {
        yield `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`;
      }
      if (dialect === 'mistral' && !isToolName(called.name)) yield `Function name was ${called.name} but must be a-z`;
      used.add(id);
      unanswered.add(id);
    }
    yield* reasoningComplaints(dialect, body, index, issued);
  }
  if (unanswered.size > 0) yield "An assistant message with 'tool_calls' must be followed by tool messages";
}

function* reasoningComplaints(dialect: Dialect, body: any, index: number, issued: Issued): Complaints {
  const message = body.messages[index];
  const call = message.tool_calls?.[0];
  const thought = issued.reasoning.get(call?.id);
  const returned = typeof message.reasoning_content === 'string' && (!thought || message.reasoning_content === thought);

  if (dialect === 'deepseek' && body.tools && !returned) {
    yield 'The `reasoning_content` in the thinking mode must be passed back to the API.';
  }
  if (dialect === 'kimi' && call && !returned) {
    yield `thinking is enabled but reasoning_content is missing in assistant tool call message at index ${index}`;
  }
  if (dialect === 'gemini' && call) {
    const signature = call.extra_content?.google?.thought_signature;
    if (!signature) yield 'Function call is missing a thought_signature in functionCall parts.';
    else if (signature !== 'skip_thought_signature_validator' && !issued.signatures.has(signature)) {
      yield 'Corrupted thought signature.';
    }
  }
  if (dialect === 'openrouter') {
    for (const { text, signature } of message.reasoning_details ?? []) {
      if (issued.signatures.get(signature) !== text) yield 'Invalid `signature` in `thinking` block';
    }
  }
  for (const field of dialect === 'mistral' ? Object.keys(message) : []) {
    if (!['role', 'content', 'tool_calls'].includes(field)) yield `extra_forbidden: ${field}`;
  }
}

export function* responsesComplaints(body: any, issued: Issued): Complaints {
  if (body.max_output_tokens < 16) yield "Invalid 'max_output_tokens': integer below minimum value.";
  if (body.prompt_cache_key?.length > 64) yield "Invalid 'prompt_cache_key': string too long.";
  if (body.reasoning && /^gpt-4/.test(body.model)) yield "Unsupported parameter: 'reasoning.effort'";
  for (const field of ['max_tokens', 'messages', 'stop', 'seed', 'stream_options', 'response_format']) {
    if (field in body) yield `Unknown parameter: '${field}'.`;
  }
  const unanswered = new Set<string>();
  for (const [index, item] of body.input.entries()) {
    if (item.type === 'reasoning') {
      if (issued.signatures.get(item.encrypted_content) !== item.id) yield 'invalid_encrypted_content';
      if (!body.input[index + 1]?.id) {
        yield `Item '${item.id}' of type 'reasoning' was provided without its required following item.`;
      }
    }
    if (item.type === 'function_call') {
      if (item.id && !issued.reasoning.has(item.id)) yield `Item with id '${item.id}' not found.`;
      if (!/^[\w-]{1,64}$/.test(item.call_id) || unanswered.has(item.call_id)) yield "Invalid 'call_id'";
      if (!isToolName(item.name)) yield `Invalid 'input[${index}].name': string does not match pattern.`;
      unanswered.add(item.call_id);
    }
    if (item.type === 'function_call_output' && !unanswered.delete(item.call_id)) {
      yield `No tool call found for function call output with call_id ${item.call_id}.`;
    }
  }
  for (const id of unanswered) yield `No tool output found for function call ${id}.`;
}

export function* anthropicComplaints(body: any, issued: Issued): Complaints {
  const budgetMode = /-4-5/.test(body.model);
  const { thinking, messages } = body;
  if (!body.max_tokens) yield 'max_tokens: Field required';
  if (thinking && thinking.type !== (budgetMode ? 'enabled' : 'adaptive')) yield 'This thinking type is not supported';
  if (thinking?.budget_tokens < 1024 || thinking?.budget_tokens >= body.max_tokens)
    yield 'budget_tokens is out of range';
  if (thinking && 'temperature' in body) yield '`temperature` may only be set to 1 when thinking is enabled.';
  if (budgetMode && /haiku|sonnet/.test(body.model) && body.output_config?.effort)
    yield 'This model does not support the effort parameter.';
  if (isForced(body.tool_choice?.type)) yield 'Thinking may not be enabled when tool_choice forces tool use.';
  if (JSON.stringify(body).split('"cache_control":').length > 5) yield 'A maximum of 4 blocks with cache_control';

  const used = new Set<string>();
  let unanswered: string[] = [];
  let turnStart: any;
  for (const [index, { role, content }] of messages.entries()) {
    if (content.length === 0) yield `messages.${index}: all messages must have non-empty content`;
    const leading = content.slice(0, unanswered.length).map((block: any) => block.tool_use_id);
    if (unanswered.some((id) => !leading.includes(id))) {
      yield `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`;
    }
    for (const block of content) {
      if (block.type === 'text' && !block.text.trim()) yield 'text content blocks must contain non-whitespace text';
      if (block.type === 'tool_result' && !unanswered.includes(block.tool_use_id)) yield 'unexpected `tool_use_id`';
      if (block.type === 'tool_use') {
        if (!/^[\w-]{1,64}$/.test(block.id)) yield "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'";
        if (used.has(block.id)) yield '`tool_use` ids must be unique';
        if (block.input?.constructor !== Object) yield 'tool_use.input: Input should be a valid dictionary';
        used.add(block.id);
      }
      if (block.type === 'thinking') {
        const covers = issued.signatures.get(block.signature);
        if (!covers?.endsWith(`:${block.thinking}`)) yield 'Invalid `signature` in `thinking` block';
        else if (!budgetMode && !covers.startsWith(prefixOf(body, index))) {
          yield `messages.${index}: The block is bound to a different conversation.`;
        }
      }
    }
    if (role === 'user' && unanswered.length === 0) turnStart = undefined;
    if (role === 'assistant') turnStart ??= content[0];
    unanswered = content.filter((block: any) => block.type === 'tool_use').map((block: any) => block.id);
  }
  if (unanswered.length > 0) yield '`tool_use` ids were found without `tool_result` blocks immediately after';
  if (thinking?.type === 'enabled' && turnStart && !turnStart.type.endsWith('thinking')) {
    yield `Expected \`thinking\` or \`redacted_thinking\`, but found \`${turnStart.type}\`.`;
  }
}
