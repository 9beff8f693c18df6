import OpenAI from 'openai';
import type { ResolvedModel } from '../../../domain/models/providers';
import type { Fetch } from '../transport';
import { sdkOptions } from './wire';

const clients = new Map<string, OpenAI>();

const ownFetch: Fetch = (url, init) => (init as { via: Fetch }).via(url, init);

/** A client takes long to make, so each address keeps one. It holds no key: each request brings its own `fetch`. */
export function postStream(
  model: ResolvedModel,
  { path, body, fetch }: { path: string; body: unknown; fetch: Fetch },
): Promise<AsyncIterable<unknown>> {
  const client = clients.get(model.baseUrl) ?? new OpenAI(sdkOptions(model, ownFetch));
  clients.set(model.baseUrl, client);
  return client.post(path, { body, stream: true, fetchOptions: { via: fetch } as object });
}
