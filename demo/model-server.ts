import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { SEATS } from '../domain/models/seats';
import { scriptedCalls } from './script';

const Request = z.object({
  model: z.enum(SEATS),
  messages: z.array(z.object({ role: z.string(), content: z.string().nullish() })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })),
});

/** Serves the script over loopback as Chat Completions, with one model for each seat. */
export async function serveModels(): Promise<{ baseUrl: string; close(): void }> {
  const server = createServer((request, response) => {
    streamFor(request).then(
      (stream) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream),
      () => response.writeHead(400).end('{"error": {"message": "The demo\'s script has no answer to this."}}'),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { baseUrl: `http://127.0.0.1:${port}/v1`, close: () => server.close().closeAllConnections() };
}

async function streamFor(request: IncomingMessage): Promise<string> {
  const { model, messages: all, tools } = Request.parse(await json(request));
  // Code's second round goes on with its conversation, under a heading of the first level.
  const round = all.findLastIndex(({ content }) => /^# [A-Z]\w+ \d+$/m.test(content ?? ''));
  const messages = all.slice(Math.max(round, 1));
  const step = messages.filter(({ role }) => role === 'assistant').length;
  const calls = scriptedCalls({
    seat: model,
    brief: messages[0]?.content ?? '',
    tools: tools.map((tool) => tool.function.name),
    step,
    told: messages.slice(1).map(({ role, content }) => ({ role, text: content ?? '' })),
  }).map(({ name, arguments: args }, index) => ({
    index,
    id: `call_${all.length}_${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  const choice = { index: 0, delta: { role: 'assistant', tool_calls: calls }, finish_reason: 'tool_calls' };
  return `data: ${JSON.stringify({ object: 'chat.completion.chunk', model, choices: [choice] })}\n\ndata: [DONE]\n\n`;
}
