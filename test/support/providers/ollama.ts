// Ollama's own chat endpoint, and what both of its endpoints do with a prompt that is longer than the loaded context.
import { type Speech, usageOf } from './streams';

export interface Ollama {
  version: string;
  contextTokens: number;
}

/** What it reads of a request: the oldest messages go first. Undefined if it refuses to drop any. */
export function readByOllama({ version, contextTokens }: Ollama, path: string, body: any): object | undefined {
  const fits = (messages: unknown[]): boolean => usageOf({}, { ...body, messages })!.input <= contextTokens;
  if (fits(body.messages)) return body;
  const knowsField = path === '/api/chat' && version.localeCompare('0.12.6', 'en', { numeric: true }) >= 0;
  if (knowsField && body.truncate === false) return undefined;
  const messages = [...body.messages];
  while (messages.length > 2 && !fits(messages)) messages.splice(1, 1);
  return { ...body, messages };
}

export function* ollamaComplaints(body: any): Generator<string> {
  if (![undefined, true, false, 'low', 'medium', 'high', 'max'].includes(body.think)) yield 'invalid think value';
  for (const { content, tool_calls: calls = [] } of body.messages) {
    if (typeof content !== 'string') yield 'cannot unmarshal into Go struct field ChatRequest.messages.content';
    if (calls.some((call: any) => typeof call.function.arguments !== 'object')) yield 'cannot unmarshal arguments';
  }
}

/** One JSON object a line. A call comes whole, or not at all. */
export function ollamaEvents(speech: Speech, body: any): string[] {
  const line = (message: object, rest: object = { done: false }): string =>
    `${JSON.stringify({ message: { role: 'assistant', content: '', ...message }, ...rest })}\n`;
  const calls = (speech.calls ?? []).flatMap(({ id, name, arguments: input }, index) => {
    if (speech.cutOff && typeof input === 'string') return [];
    return { id, function: { index, name, arguments: typeof input === 'string' ? JSON.parse(input || '{}') : input } };
  });
  const usage = usageOf(speech, body);
  const output = speech.cutOff && !speech.usage ? body.options.num_predict : usage?.output;
  const reason = speech.cutOff ? 'length' : 'stop';
  return [
    ...[...(speech.reasoning ?? '')].map((thinking) => line({ thinking })),
    ...[...(speech.text ?? '')].map((content) => line({ content })),
    ...calls.map((call) => line({ tool_calls: [call] })),
    line({}, { done: true, done_reason: reason, prompt_eval_count: usage?.input, eval_count: output }),
  ];
}
