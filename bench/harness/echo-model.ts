import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { median } from './figures';

const PATIENCE_MS = 120_000;

/**
 * A loopback model that answers at once with one more `echo`. It parses no request, so it adds next to nothing to a
 * step. Between calls of `advance` it holds its answer back, which lets several agents take turns on the machine.
 */
export class EchoModel {
  private readonly server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => this.server.emit('asked', (this.held = { body: Buffer.concat(chunks), response })));
  });
  private held?: { body: Buffer; response: ServerResponse };
  private readonly stepMs: number[] = [];

  /** The name of the agent's shell tool, and of its argument. */
  constructor(private readonly shell: { tool: string; argument: string }) {}

  async listen(): Promise<string> {
    // An agent's connection must outlast the turns of the others.
    this.server.keepAliveTimeout = PATIENCE_MS;
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  async asked(): Promise<void> {
    if (this.held) return;
    await once(this.server, 'asked', { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
      throw new Error(`An agent sent no request after step ${this.stepMs.length}.`);
    });
  }

  async advance(steps: number): Promise<void> {
    for (let left = steps; left > 0; left--) {
      const step = this.stepMs.length + 1;
      const start = performance.now();
      this.answer(step);
      await this.asked();
      this.stepMs.push(performance.now() - start);
      if (this.held!.body.lastIndexOf(`ran-${step}`) < 0) throw new Error(`The command of step ${step} did not run.`);
    }
  }

  /** The median time from one request to the next, over the steps after `from` up to `to`. */
  medianMs(from: number, to: number): number {
    return median(this.stepMs.slice(from, to));
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private answer(step: number): void {
    const { body, response } = this.held!;
    this.held = undefined;
    // Only a shell turns this into the text that `advance` looks for.
    const args = JSON.stringify({ [this.shell.argument]: `echo ran-''${step}` });
    const call = {
      index: 0,
      id: `call_${step}`,
      type: 'function',
      function: { name: this.shell.tool, arguments: args },
    };
    const choice = { index: 0, delta: { role: 'assistant', tool_calls: [call] }, finish_reason: 'tool_calls' };
    const usage = { prompt_tokens: body.length >> 2, completion_tokens: 20 };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify({ choices: [choice], usage })}\n\ndata: [DONE]\n\n`);
  }
}
