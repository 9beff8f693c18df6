import { fetch, type RequestInit, type Response } from 'undici';
import { z } from 'zod';
import { messageOf, UsageError } from '../../domain/errors';
import { clip, oneLine } from '../../domain/text/text';
import { howToGiveToken } from './token';
import { ForgeDown, ForgeRefusal, type Access } from './types';

const TIMEOUT_MS = 60_000;
const RATE_LIMIT_MS = 60_000;
const MAX_WAIT_MS = 60 * 60_000;
const MAX_REASON_LENGTH = 300;

const Complaint = z.object({
  message: z.string(),
  errors: z.array(z.string().or(z.object({ message: z.string().optional() }))).nullish(),
});

type Headers = Pick<Response['headers'], 'get'>;

/** Sends one request with the token, which `fetch` drops at a redirect to another server. Any failure is thrown. */
export async function send(access: Access, url: string, init: RequestInit, { stream = false } = {}): Promise<Response> {
  const { address, token, route, signal } = access;
  const isOwn = new URL(url).origin === new URL(address.apiUrl).origin;
  const headers = { ...(init.headers as object), ...(token && isOwn && { authorization: `token ${token}` }) };
  const limits = [AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])];
  let response: Response;
  try {
    response = await fetch(url, { ...init, headers, dispatcher: route?.(url), signal: AbortSignal.any(limits) });
    // Read here, since Octokit takes a list that broke off for an empty one.
    if (!stream) await response.clone().arrayBuffer();
  } catch (error) {
    throw unreachable(access, error as Error);
  }
  if (response.ok) return response;
  const complaint = Complaint.safeParse(await response.json().catch(() => undefined)).data;
  const details = (complaint?.errors ?? []).map((each) => (typeof each === 'string' ? each : each.message));
  const said = [complaint?.message || response.statusText, ...details].filter(Boolean).join('; ');
  throw failure(access, response, said);
}

export function unreachable({ address }: Access, error: Error): ForgeDown {
  const cause = (error.cause ?? error) as NodeJS.ErrnoException;
  return new ForgeDown(`${address.host} cannot be reached: ${cause.message || (cause.code ?? messageOf(error))}.`);
}

export function failure(access: Access, answer: { status: number; headers: Headers }, words: string): UsageError {
  const { address, token } = access;
  const { status, headers } = answer;
  const { host, owner, name } = address;
  const reason = clip(oneLine(token ? words.replaceAll(token, '[redacted]') : words), MAX_REASON_LENGTH);
  const said = `(HTTP ${status}: ${reason})`;
  const isSpent = headers.get('x-ratelimit-remaining') === '0';
  if (status === 429 || (status === 403 && (isSpent || headers.get('retry-after') || /rate limit/i.test(words)))) {
    const wait = waitIn(headers, isSpent);
    return new ForgeDown(`${host} limits the rate of requests, for about ${Math.ceil(wait / 60_000)} min.`, wait);
  }
  if (status >= 500 || status === 408) return new ForgeDown(`${host} is out of order ${said}.`);

  const advice = token ? 'Check what the token may do.' : `There is no token. ${howToGiveToken(address)}`;
  const messages: Record<number, string> = {
    401: `${host} does not accept ${token ? 'the token' : 'a request with no token'} ${said}. ${howToGiveToken(address)}`,
    403: `${host} does not allow that in ${owner}/${name} ${said}. ${advice}`,
    404: `${host} has no such thing in ${owner}/${name}, or does not show it ${said}. ${advice}`,
  };
  return new ForgeRefusal(messages[status] ?? `${host} refused the request ${said}.`, status);
}

function waitIn(headers: Headers, isSpent: boolean): number {
  const retryAfter = headers.get('retry-after') ?? '';
  // The reset is a time on the server's clock.
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const untilReset = isSpent ? Number(headers.get('x-ratelimit-reset') ?? NaN) * 1000 - now : NaN;
  const waits = [retryAfter ? Number(retryAfter) * 1000 : NaN, Date.parse(retryAfter) - now, untilReset];
  return Math.min(Math.max(waits.find(Number.isFinite) ?? RATE_LIMIT_MS, 1000), MAX_WAIT_MS);
}

export function parsed<T>({ address }: Access, shape: z.ZodType<T>, data: unknown): T {
  const result = shape.safeParse(data);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw new UsageError(
    `${address.apiUrl} does not answer as ${address.type} does (${[path.join('.'), message].filter(Boolean).join(': ')}). ` +
      `Check forges.${address.host} in the configuration.`,
  );
}
