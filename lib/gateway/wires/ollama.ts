// Ollama's OpenAI and Anthropic endpoints drop what its context has no room for, and answer all the same. Only its own
// endpoint can be told to refuse instead.
import { z } from 'zod';
import type { Env } from '../../../domain/config';
import { OLLAMA_CURE } from '../../../domain/models/presets';
import type { ResolvedModel } from '../../../domain/models/providers';
import type { Draft } from '../draft';
import { classify, Failure } from '../failure';
import { getJson } from '../transport';
import { arranged } from './chat';
import { Count, Text, type Wire, type WireRequest } from './wire';

/** The first that knows `truncate` and `shift`. Earlier ones ignore them. */
const OLDEST_VERSION = '0.12.6';
const THINK: Record<string, string | false> = { none: false, minimal: 'low', xhigh: 'max' };

const Version = z.object({ version: z.string() });

const Call = z.object({ id: Text, function: z.object({ name: z.string(), arguments: z.unknown().optional() }) });

const Line = z.object({
  error: Text,
  message: z.object({ content: Text, thinking: Text, tool_calls: z.array(Call).nullish() }).nullish(),
  done: z.boolean().nullish(),
  done_reason: Text,
  prompt_eval_count: Count,
  eval_count: Count,
});

export const ollama: Wire = {
  async send(request, fetch) {
    const { body } = await fetch(`${apiOf(request.model)}/chat`, { body: JSON.stringify(bodyOf(request)) });
    return linesOf(body as AsyncIterable<Uint8Array>);
  },
  reader:
    (draft, { model }) =>
    (event) =>
      read(draft, model, Line.parse(event)),
};

/** A build from source calls itself 0.0.0, and a proxy may not tell. Those are asked. */
export async function refuseOldOllama(model: ResolvedModel, key: string | undefined, env: Env): Promise<void> {
  const told = await getJson('version', { ...model, baseUrl: apiOf(model) }, key, env).catch(() => undefined);
  const version = Version.safeParse(told).data?.version ?? '0.0.0';
  if (version !== '0.0.0' && version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) < 0) {
    throw new Failure(
      'declined',
      `Ollama ${version} silently cuts long prompts; upgrade it to ${OLDEST_VERSION} or later`,
    );
  }
}

function apiOf({ baseUrl }: ResolvedModel): string {
  return `${baseUrl.replace(/(\/v1)?\/*$/, '')}/api`;
}

function bodyOf(request: WireRequest): object {
  const { model, tools, budget, effort, options } = request;
  const { temperature, top_p, seed, presence_penalty, frequency_penalty, stop, response_format: format } = options;
  return {
    model: model.model,
    messages: messagesOf(request),
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
    think: effort && (THINK[effort] ?? effort),
    format: format?.type === 'json_object' ? 'json' : format?.json_schema?.schema,
    options: { num_predict: budget, temperature, top_p, seed, presence_penalty, frequency_penalty, stop },
    truncate: false,
    // Or else the start of the prompt makes way for a long answer.
    shift: false,
  };
}

function messagesOf({ model, system, turns }: WireRequest): object[] {
  const names = new Map<string, string>();
  const messages = arranged(turns, model.quirks).map((turn): object => {
    const { role, text: content } = turn;
    if (turn.role === 'user') return { role, content, images: turn.images.map(({ data }) => data) };
    if (turn.role === 'tool') return { role, content, tool_call_id: turn.id, tool_name: names.get(turn.id) };
    for (const { id, name } of turn.calls) names.set(id, name);
    const calls = turn.calls.map(({ id, name, input }) => ({ id, function: { name, arguments: input } }));
    return { role, content, thinking: turn.replay, tool_calls: calls };
  });
  return system ? [{ role: 'system', content: system }, ...messages] : messages;
}

async function* linesOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<unknown> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of body) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.trim()) yield JSON.parse(line);
  }
}

function read(draft: Draft, model: ResolvedModel, line: z.infer<typeof Line>): void {
  const { error, message, prompt_eval_count: input, eval_count: output } = line;
  if (error) throw classify(model, { body: error });
  draft.add('reasoning', message?.thinking);
  draft.add('text', message?.content);
  for (const { id, function: called } of message?.tool_calls ?? []) {
    draft.addArguments(draft.openCall(called.name, id), JSON.stringify(called.arguments ?? {}));
  }
  if (!line.done) return;
  draft.replay = draft.reasoning || undefined;
  draft.reported = { input, output };
  const cutOff = line.done_reason === 'length';
  if (cutOff && output && output < draft.budget) {
    throw new Failure('overflow', `the context filled up during the answer; ${OLLAMA_CURE}`);
  }
  draft.finish = cutOff ? 'length' : 'done';
}
