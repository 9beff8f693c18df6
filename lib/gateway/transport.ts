import { Agent, type Dispatcher, request } from 'undici';
import type { Env } from '../../domain/config';
import { messageOf } from '../../domain/errors';
import type { ResolvedModel } from '../../domain/models/providers';
import { Overrun } from './draft';
import { classify, Failure, parseJson } from './failure';
import { routeBy } from './proxy';

const MAX_ERROR_BYTES = 64 * 1024;
const SPARE_BYTES = 2 * 2 ** 20;
const LIST_TIMEOUT_MS = 15_000;
const MAX_LIST_BYTES = 32 * 2 ** 20;
const ANTHROPIC_VERSION = '2023-06-01';

const direct = new Agent();

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

interface Exchange {
  model: ResolvedModel;
  key: string | undefined;
  env: Env;
  byteStallMs: number;
  /** An answer of no more bytes than this needs only so much of a stream. */
  answerBytes: number;
  signal: AbortSignal;
  /** The provider has taken the request, and may charge for it. */
  accepted(): void;
  /** The SDKs would hide the body or retell the cause, so a failure goes around them. */
  fail(failure: Failure): void;
}

/**
 * The `fetch` that the SDKs are given. It writes every header itself, because the SDKs add some from the environment
 * that are meant for their own lab, and it follows no redirect: a key goes only to its own provider.
 */
export function fetchFor({ model, key, env, byteStallMs, answerBytes, signal, accepted, fail }: Exchange): Fetch {
  const send = async (url: string, body: string): Promise<Response> => {
    const response = await request(url, {
      method: 'POST',
      headers: headersFor(model, key),
      body: wellFormed(body),
      dispatcher: routeBy(env)(url) ?? direct,
      signal,
      headersTimeout: byteStallMs,
      bodyTimeout: byteStallMs,
    });
    const { statusCode: status, headers } = response;
    if (status >= 300) throw classify(model, { status, headers, body: await startOf(response) });
    if (/application\/json|text\/html/.test(String(headers['content-type']))) {
      const failure = classify(model, { headers, body: await startOf(response) });
      throw new Failure(failure.kind, `expected a stream, got: ${failure.message}`, failure);
    }
    accepted();
    // The SDKs only iterate over the body, so wrapping it in a web stream would be a cost for nothing.
    return {
      ok: true,
      status,
      url,
      headers: new Headers(),
      body: bounded(response.body, answerBytes, model.api === 'ollama' ? ['\n'] : ['\n\n', '\r\n\r\n']),
    } as unknown as Response;
  };
  return (url, init) =>
    send(String(url), init?.body as string).catch((error: unknown) => {
      fail(error instanceof Failure ? error : networkFailure(error, byteStallMs));
      throw error;
    });
}

/**
 * The SDKs hold an event until it ends, and not all of a stream is the answer, so the draft's limit alone would not
 * do. A token takes some hundred bytes of framing, and one event may repeat the request's tools and the whole answer.
 */
async function* bounded(body: AsyncIterable<Buffer>, answerBytes: number, eventEnds: string[]): AsyncGenerator<Buffer> {
  let [total, inEvent] = [0, 0];
  for await (const chunk of body) {
    total += chunk.length;
    inEvent = eventEnds.some((end) => chunk.includes(end)) ? 0 : inEvent + chunk.length;
    if (total > SPARE_BYTES + 128 * answerBytes || inEvent > SPARE_BYTES + 4 * answerBytes) throw new Overrun();
    yield chunk;
  }
}

export async function getJson(path: string, model: ResolvedModel, key: string | undefined, env: Env): Promise<unknown> {
  const url = `${model.baseUrl.replace(/\/+$/, '')}/${path}`;
  const response = await request(url, {
    headers: { ...headersFor(model, key), accept: 'application/json' },
    dispatcher: routeBy(env)(url) ?? direct,
    signal: AbortSignal.timeout(LIST_TIMEOUT_MS),
  });
  const body = await startOf(response, MAX_LIST_BYTES);
  if (response.statusCode >= 300) throw new Error(`HTTP ${response.statusCode}`);
  return parseJson(body);
}

export function networkFailure(error: unknown, byteStallMs: number): Failure {
  const { code } = error as { code?: string };
  const stalled = code === 'UND_ERR_HEADERS_TIMEOUT' || code === 'UND_ERR_BODY_TIMEOUT';
  // A refusal from every address of a host has a code but no message.
  const cause = (error instanceof AggregateError && code) || messageOf(error);
  return new Failure('outage', stalled ? `nothing arrived for ${byteStallMs / 1000} s` : cause);
}

function headersFor({ api }: ResolvedModel, key: string | undefined): Record<string, string> {
  const common = { 'content-type': 'application/json', accept: 'text/event-stream', 'user-agent': 'septet' };
  if (api === 'anthropic')
    return { ...common, 'anthropic-version': ANTHROPIC_VERSION, ...(key && { 'x-api-key': key }) };
  return { ...common, ...(key && { authorization: `Bearer ${key}` }) };
}

/** Output that was cut in the middle of an emoji leaves half a surrogate pair, which providers refuse as bad JSON. */
function wellFormed(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\\ufffd'));
}

async function startOf({ body }: Dispatcher.ResponseData, bytes = MAX_ERROR_BYTES): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > bytes) break;
  }
  return Buffer.concat(chunks).toString();
}
