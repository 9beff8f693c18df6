import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CallToolResultSchema,
  ErrorCode,
  McpError,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { fetch, type Dispatcher, type RequestInit } from 'undici';
import type { McpToolset } from '../../../domain/config';
import { messageOf } from '../../../domain/errors';
import { cleanEnvironment } from '../../sandbox/environment';

/** The way to an address, where that is through a proxy. */
export type Route = (url: string) => Dispatcher | undefined;

const MAX_PAGES = 20;
const KEPT_COMPLAINT = 8_000;
const GOODBYE_MS = 2_000;

/** One session with an MCP server. Septet offers it nothing: no model, no files and no questions to the person. */
export class Connection {
  /** The end of what a program wrote to stderr. */
  complaint = '';
  private readonly client: Client;

  /** `server` has its variables filled in. */
  constructor(
    private readonly server: McpToolset,
    private readonly route?: Route,
  ) {
    const { version } = JSON.parse(readFileSync(require.resolve('septet/package.json'), 'utf8')) as { version: string };
    this.client = new Client({ name: 'septet', version });
  }

  get isOpen(): boolean {
    return this.client.transport !== undefined;
  }

  /** Connects, and returns the server's tools. */
  async open(signal: AbortSignal): Promise<Tool[]> {
    const { url, headers } = this.server;
    if (!url) await this.connect(this.program(), signal);
    else {
      const send = (to: string | URL, init?: RequestInit): Promise<unknown> =>
        fetch(to, { ...init, dispatcher: this.route?.(String(to)) });
      const [address, options] = [new URL(url), { requestInit: { headers }, fetch: send as FetchLike }];
      await this.connect(new StreamableHTTPClientTransport(address, options), signal).catch(async (error: unknown) => {
        // How a server answers that has only the protocol's older transport.
        if (!(error instanceof StreamableHTTPError && [400, 404, 405].includes(error.code ?? 0))) throw error;
        await this.client.close();
        await this.connect(new SSEClientTransport(address, options), signal).catch(() => Promise.reject(error));
      });
    }
    const tools: Tool[] = [];
    for (let pages = 0, cursor: string | undefined; pages < MAX_PAGES; pages++) {
      const page = await untilAborted(signal, (own) => this.client.listTools({ cursor }, { signal: own }));
      tools.push(...page.tools);
      if (!(cursor = page.nextCursor)) return tools;
    }
    throw new Error('Its list of tools has no end.');
  }

  /** Not the SDK's `callTool`, which throws away the result of a call that has run if that misses its declared shape. */
  call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const request = { method: 'tools/call', params: { name, arguments: args } } as const;
    const { timeout } = this.server;
    return untilAborted(signal, (own) => this.client.request(request, CallToolResultSchema, { signal: own, timeout }));
  }

  async close(): Promise<void> {
    const { transport } = this.client;
    if (transport instanceof StreamableHTTPClientTransport) {
      await Promise.race([transport.terminateSession().catch(() => undefined), sleep(GOODBYE_MS, 0, { ref: false })]);
    }
    await this.client.close();
  }

  private connect(transport: Transport, signal: AbortSignal): Promise<void> {
    return untilAborted(signal, (own) => this.client.connect(transport, { signal: own }));
  }

  private program(): Transport {
    const { command: written = '', env } = this.server;
    const [command = '', ...args] = [written, ...this.server.args].map((word) => word.replace(/^~(?=\/)/, homedir));
    // Not in the checkout, where `npx` or `python -m` would run the repository's files outside the sandbox.
    const place = { cwd: homedir(), env: { ...cleanEnvironment(), ...env } };
    const transport = new StdioClientTransport({ command, args, ...place, stderr: 'pipe' });
    transport.stderr?.on('data', (chunk: Buffer) => {
      this.complaint = (this.complaint + chunk.toString()).slice(-KEPT_COMPLAINT);
    });
    return transport;
  }
}

/** Whether the server itself answered with this error, so that nothing is in doubt. */
export function isAnswer(error: unknown): boolean {
  return error instanceof McpError && ![ErrorCode.ConnectionClosed, ErrorCode.RequestTimeout].includes(error.code);
}

/** `fetch` says only "fetch failed", and keeps the reason in the cause. */
export function reasonOf(error: unknown): string {
  const { cause } = error as { cause?: { message?: string; code?: string } };
  return cause?.message || cause?.code || messageOf(error);
}

/** The SDK keeps listening to a signal after the answer, and does not listen while a transport starts. */
function untilAborted<T>(signal: AbortSignal, work: (own: AbortSignal) => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const own = new AbortController();
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => {
      reject(signal.reason);
      own.abort(signal.reason);
    };
    signal.addEventListener('abort', abort);
    work(own.signal)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}
