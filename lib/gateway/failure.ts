import { z } from 'zod';
import { unlessFails } from '../../domain/errors';
import { COMMON_FAILURES, type Extra, type ProviderFailure, REFUSED_EXTRAS } from '../../domain/models/presets';
import type { ResolvedModel } from '../../domain/models/providers';
import { GatewayError, type ModelReply } from './types';

const MAX_RETRY_AFTER_MS = 15 * 60_000;
const MAX_CAUSE_LENGTH = 400;

/** Why one model gave no answer. */
export class Failure extends Error {
  readonly retryAfterMs?: number;
  /** The same request may succeed without one of these, if it has any. */
  readonly refusedExtras?: Extra[];
  /** The provider reports an answer that reached its budget as an error. */
  readonly outOfBudget?: boolean;
  /** The model did answer, but with a refusal or with nothing. */
  readonly reply?: ModelReply;
  /** The provider was still answering when our own deadline passed. */
  readonly overdue?: boolean;

  constructor(
    readonly kind: ProviderFailure,
    cause: string,
    details: Pick<Failure, 'retryAfterMs' | 'refusedExtras' | 'outOfBudget' | 'reply' | 'overdue'> = {},
  ) {
    super(cause);
    this.retryAfterMs = details.retryAfterMs;
    this.refusedExtras = details.refusedExtras;
    this.outOfBudget = details.outOfBudget;
    this.reply = details.reply;
    this.overdue = details.overdue;
  }

  /** Time alone may mend it. */
  get temporary(): boolean {
    return this.kind === 'outage' || this.kind === 'rate-limit';
  }
}

interface Refusal {
  /** Absent for an error inside a stream. */
  status?: number;
  body: string;
  headers?: Record<string, string | string[] | undefined>;
}

/** By the body first: providers send an empty account as 400 or 429, and an overload as 429. */
export function classify(
  model: Pick<ResolvedModel, 'failures' | 'forbidden'>,
  { status, body, headers = {} }: Refusal,
): Failure {
  const json = parseJson(body);
  // Rules are written for compact JSON, without escapes.
  const text = json === undefined ? body : JSON.stringify(json);
  const rule = [...model.failures, ...COMMON_FAILURES].find((candidate) => candidate.body.test(text));
  const retryAfterMs = retryAfter(headers) ?? rule?.retryAfterMs;
  const code = status ?? statusInside(text);
  const kind =
    rule?.kind ?? (code === 403 ? model.forbidden : undefined) ?? kindOfStatus(code, retryAfterMs !== undefined);
  const cause = [status && `HTTP ${status}`, wordsOf(json) ?? body.trim()].filter(Boolean).join(': ');
  return new Failure(kind, rule?.advice ? `${cause}; ${rule.advice}` : cause, {
    retryAfterMs,
    refusedExtras: refusedExtras(kind, text),
    outOfBudget: text.includes('"error_type":"max_tokens_exceeded"'),
  });
}

/** llama.cpp refuses an image with a 500. Any other outage or limit that mentions one is not about it. */
function refusedExtras(kind: ProviderFailure, text: string): Extra[] {
  const aboutRequest =
    kind === 'bad-request' ||
    kind === 'declined' ||
    /image input is not supported|missing data required for image/.test(text);
  return (Object.keys(REFUSED_EXTRAS) as Extra[]).filter(
    (extra) => REFUSED_EXTRAS[extra].test(text) && (extra !== 'images' || aboutRequest),
  );
}

function kindOfStatus(status: number, toldToRetry: boolean): ProviderFailure {
  if (status === 401 || status === 403) return 'bad-key';
  if (status === 402) return toldToRetry ? 'rate-limit' : 'no-credit';
  if (status === 404 || status === 410 || status === 451) return 'declined';
  if (status === 413) return 'overflow';
  if (status === 429) return 'rate-limit';
  return status >= 500 || status === 408 || status === 409 ? 'outage' : 'bad-request';
}

/** An error that follows a 200 is the provider's own, unless it says otherwise. */
function statusInside(body: string): number {
  const stated = /"code":"?([45]\d\d)\b/.exec(body)?.[1];
  return stated ? Number(stated) : /invalid_request_error|invalid_prompt|"code":"\w*image\w*"/.test(body) ? 400 : 500;
}

function retryAfter(headers: NonNullable<Refusal['headers']>): number | undefined {
  const stated = String(headers['retry-after']);
  const waits = [Number(headers['retry-after-ms']), Number(stated) * 1000, Date.parse(stated) - Date.now()];
  const wait = waits.find(Number.isFinite);
  return wait !== undefined && wait > 0 ? Math.min(Math.ceil(wait), MAX_RETRY_AFTER_MS) : undefined;
}

const ErrorBody = z
  .object({
    error: z.unknown(),
    message: z.unknown(),
    metadata: z.object({ raw: z.string() }).optional().catch(undefined),
  })
  .partial();

/** The sentence inside any of the providers' error shapes. */
function wordsOf(body: unknown): string | undefined {
  if (typeof body === 'string') return body;
  if (Array.isArray(body)) return wordsOf(body[0]);
  const { error, message, metadata } = ErrorBody.safeParse(body).data ?? {};
  const upstream = metadata && (wordsOf(parseJson(metadata.raw)) ?? metadata.raw);
  return upstream ?? (typeof message === 'string' ? message : error ? wordsOf(error) : undefined);
}

export function parseJson(text: string): unknown {
  return unlessFails(() => JSON.parse(text));
}

const LABELS: Record<ProviderFailure, string> = {
  outage: 'is down',
  'rate-limit': 'is rate-limited',
  'no-credit': 'has no credit left',
  'bad-key': 'has no working key',
  overflow: 'cannot fit the conversation',
  declined: 'will not serve this request',
  'bad-request': 'refused the request',
};

/** One printable line. Providers quote the key that they refuse. */
export function describe(model: ResolvedModel, key: string | undefined, failure: Failure): string {
  // A placeholder such as "x" is no secret, and hiding it would garble the sentence.
  const hidden = key && key.length > 4 ? failure.message.replaceAll(key, '[key]') : failure.message;
  const cause = hidden.replace(/[\p{Cc}\s]+/gu, ' ').slice(0, MAX_CAUSE_LENGTH);
  const variable = model.keyVariables[0] ?? `providers.${model.provider}.apiKeyEnv`;
  const advice = failure.kind === 'bad-key' ? `; set ${variable}` : '';
  return `${model.name} (${model.provider}) ${LABELS[failure.kind]} (${cause})${advice}`;
}

/** A shorter conversation can go on now, an outage later, and the rest only with a person's help. */
const PRECEDENCE: ProviderFailure[] = [
  'overflow',
  'outage',
  'rate-limit',
  'bad-key',
  'no-credit',
  'declined',
  'bad-request',
];

export interface ModelFailure {
  model: ResolvedModel;
  key?: string;
  failure: Failure;
}

/** The one error for a request that none of its models answered. The first choice comes first. */
export function giveUp(failed: ModelFailure[]): GatewayError {
  const failures = failed.map(({ failure }) => failure);
  // A conversation is not shortened for a smaller standby while the model that fits it may soon be back.
  const kinds = isSoonBack(failures[0]) ? PRECEDENCE.filter((candidate) => candidate !== 'overflow') : PRECEDENCE;
  const kind = kinds.find((candidate) => failures.some((failure) => failure.kind === candidate)) ?? 'bad-request';
  const waits = failures.filter((failure) => failure.temporary).map((failure) => failure.retryAfterMs ?? 0);
  const message = failed.map(({ model, key, failure }) => describe(model, key, failure)).join('. ');
  const wait = waits.length > 0 ? Math.min(...waits) || undefined : undefined;
  if (kind !== 'declined') return new GatewayError(kind, `${message}.`, wait);
  const all = failed.length > 1 ? `All ${failed.length} models that may take this request refused it. ` : '';
  const advice = 'Name another model, or add a standby; septet doctor names a model that is gone.';
  return new GatewayError(kind, `${all}${message}. ${advice}`, undefined, failures.find(({ reply }) => reply)?.reply);
}

/** An outage has a wait only once it has opened the circuit. */
function isSoonBack(failure: Failure | undefined): boolean {
  return failure?.kind === 'rate-limit' || (failure?.kind === 'outage' && failure.retryAfterMs === undefined);
}
