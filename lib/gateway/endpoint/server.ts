import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Config, Env } from '../../../domain/config';
import { resolveModel } from '../../../domain/models/providers';
import { isSameSecret } from '../../../infra/hash';
import type { Home } from '../../../infra/home';
import { createGateway } from '../gateway';
import { GatewayError, type Meter } from '../types';
import { ChunkStream, completionOf, sendError, sendJson } from './answer';
import { HttpError, httpErrorOf } from './errors';
import { AnswerMemory } from './memory';
import { askedBy, parseChatRequest } from './request';

const MAX_BODY_MIB = 32;

/** Spending limits belong to a run, and these requests are part of none. */
const UNMETERED: Meter = { reserve: async () => ({ settle: async () => undefined }) };

export interface EndpointOptions {
  config: Config;
  env: Env;
  token: string;
  /** Keeps providers' lists of models. */
  home?: Home;
  /** Told of waits, standbys, warnings and providers' failures. */
  log(line: string): void;
}

/** The gateway as an OpenAI-compatible server, not yet listening. */
export function createEndpoint({ config, env, token, home, log }: EndpointOptions): Server {
  const gateway = createGateway(home);
  const memory = new AnswerMemory();
  const names = Object.keys(config.models);
  const created = Math.floor(Date.now() / 1000);
  const listing = names.map((id) => ({ id, object: 'model', created, owned_by: resolveModel(id, config).lab }));

  function unknownModel(name: string): HttpError {
    const message = `There is no model ${JSON.stringify(name.slice(0, 100))}. Use one of: ${names.join(', ')}.`;
    return new HttpError(404, 'model_not_found', message);
  }

  async function complete(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.once('close', () => response.writableEnded || left.abort());
    const chat = parseChatRequest(await bodyOf(request));
    if (!names.includes(chat.model)) throw unknownModel(chat.model);
    const model = resolveModel(chat.model, config);
    const stream = chat.stream && !left.signal.aborted ? new ChunkStream(response) : undefined;
    const reply = await gateway
      .complete({
        ...askedBy(chat, model, memory),
        config,
        env,
        models: [model.name, ...model.standby],
        meter: UNMETERED,
        signal: left.signal,
        onWait: log,
        onPiece: stream?.piece.bind(stream),
      })
      .catch((error: unknown) => {
        // This format has a finish reason for it.
        if (error instanceof GatewayError && error.refusal) return error.refusal;
        throw error;
      });
    memory.remember(reply.message);
    for (const warning of reply.warnings) log(warning);
    if (stream) stream.end(reply, chat.stream_options?.include_usage);
    else sendJson(response, 200, completionOf(reply));
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const offered = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    if (!isSameSecret(offered, token)) {
      const message = 'Send the value of SEPTET_GATEWAY_TOKEN as a bearer token.';
      throw new HttpError(401, 'invalid_api_key', message, { 'www-authenticate': 'Bearer' });
    }
    const route = `${request.method} ${request.url?.replace(/\/?(\?.*)?$/, '')}`;
    if (route === 'POST /v1/chat/completions') return complete(request, response);
    if (route === 'GET /v1/models') return sendJson(response, 200, { object: 'list', data: listing });
    throw new HttpError(404, 'unknown_url', 'This server answers POST /v1/chat/completions and GET /v1/models.');
  }

  return createServer((request, response) => {
    serve(request, response).catch((error: unknown) => {
      if (response.destroyed) return;
      const answer = httpErrorOf(error);
      if (answer !== error) log(answer.message);
      sendError(response, answer);
    });
  });
}

/** Past the limit, the rest is read and dropped: a client that is cut off in mid-upload never sees the error. */
function bodyOf(request: IncomingMessage): Promise<string> {
  const limit = MAX_BODY_MIB * 1024 * 1024;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (): void => {
      request.off('data', collect).resume();
      chunks.length = 0;
      reject(new HttpError(413, 'request_too_large', `The body is larger than ${MAX_BODY_MIB} MiB.`));
    };
    const collect = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limit) refuse();
    };
    request.on('data', collect).on('error', reject);
    request.on('end', () => resolve(new TextDecoder().decode(Buffer.concat(chunks.splice(0)))));
    if (Number(request.headers['content-length']) > limit) refuse();
  });
}
