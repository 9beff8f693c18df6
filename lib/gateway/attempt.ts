import { outputBudget } from '../../domain/models/budget';
import type { AssistantMessage, Usage } from '../../domain/models/conversation';
import type { ResolvedModel } from '../../domain/models/providers';
import type { Draft } from './draft';
import { type Ask, exchange } from './exchange';
import type { Failure } from './failure';
import type { Native } from './history';
import type { Prices } from './prices';
import type { ModelReply, ModelRequest } from './types';
import { costOf, NO_USAGE, promptSize, promptWasCut, tokensIn, usageOf, worstCost } from './usage';

const FIRST_TOKEN_MS = 60_000;

export type Attempted = { reply: ModelReply } | { failure: Failure; began: boolean };

/** One paid request: its worst case is reserved before it is sent, and settled however it ends. */
export async function attempt(ask: Omit<Ask, 'budget'>, prices: Prices): Promise<Attempted> {
  const { request } = ask;
  const model = await prices.priced(ask.model, ask.key, request.env);
  const { meter, signal } = request;
  const budget = budgetFor(request, model);
  const prompt = promptSize(request);
  const charge = { model: model.name, lab: model.lab, usd: worstCost(model, prompt, budget) ?? prices.guess(model) };
  const reservation = await meter.reserve({ ...charge, tokens: prompt.worst + budget });

  const started = performance.now();
  const exchanged = signal.aborted ? undefined : await exchange({ ...ask, budget });
  const workMs = Math.round(performance.now() - started);
  const usage = exchanged?.accepted ? usageOf(exchanged.draft, prompt) : NO_USAGE;
  const listed = costOf(model, usage);
  // A price that the operator wrote stands.
  const billed = request.config.models[model.name]?.price ? undefined : billedFor(exchanged?.draft, listed);
  if (billed) prices.billed(model, billed);
  // A broken stream reports no cost, and is charged for all the same.
  await reservation.settle({ usage, usd: billed ?? listed ?? (exchanged?.accepted ? charge.usd : null) });
  if (!exchanged || signal.aborted) throw signal.reason;

  const { draft, failure, began } = exchanged;
  if (failure) return { failure, began };
  const warnings = promptWasCut(draft, prompt)
    ? [
        `${model.name} read ${draft.reported.input} tokens of a prompt of about ${prompt.likely}. ` +
          "Its server may be dropping messages: raise the server's context size, and set contextTokens to match.",
      ]
    : [];
  const message = messageOf(draft, model, usage, ask.withReasoning);
  const { finish = 'done', reasoning } = draft;
  return { reply: { message, finish, usage, contextTokens: model.contextTokens, workMs, warnings, reasoning } };
}

function billedFor(draft: Draft | undefined, listed: number | null): number | undefined {
  if (!draft?.billedByLab) return draft?.reportedUsd;
  return listed === null ? undefined : listed + (draft.reportedUsd ?? 0);
}

function budgetFor({ maxOutputTokens, config }: ModelRequest, model: ResolvedModel): number {
  const { deadline } = config.gateway;
  return outputBudget({
    requested: [maxOutputTokens],
    cap: model.maxOutputTokens,
    tokensPerSecond: model.tokensPerSecond,
    deadlineSeconds: (deadline - Math.min(FIRST_TOKEN_MS, deadline / 10)) / 1000,
  });
}

function messageOf(draft: Draft, model: ResolvedModel, usage: Usage, withReasoning: boolean): AssistantMessage {
  const { text, calls, providerIds, replay } = draft;
  const shown = tokensIn(draft.outputBytes - Buffer.byteLength(draft.reasoning));
  const native: Native = {
    api: model.api,
    providerIds,
    replay,
    reasoningTokens: Math.max(0, usage.output - shown),
    ...(!withReasoning && { restart: true }),
  };
  const by = { name: model.name, provider: model.provider, model: model.model, lab: model.lab };
  return { role: 'assistant', text, calls, by, native };
}
