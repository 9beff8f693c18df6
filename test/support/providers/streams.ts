// How each provider spells an answer, as server-sent events.
import { createHash, randomBytes } from 'node:crypto';

export type Dialect =
  | 'openai'
  | 'xai'
  | 'anthropic'
  | 'gemini'
  | 'deepseek'
  | 'kimi'
  | 'zai'
  | 'qwen'
  | 'mistral'
  | 'openrouter'
  | 'vllm'
  | 'ollama'
  | 'llamacpp';

export interface Speech {
  text?: string;
  reasoning?: string;
  /** `arguments` given as a string are sent as they are, JSON or not. */
  calls?: { name: string; arguments?: object | string; id?: string }[];
  cutOff?: boolean;
  /** A safety filter ends the answer. */
  refused?: boolean;
  /** `input` includes `cached`. Absent: a count of the request's size. Null: no usage is sent. */
  usage?: { input: number; output: number; cached?: number } | null;
}

/** What a provider has handed out, and so will recognise: reasoning by call id, and signatures. */
export interface Issued {
  reasoning: Map<string, string>;
  signatures: Map<string, string>;
}

export const sse = (data: object, event?: string): string =>
  `${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`;

const token = (length = 24): string => randomBytes(length).toString('hex').slice(0, length);

const halves = (text = ''): string[] => {
  const letters = [...text];
  const middle = Math.ceil(letters.length / 2);
  return [letters.slice(0, middle).join(''), letters.slice(middle).join('')].filter(Boolean);
};

const written = (value: object | string = {}): string => (typeof value === 'string' ? value : JSON.stringify(value));

export const usageOf = ({ usage }: Speech, body: object): Speech['usage'] =>
  usage === undefined ? { input: Math.ceil(JSON.stringify(body).length / 4), output: 20 } : usage;

export const withoutCacheMarks = (value: unknown): string =>
  JSON.stringify(value, (key, inner) => (key === 'cache_control' ? undefined : inner));

/** What a Claude signature is bound to: the system prompt, the tools and all earlier messages. */
export const prefixOf = (body: any, messages: number): string =>
  createHash('sha256')
    .update(withoutCacheMarks([body.system, body.tools, body.messages.slice(0, messages)]))
    .digest('hex');

function sign(issued: Issued, covers: string): string {
  const signature = `sig_${token()}`;
  issued.signatures.set(signature, covers);
  return signature;
}

export function chatEvents(dialect: Dialect, speech: Speech, body: any, issued: Issued): string[] {
  const chunk = (delta: object, finish: string | null = null): string =>
    sse({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }] });
  const events = [chunk({ role: 'assistant', content: '' })];

  for (const text of halves(speech.reasoning)) {
    if (dialect === 'mistral')
      events.push(chunk({ content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] }));
    else if (dialect === 'openrouter') {
      events.push(chunk({ reasoning: text, reasoning_details: [{ type: 'reasoning.text', index: 0, text }] }));
    } else if (dialect === 'vllm' || dialect === 'ollama') events.push(chunk({ reasoning: text }));
    else if (dialect !== 'gemini') events.push(chunk({ content: null, reasoning_content: text }));
  }
  if (dialect === 'openrouter' && speech.reasoning) {
    const signature = sign(issued, speech.reasoning);
    events.push(chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, signature }] }));
  }
  events.push(...halves(speech.text).map((content) => chunk({ content })));

  speech.calls?.forEach((call, index) => {
    const ids: Partial<Record<Dialect, string>> = {
      mistral: token(9),
      kimi: `functions.${call.name}:${issued.reasoning.size}`,
    };
    const id = call.id ?? ids[dialect] ?? `call_${token()}`;
    issued.reasoning.set(id, speech.reasoning ?? '');
    if (dialect === 'gemini') {
      const whole = { name: call.name, arguments: written(call.arguments) };
      events.push(chunk({ tool_calls: [{ id, type: 'function', function: whole }] }));
      if (index > 0) return;
      events.push(chunk({ tool_calls: [{ extra_content: { google: { thought_signature: sign(issued, id) } } }] }));
      return;
    }
    events.push(chunk({ tool_calls: [{ index, id, type: 'function', function: { name: call.name, arguments: '' } }] }));
    for (const piece of halves(written(call.arguments))) {
      events.push(chunk({ tool_calls: [{ index, function: { arguments: piece } }] }));
    }
  });

  const finish = speech.cutOff ? 'length' : speech.calls?.length && dialect !== 'gemini' ? 'tool_calls' : 'stop';
  events.push(chunk({}, speech.refused ? 'content_filter' : finish));
  const usage = usageOf(speech, body);
  if (usage && (body.stream_options?.include_usage || dialect === 'mistral')) {
    const cached = usage.cached ?? 0;
    const counts = { prompt_tokens: usage.input, completion_tokens: usage.output };
    if (dialect === 'kimi') {
      events.push(sse({ choices: [{ index: 0, delta: {}, usage: { ...counts, cached_tokens: cached } }] }));
    } else {
      const hits =
        dialect === 'deepseek'
          ? { prompt_cache_hit_tokens: cached }
          : { prompt_tokens_details: { cached_tokens: cached } };
      events.push(sse({ choices: [], usage: { ...counts, ...hits } }));
    }
  }
  return [...events, 'data: [DONE]\n\n'];
}

export function responsesEvents(speech: Speech, body: any, issued: Issued): string[] {
  const event = (type: string, fields: object): string => sse({ type, ...fields }, type);
  const events = [event('response.created', { response: { status: 'in_progress', output: [], error: null } })];
  const output: object[] = [];
  const add = (begun: object, deltaType: string, whole: string | undefined, rest: object): void => {
    const at = { output_index: output.length };
    output.push({ ...begun, ...rest });
    events.push(
      event('response.output_item.added', { ...at, item: begun }),
      ...halves(whole).map((delta) => event(`response.${deltaType}.delta`, { ...at, delta })),
      event('response.output_item.done', { ...at, item: output.at(-1) }),
    );
  };

  if (speech.reasoning) {
    const id = `rs_${token()}`;
    const summary = [{ type: 'summary_text', text: speech.reasoning }];
    const begun = { type: 'reasoning', id, summary: [], encrypted_content: 'partial' };
    add(begun, 'reasoning_summary_text', speech.reasoning, { summary, encrypted_content: sign(issued, id) });
  }
  if (speech.text) {
    const content = [{ type: 'output_text', text: speech.text, annotations: [] }];
    const begun = { type: 'message', id: `msg_${token()}`, role: 'assistant', content: [] };
    add(begun, 'output_text', speech.text, { content, status: 'completed' });
  }
  for (const call of speech.calls ?? []) {
    const callId = call.id ?? `call_${token()}`;
    const begun = { type: 'function_call', id: `fc_${token()}`, call_id: callId, name: call.name, arguments: '' };
    issued.reasoning.set(begun.id, speech.reasoning ?? '');
    add(begun, 'function_call_arguments', written(call.arguments), { arguments: written(call.arguments) });
  }

  const counts = usageOf(speech, body);
  const usage = counts && {
    input_tokens: counts.input,
    output_tokens: counts.output,
    input_tokens_details: { cached_tokens: counts.cached ?? 0 },
  };
  const details = speech.refused
    ? { reason: 'content_filter' }
    : speech.cutOff
      ? { reason: 'max_output_tokens' }
      : null;
  const response = { output, usage, incomplete_details: details };
  return [...events, event(details ? 'response.incomplete' : 'response.completed', { response })];
}

export function anthropicEvents(speech: Speech, body: any, issued: Issued): string[] {
  const event = (type: string, fields: object = {}): string => sse({ type, ...fields }, type);
  const counts = usageOf(speech, body);
  const cached = counts?.cached ?? 0;
  const usage = counts && { input_tokens: counts.input - cached, cache_read_input_tokens: cached, output_tokens: 1 };
  const events = [event('message_start', { message: { role: 'assistant', content: [], usage } })];
  let index = 0;
  const add = (block: object, deltas: object[]): void => {
    events.push(
      event('content_block_start', { index, content_block: block }),
      ...deltas.map((delta) => event('content_block_delta', { index, delta })),
      event('content_block_stop', { index: index++ }),
    );
  };

  if (speech.reasoning !== undefined && body.thinking) {
    const signature = sign(issued, `${prefixOf(body, body.messages.length)}:${speech.reasoning}`);
    const thoughts = halves(speech.reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }));
    add({ type: 'thinking', thinking: '', signature: '' }, [...thoughts, { type: 'signature_delta', signature }]);
  }
  if (speech.text) {
    const deltas = halves(speech.text).map((text) => ({ type: 'text_delta', text }));
    add({ type: 'text', text: '' }, deltas);
  }
  for (const call of speech.calls ?? []) {
    const pieces = halves(call.arguments && written(call.arguments));
    const deltas = pieces.map((json) => ({ type: 'input_json_delta', partial_json: json }));
    add({ type: 'tool_use', id: call.id ?? `toolu_${token()}`, name: call.name, input: {} }, deltas);
  }

  const stopReason = speech.cutOff ? 'max_tokens' : speech.calls?.length ? 'tool_use' : 'end_turn';
  const ending = {
    delta: { stop_reason: speech.refused ? 'refusal' : stopReason },
    usage: counts && { output_tokens: counts.output },
  };
  return [...events, event('message_delta', ending), event('message_stop')];
}
