import { messageOf } from '../../../domain/errors';
import { GatewayError, type GatewayFailure } from '../types';

/** A request that the endpoint answers with an error, in OpenAI's shape. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }

  get body(): object {
    const type =
      this.status >= 500 ? 'server_error' : this.status === 429 ? 'rate_limit_error' : 'invalid_request_error';
    return { error: { message: this.message, type, param: null, code: this.code } };
  }
}

/** A provider's bad key is 502: a 401 would tell the client that its own token is wrong. */
const STATUSES: Record<GatewayFailure, [status: number, code: string]> = {
  outage: [503, 'provider_unavailable'],
  'rate-limit': [429, 'rate_limit_exceeded'],
  'no-credit': [402, 'insufficient_quota'],
  limit: [402, 'insufficient_quota'],
  'bad-key': [502, 'provider_key_refused'],
  overflow: [400, 'context_length_exceeded'],
  declined: [400, 'provider_refused_request'],
  'bad-request': [400, 'provider_refused_request'],
};

export function httpErrorOf(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (!(error instanceof GatewayError)) return new HttpError(500, 'internal_error', messageOf(error));
  const { kind, message, retryAfterMs } = error;
  const headers = retryAfterMs ? { 'retry-after': String(Math.ceil(retryAfterMs / 1000)) } : undefined;
  return new HttpError(...STATUSES[kind], message, headers);
}
