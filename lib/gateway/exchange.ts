import { z } from 'zod';
import { nearestEffort } from '../../domain/models/budget';
import type { Api, Extra } from '../../domain/models/presets';
import type { ResolvedModel } from '../../domain/models/providers';
import { digest } from '../../infra/hash';
import { Draft, Overrun } from './draft';
import { classify, Failure } from './failure';
import { turnsFor } from './history';
import { after } from './timer';
import { fetchFor, networkFailure } from './transport';
import type { ModelRequest, Piece } from './types';
import { anthropic } from './wires/anthropic';
import { chat } from './wires/chat';
import { ollama, refuseOldOllama } from './wires/ollama';
import { responses } from './wires/responses';
import type { Wire, WireRequest } from './wires/wire';

const WIRES: Record<Api, Wire> = { chat, responses, anthropic, ollama };

/** What is kept to be sent back repeats the answer, with signatures and encrypted reasoning. */
const HIDDEN_TIMES = 8;
/** OpenAI refuses a longer one. */
const MAX_CACHE_KEY_LENGTH = 64;

export interface Ask {
  request: ModelRequest;
  model: ResolvedModel;
  key: string | undefined;
  budget: number;
  /** The request's images as base64, by id. */
  images: ReadonlyMap<string, string>;
  /** What the provider has refused. */
  leftOut: ReadonlySet<Extra>;
  onOutput(piece?: Piece): void;
}

export interface Exchanged {
  draft: Draft;
  /** The provider may charge for the request. */
  accepted: boolean;
  /** The model had begun its answer. */
  began: boolean;
  /** Absent when the draft is a whole answer. */
  failure?: Failure;
}

/** One request to one model, within the deadline and both stall limits. It never throws: whatever happened has a cost. */
export async function exchange(ask: Ask): Promise<Exchanged> {
  const { request, model, key, budget, onOutput } = ask;
  const { env, signal } = request;
  const { deadline, byteStall, outputStall } = request.config.gateway;
  const wire = WIRES[model.api];
  const stop = new AbortController();
  let failure: Failure | undefined;
  let accepted = false;
  let began = false;

  const fail = (cause: Failure): void => {
    failure ??= cause;
    stop.abort();
  };
  const cancel = (): void => {
    // A request that is on its way may be charged for.
    accepted = true;
    fail(new Failure('bad-request', 'cancelled'));
  };
  const stall = after(outputStall, () => fail(new Failure('outage', `no output for ${outputStall / 1000} s`)));
  const overdue = after(deadline, () => fail(missedDeadline(deadline, began)));
  signal.addEventListener('abort', cancel);
  const draft = new Draft(budget, (piece) => {
    began = true;
    stall.refresh();
    onOutput(piece);
  });

  try {
    const onAccepted = (): void => void (accepted = true);
    const fetch = fetchFor({
      model,
      key,
      env,
      byteStallMs: byteStall,
      answerBytes: draft.maxBytes,
      signal: stop.signal,
      accepted: onAccepted,
      fail,
    });
    if (wire === ollama) await refuseOldOllama(model, key, env);
    const sent = wireRequest(ask);
    const events = await wire.send(sent, fetch);
    const read = wire.reader(draft, sent);
    for await (const event of events) read(event);
    if (JSON.stringify([draft.replay, draft.providerIds]).length > HIDDEN_TIMES * draft.maxBytes) throw new Overrun();
    // The SDKs end quietly on an abort and on a connection that closes early.
    if (!draft.finish) fail(new Failure('outage', 'the stream ended before the answer did'));
  } catch (error) {
    if (error instanceof Overrun) draft.cutOff();
    const cause = failureOf(error, model, byteStall);
    if (cause.outOfBudget && accepted) draft.finish = 'length';
    fail(cause);
  } finally {
    if (draft.finish) draft.fillEmptyArguments();
    clearTimeout(stall);
    clearTimeout(overdue);
    signal.removeEventListener('abort', cancel);
  }
  // After the finish only usage can be missing, and that can be estimated.
  return { draft, accepted, began, failure: draft.finish ? undefined : failure };
}

function wireRequest({ request, model, budget, images, leftOut }: Ask): WireRequest {
  const { system, tools, conversationId: id, options = {} } = request;
  return {
    ...{ model, system, tools, budget, options },
    turns: turnsFor(model, request, images, !leftOut.has('reasoning')),
    effort: options.reasoning_effort ?? model.effort ?? nearestEffort(request.effort, model.efforts),
    summaries: Boolean(model.quirks.summaries && !leftOut.has('summaries')),
    cacheKey: id.length > MAX_CACHE_KEY_LENGTH ? digest(id) : id,
    cacheMark: {
      type: 'ephemeral',
      ...(request.longCache && model.quirks.longCache?.test(model.model) && { ttl: '1h' }),
    },
  };
}

function missedDeadline(deadlineMs: number, began: boolean): Failure {
  const advice = began ? '; set its tokensPerSecond, or raise gateway.deadline' : '';
  return new Failure('outage', `no whole answer within ${deadlineMs / 1000} s${advice}`, { overdue: began });
}

function failureOf(error: unknown, model: ResolvedModel, byteStallMs: number): Failure {
  if (error instanceof Failure) return error;
  // Both SDKs throw an error event with its body under `error`.
  const { error: body } = error as { error?: unknown };
  if (body) return classify(model, { body: JSON.stringify(body) });
  const garbled = error instanceof z.ZodError || (error as Error).name === 'SyntaxError';
  return garbled
    ? new Failure('outage', `the stream is not valid ${model.api} data`)
    : networkFailure(error, byteStallMs);
}
