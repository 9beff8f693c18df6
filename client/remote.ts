import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../domain/errors';
import { isSafeForTokens } from '../domain/serving/address';
import { hasEnded, type RunView } from '../domain/run/run-view';
import { attachedFiles } from './attachments';
import { OPERATIONS, type Backend, type InputOf, type Name, type OutputOf } from './operations';
import { routeOf, type AnyInput, type AnyOperation } from './operations/operation';
import { checkedPrefix, OUTAGE_MS } from './runs';
import type { Attachment, SeptetOptions } from './types';

const POLL_MS = 1000;

/** One line of a streamed result. `{}` only keeps the connection open; the last line has `error` or `end`. */
export interface Line {
  value?: unknown;
  error?: string;
  /** With `error`, as a response's would be. */
  status?: number;
  end?: true;
}

/** Sends operations to `septet serve`. It has no keys, database or worker, and starts nothing. */
export class Remote implements Backend {
  private readonly api: URL;
  private readonly token: string;
  private readonly progress: (line: string) => void;

  constructor({ url, token = '', config, progress }: SeptetOptions & { url: string; token?: string }) {
    const api = `${url.trim().replace(/\/+$/, '')}/api`;
    if (!isSafeForTokens(api)) {
      throw new UsageError(
        'SEPTET_URL must be an https:// address with no login or query, such as https://septet.example.com. ' +
          'Plain http:// is only for loopback.',
      );
    }
    if (config !== undefined) {
      throw new UsageError("With SEPTET_URL, the server's configuration decides. Leave yours out, or unset that.");
    }
    this.api = new URL(api);
    this.token = token.trim();
    if (!/^[!-~]+$/.test(this.token)) {
      throw new UsageError(
        `SEPTET_TOKEN holds no token. An admin of ${this.api.host} makes one with septet people add.`,
      );
    }
    this.progress = progress ?? (() => undefined);
  }

  call<N extends Name>(name: N, input: InputOf<N>): Promise<OutputOf<N>> {
    const operation = OPERATIONS[name];
    const send = (fields: AnyInput): Promise<unknown> => this.send(operation, fields);
    return (operation.fromAfar?.(input as AnyInput, send) ?? send(input as AnyInput)) as Promise<OutputOf<N>>;
  }

  async *views(run: string, signal?: AbortSignal): AsyncIterable<RunView> {
    let failingSince: number | undefined;
    while (!signal?.aborted) {
      let view: RunView | undefined;
      try {
        view = await this.call('status', { run });
        [run, failingSince] = [view.runId, undefined];
      } catch (error) {
        if (error instanceof UsageError || Date.now() - (failingSince ?? Infinity) > OUTAGE_MS) throw error;
        if (failingSince === undefined) this.progress(`Waiting for the server: ${messageOf(error)}`);
        failingSince ??= Date.now();
      }
      if (view) yield view;
      if (view && hasEnded(view.status)) return;
      await sleep(POLL_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  async close(): Promise<void> {}

  private async send(operation: AnyOperation, input: AnyInput): Promise<unknown> {
    const { sends } = operation;
    const request = await this.requestFor(operation, input);
    const response = await fetch(request).catch((error: Error) => {
      const caution =
        request.method === 'POST' ? ' If it took the request first, septet list or status shows that.' : '';
      throw new Error(`${this.api.origin} does not answer: ${messageOf(error.cause ?? error)}.${caution}`);
    });
    const { ok, status, headers } = response;
    const type = headers.get('content-type') ?? '';
    if (sends === 'lines' && type.startsWith('application/x-ndjson')) return this.lines(response, input.signal);
    if (sends === 'image' && type.startsWith('image/')) return Buffer.from(await response.arrayBuffer());

    // A proxy may answer in its place, with a page of errors or for signing in.
    const body = (await response.json().catch(() => undefined)) as { error?: string; location?: string } | undefined;
    if (!body || (!ok && !body.error && !body.location)) {
      throw failure(status, `${this.api.origin} answers with status ${status}, and not as septet serve does.`);
    }
    if (status === 404 && (sends === 'image' || sends === 'redirect')) return undefined;
    if (body.location && sends === 'redirect') return body.location;
    if (!ok) throw failure(status, body.error!);
    return body;
  }

  private async requestFor(operation: AnyOperation, { attach, signal, ...fields }: AnyInput): Promise<Request> {
    const { method, path } = routeOf(operation);
    const filled = path.replace(/:(\w+)/g, (_, name: string) => {
      const value = name === 'run' ? checkedPrefix(fields.run ?? '') : String(fields[name]);
      delete fields[name];
      return encodeURIComponent(value);
    });
    const url = new URL(this.api.href + filled);
    const headers: Record<string, string> = { authorization: `Bearer ${this.token}` };
    let body: FormData | string | undefined;
    const files = await attachedFiles(attach as Attachment[] | undefined);
    if (method === 'GET') {
      for (const [name, value] of Object.entries(fields)) {
        if (value !== undefined) url.searchParams.set(name, typeof value === 'string' ? value : JSON.stringify(value));
      }
    } else if (files.length === 0) {
      [body, headers['content-type']] = [JSON.stringify(fields), 'application/json'];
    } else {
      body = new FormData();
      body.set('json', JSON.stringify(fields));
      for (const { name, data } of files) body.append('attach', new Blob([data]), name);
    }
    return new Request(url, { method, headers, body, redirect: 'manual' });
  }

  private async *lines({ body }: Response, signal: AbortSignal | undefined): AsyncIterable<unknown> {
    const input = Readable.fromWeb(body!, { signal });
    try {
      for await (const text of createInterface(input)) {
        const { value, error, status = 500, end } = JSON.parse(text) as Line;
        if (end || signal?.aborted) return;
        if (error) throw failure(status, error);
        if (value !== undefined) yield value;
      }
      throw new Error(`${this.api.origin} broke off before the end.`);
    } catch (error) {
      if (!signal?.aborted) throw error;
    } finally {
      input.destroy();
    }
  }
}

function failure(status: number, message: string): Error {
  return status < 500 ? new UsageError(message) : new Error(message);
}
