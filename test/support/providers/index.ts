// A loopback stand-in for one provider: it speaks that provider's dialect, and refuses what the real one refuses.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { imageComplaints } from './image-rules';
import { type Ollama, ollamaComplaints, ollamaEvents, readByOllama } from './ollama';
import { anthropicComplaints, chatComplaints, responsesComplaints } from './rules';
import { schemaComplaints } from './schema-rules';
import { anthropicEvents, chatEvents, type Dialect, type Issued, responsesEvents, type Speech } from './streams';

export { type Dialect, sse, withoutCacheMarks } from './streams';

export interface Answer extends Speech {
  /** An HTTP error instead of an answer. */
  error?: { status: number; body?: unknown; headers?: Record<string, string> };
  /** Takes over the sending of a 200 stream, to break, delay or replace it. */
  deliver?(response: ServerResponse, events: string[]): unknown;
}

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
}

export interface Provider {
  baseUrl: string;
  /** The only key that it accepts; undefined accepts any. */
  key: string | undefined;
  /** An entry for `providers`. The key is read from `keyVariable`. */
  config: { preset: Dialect; baseUrl: string; apiKeyEnv: string };
  keyVariable: string;
  requests: Received[];
  /** Why each refused request was refused. */
  refusals: string[];
  /** Answers, given out in order. */
  queue: Answer[];
  /** Answers once the queue is empty. */
  respond(body: any): Answer | Promise<Answer>;
  /** Its answer to `GET /models`, and how often that was asked for. With none, it answers 404. */
  models?: object[];
  listings: number;
  /** Only for that dialect. */
  ollama: Ollama;
  /** How many requests are open now, and the most that ever were. */
  open: number;
  peak: number;
  /** Resolves once this many requests have arrived. */
  received(count: number): Promise<void>;
  /** Forgets its signatures, as another account would not know them. */
  forget(): void;
  /** Drops every connection and refuses new ones, until `restart`. */
  close(): Promise<void>;
  restart(): Promise<void>;
}

export async function startProvider(dialect: Dialect, respond?: Provider['respond']): Promise<Provider> {
  const issued: Issued = { reasoning: new Map(), signatures: new Map() };
  const server = createServer((request, response) => {
    if (dialect === 'ollama' && request.url === '/api/version') {
      return sendError(response, { status: 200, body: { version: provider.ollama.version } });
    }
    if (request.method === 'GET') {
      const data = request.url === '/v1/models' ? provider.models : undefined;
      provider.listings++;
      return sendError(response, { status: data ? 200 : 404, body: { data } });
    }
    provider.peak = Math.max(provider.peak, ++provider.open);
    response.on('close', () => provider.open--);
    text(request)
      .then((raw) => serve({ path: request.url ?? '', headers: request.headers, body: JSON.parse(raw) }, raw, response))
      .catch((error) => response.destroy(error));
  });

  async function serve(received: Received, raw: string, response: ServerResponse): Promise<unknown> {
    const { path, headers, body } = received;
    provider.requests.push(received);
    server.emit('received');
    const refuse = (status: number, message: string, type = 'invalid_request_error'): void => {
      provider.refusals.push(message);
      sendError(response, {
        status,
        body: path === '/api/chat' ? { error: message } : errorBody(dialect, message, type),
      });
    };

    const read = dialect === 'ollama' ? readByOllama(provider.ollama, path, body) : body;
    const format = formatAt(dialect, path, read ?? body, issued);
    const key = dialect === 'anthropic' ? headers['x-api-key'] : headers.authorization?.replace(/^Bearer /, '');
    if (!format) return refuse(404, `No such path: ${path}`);
    if (provider.key && key !== provider.key) return refuse(401, `Wrong key: ${key}`, 'authentication_error');
    if (dialect === 'anthropic' && !headers['anthropic-version']) return refuse(400, 'anthropic-version is required');
    if (/\\ud[89a-f]/.test(raw.replaceAll('\\\\', ''))) return refuse(400, 'no low surrogate in string');
    const [complaint] = [...format.complaints, ...schemaComplaints(dialect, body), ...imageComplaints(dialect, body)];
    if (complaint) return refuse(dialect === 'mistral' ? 422 : 400, complaint);
    if (!read) return refuse(400, 'the input length exceeds the context length');

    const answer = provider.queue.shift() ?? (await provider.respond(body));
    if (answer.error) return sendError(response, answer.error);
    const events = format.events(answer);
    response.setHeader('content-type', path === '/api/chat' ? 'application/x-ndjson' : 'text/event-stream');
    return answer.deliver ? answer.deliver(response, events) : response.end(events.join(''));
  }

  // As real providers do. Node's own 5 s would drop connections under a client that is busy.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const baseUrl = `http://127.0.0.1:${port}${dialect === 'anthropic' ? '' : '/v1'}`;
  const keyVariable = `TEST_KEY_${port}`;
  const provider: Provider = {
    baseUrl,
    key: `sk-${dialect}-${port}-secret`,
    config: { preset: dialect, baseUrl, apiKeyEnv: keyVariable },
    keyVariable,
    requests: [],
    refusals: [],
    queue: [],
    respond: respond ?? (() => ({ text: `Hello from ${dialect}.` })),
    listings: 0,
    ollama: { version: '0.24.0', contextTokens: Infinity },
    open: 0,
    peak: 0,
    async received(count) {
      while (provider.requests.length < count) await once(server, 'received');
    },
    forget: () => issued.signatures.clear(),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
    restart: async () => void (await once(server.listen(port, '127.0.0.1'), 'listening')),
  };
  return provider;
}

/** Sends the first `count` events, then drops the connection. */
export function breakAfter(count: number): Answer['deliver'] {
  return (response, events) => response.write(events.slice(0, count).join(''), () => response.socket?.end());
}

/** Sends the first `count` events, and the rest once `released` resolves. */
export function holdAfter(count: number, released: Promise<unknown>): Answer['deliver'] {
  return async (response, events) => {
    response.flushHeaders();
    response.write(events.slice(0, count).join(''));
    await released;
    response.end(events.slice(count).join(''));
  };
}

interface Format {
  complaints: Iterable<string>;
  events(speech: Speech): string[];
}

function formatAt(dialect: Dialect, path: string, body: any, issued: Issued): Format | undefined {
  if (dialect === 'anthropic') {
    if (path !== '/v1/messages') return undefined;
    return { complaints: anthropicComplaints(body, issued), events: (speech) => anthropicEvents(speech, body, issued) };
  }
  if (path === '/v1/responses' && (dialect === 'openai' || dialect === 'xai')) {
    return { complaints: responsesComplaints(body, issued), events: (speech) => responsesEvents(speech, body, issued) };
  }
  if (path === '/api/chat' && dialect === 'ollama') {
    return { complaints: ollamaComplaints(body), events: (speech) => ollamaEvents(speech, body) };
  }
  if (path !== '/v1/chat/completions') return undefined;
  return {
    complaints: chatComplaints(dialect, body, issued),
    events: (speech) => chatEvents(dialect, speech, body, issued),
  };
}

function errorBody(dialect: Dialect, message: string, type: string): unknown {
  if (dialect === 'gemini') return [{ error: { message, status: 'INVALID_ARGUMENT' } }];
  if (dialect === 'mistral') return { object: 'error', message: { detail: [{ msg: message }] }, type };
  if (dialect === 'xai') return { code: 'Client specified an invalid argument', error: message };
  return { ...(dialect === 'anthropic' && { type: 'error' }), error: { message, type } };
}

function sendError(response: ServerResponse, { status, body = {}, headers }: NonNullable<Answer['error']>): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body, null, 2));
}
