import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { Usage } from '../../../domain/models/conversation';
import type { ModelReply, Piece } from '../types';
import type { HttpError } from './errors';

/** Well inside the five minutes after which HTTP clients give up on a silent server. */
const KEEP_ALIVE_MS = 30_000;

export function sendJson(response: ServerResponse, status: number, body: object, headers?: object): void {
  const json = JSON.stringify(body);
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(json),
    ...headers,
  });
  response.end(json);
}

export function sendError(response: ServerResponse, { status, body, headers }: HttpError): void {
  // No `[DONE]` follows, so that no client takes the answer for whole.
  if (response.headersSent) response.end(`data: ${JSON.stringify(body)}\n\n`);
  else sendJson(response, status, body, headers);
}

export function completionOf(reply: ModelReply): object {
  const { text, calls, by } = reply.message;
  const message = {
    role: 'assistant',
    content: text || (calls.length > 0 ? null : ''),
    reasoning_content: reply.reasoning || undefined,
    ...(calls.length > 0 && {
      tool_calls: calls.map(({ id, ...called }) => ({ id, type: 'function', function: called })),
    }),
  };
  const choices = [{ index: 0, message, finish_reason: finishReason(reply) }];
  return { ...heading('chat.completion'), model: by.name, choices, usage: usageOf(reply.usage) };
}

/** An answer as Chat Completions chunks. The status waits for the first piece, so that an early failure has its own. */
export class ChunkStream {
  private readonly heading = heading('chat.completion.chunk');
  private begun = false;

  constructor(private readonly response: ServerResponse) {
    const keepAlive = setInterval(() => this.write(': keep-alive\n\n'), KEEP_ALIVE_MS);
    response.once('close', () => clearInterval(keepAlive));
  }

  piece(piece: Piece, model: string): void {
    const first = !this.begun;
    this.delta(model, deltaOf(piece), null);
    // Node would hold it back until every event that came in the same packet has been read.
    if (first) this.response.socket?.uncork();
  }

  end(reply: ModelReply, withUsage = false): void {
    const model = reply.message.by.name;
    this.delta(model, {}, finishReason(reply));
    if (withUsage) this.chunk({ model, choices: [], usage: usageOf(reply.usage) });
    this.response.end('data: [DONE]\n\n');
  }

  private delta(model: string, delta: object, finish: string | null): void {
    const whole = this.begun ? delta : { role: 'assistant', ...delta };
    this.begun = true;
    this.chunk({ model, choices: [{ index: 0, delta: whole, finish_reason: finish }] });
  }

  private chunk(fields: object): void {
    this.write(`data: ${JSON.stringify({ ...this.heading, ...fields })}\n\n`);
  }

  private write(text: string): void {
    const { response } = this;
    if (response.writableEnded) return;
    if (!response.headersSent)
      response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
    response.write(text);
  }
}

function heading(object: string): object {
  return { id: `chatcmpl-${randomUUID()}`, object, created: Math.floor(Date.now() / 1000) };
}

function deltaOf(piece: Piece): object {
  switch (piece.kind) {
    case 'text':
      return { content: piece.text };
    case 'reasoning':
      return { reasoning_content: piece.text };
    case 'call': {
      const called = { name: piece.name, arguments: '' };
      return { tool_calls: [{ index: piece.call, id: piece.id, type: 'function', function: called }] };
    }
    case 'arguments':
      return { tool_calls: [{ index: piece.call, function: { arguments: piece.text } }] };
  }
}

function finishReason({ finish, message }: ModelReply): string {
  if (finish === 'done') return message.calls.length > 0 ? 'tool_calls' : 'stop';
  return finish === 'length' ? 'length' : 'content_filter';
}

function usageOf({ input, cached, output }: Usage): object {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
  };
}
