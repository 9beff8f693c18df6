import { outputBudget } from '../../domain/models/budget';
import type { AssistantMessage, Message, Usage } from '../../domain/models/conversation';
import type { ResolvedModel } from '../../domain/models/providers';
import { PARSER_ADVICE, wroteCallAsText } from '../../domain/models/text-calls';
import type { Bills } from './bills';
import { type Draft, mostOutput } from './draft';
import { type Ask, exchange } from './exchange';
import { Failure } from './failure';
import type { Native } from './history';
import { imagesIn, readImages, withImagesFor } from './images';
import { portableTool } from './schemas';
import { tokensIn } from './token-count';
import type { ModelReply, ModelRequest } from './types';
import { NO_USAGE, type PromptSize, promptSize, promptWasCut, usageOf } from './usage';

const FIRST_TOKEN_MS = 60_000;
/** A cache entry that lasts an hour costs this many times the input. */
const LONG_CACHE_TIMES = 2;

type Asked = Omit<Ask, 'budget' | 'images'>;

export type Attempted = { reply: ModelReply } | { failure: Failure; began: boolean };

/** One paid request: its worst case is reserved before it is sent, and settled however it ends. */
export async function attempt(ask: Asked, bills: Bills): Promise<Attempted> {
  const { leftOut } = ask;
  const model = ask.request.longCache ? atLongCachePrice(ask.model) : ask.model;
  const sees = model.vision !== false && !leftOut.has('images');
  const messages = withImagesFor(model, ask.request.messages, sees);
  const request = { ...ask.request, messages, tools: ask.request.tools.map(portableTool) };
  const { meter, signal } = request;
  const images = await readImages(request);
  const prompt = promptSize(request);
  const budget = budgetFor(request, model, prompt);
  const reservation = await meter.reserve(bills.worstCase(model, prompt.worst, mostOutput(budget)));

  const started = performance.now();
  const exchanged = signal.aborted ? undefined : await exchange({ ...ask, request, budget, images });
  const workMs = Math.round(performance.now() - started);
  const charged = exchanged?.accepted ? exchanged.draft : undefined;
  const usage = charged ? usageOf(charged, prompt, model.tokensPerSecond) : NO_USAGE;
  await reservation.settle({ usage, usd: bills.cost(model, usage, charged) });
  if (!exchanged || signal.aborted) throw signal.reason;

  const { draft, failure, began } = exchanged;
  if (failure) return { failure, began };
  const cut =
    promptWasCut(draft, prompt) &&
    `read ${draft.reported.input} tokens of a prompt of about ${prompt.likely}. ` +
      "Its server may be dropping messages: raise the server's context size, and set contextTokens to match";
  // An old Ollama may have hidden its version. Another server's low count may only leave out what it had cached.
  if (cut && model.api === 'ollama') return { failure: new Failure('declined', `it ${cut}`), began };
  const message = messageOf(draft, ask, usage);
  const warnings = [
    cut && `${model.name} ${cut}.`,
    wroteCallAsText(message, request.tools) &&
      !messages.some((earlier) => calledBy(earlier, model)) &&
      `${model.name}'s tool calls arrive as text. ${PARSER_ADVICE}`,
    !sees &&
      ask.request.messages.some((earlier) => imagesIn(earlier).length > 0) &&
      `${model.name} (${model.model}) ${model.vision === false ? 'cannot see images' : 'refused an image'}, and works without them. ` +
        'Say in words what they show, or seat a model that can see.',
  ].flatMap((warning) => warning || []);
  const { finish = 'done', reasoning } = draft;
  return { reply: { message, finish, usage, contextTokens: model.contextTokens, workMs, warnings, reasoning } };
}

function calledBy(message: Message, model: ResolvedModel): boolean {
  return message.role === 'assistant' && message.by.name === model.name && message.calls.length > 0;
}

function atLongCachePrice(model: ResolvedModel): ResolvedModel {
  const { price, quirks } = model;
  if (!price || !quirks.longCache?.test(model.model)) return model;
  return { ...model, price: { ...price, cacheWrite: Math.max(price.cacheWrite ?? 0, price.input * LONG_CACHE_TIMES) } };
}

function budgetFor(
  { maxOutputTokens, fitBudget, config }: ModelRequest,
  model: ResolvedModel,
  prompt: PromptSize,
): number {
  const { deadline } = config.gateway;
  // Most providers refuse a prompt and a budget that pass the window together.
  const room = Math.max(model.contextTokens - prompt.worst, Math.floor(model.contextTokens / 4));
  return outputBudget({
    requested: [maxOutputTokens, fitBudget && room],
    cap: model.maxOutputTokens,
    tokensPerSecond: model.tokensPerSecond,
    deadlineSeconds: (deadline - Math.min(FIRST_TOKEN_MS, deadline / 10)) / 1000,
  });
}

function messageOf(draft: Draft, { model, leftOut }: Asked, usage: Usage): AssistantMessage {
  const { text, calls, providerIds, replay } = draft;
  const shown = tokensIn(draft.output.bytes - Buffer.byteLength(draft.reasoning));
  const native: Native = {
    api: model.api,
    providerIds,
    replay,
    reasoningTokens: Math.max(0, usage.output - shown),
    ...(leftOut.has('reasoning') && { restart: true }),
    ...(leftOut.has('images') && { withoutImages: true }),
  };
  const by = { name: model.name, provider: model.provider, model: model.model, lab: model.lab };
  return { role: 'assistant', text, calls, by, native };
}
