// Talks to a real inference server, so it is no part of `npm test`. README.md has the command.
import { toolsOfSeat } from '../../activities/seats/seat-tools';
import { Config, mcpToolsets } from '../../domain/config';
import type { Message, ToolSpec } from '../../domain/models/conversation';
import { SEATS } from '../../domain/models/seats';
import { createGateway } from '../../lib/gateway/gateway';
import type { ModelReply } from '../../lib/gateway/types';
import { specOf } from '../../lib/tools/calls';
import { McpServer } from '../../lib/tools/mcp/server';
import { EVERYTHING_ON_STDIO } from '../support/mcp';

const { LIVE_BASE_URL: baseUrl, LIVE_MODEL: model = 'default' } = process.env;
const config = Config.parse({ providers: { live: { baseUrl } }, models: { live: { provider: 'live', model } } });

/** A call is required, so the server must compile a grammar from every schema, however small its model is. */
function ask(tools: ToolSpec[], messages: Message[], maxOutputTokens: number): Promise<ModelReply> {
  return createGateway().complete({
    ...{ config, env: {}, models: ['live'], system: '', tools, messages, maxOutputTokens, conversationId: 'live' },
    meter: { reserve: async () => ({ settle: async () => undefined }) },
    signal: new AbortController().signal,
    options: { tool_choice: 'required', temperature: 0, parallel_tool_calls: false },
  });
}

const example = (cmd: string, n: number): Message[] => [
  { role: 'user', text: `Run: ${cmd}` },
  {
    ...{ role: 'assistant', text: '', by: { name: 'live', provider: 'live', model, lab: 'live' } },
    calls: [{ id: `call_${n}`, name: 'shell', arguments: JSON.stringify({ cmd }) }],
  },
  { role: 'tool', callId: `call_${n}`, text: 'Done.', failed: false },
];

test.each(SEATS)("the server takes the %s's tools", async (seat) => {
  const { usage } = await ask(toolsOfSeat(seat, config, {}).map(specOf), [{ role: 'user', text: 'Begin.' }], 4);
  expect(usage.output).toBeGreaterThan(0);
});

test("the server takes an MCP server's tools", async () => {
  const toolsets = [{ type: 'mcp', name: 'all', seats: ['code'], ...EVERYTHING_ON_STDIO }];
  const server = new McpServer(mcpToolsets(Config.parse({ toolsets }))[0]!, { config, env: {} });
  const tools = await server.listTools(new AbortController().signal).finally(() => server.close());
  expect((await ask(tools, [{ role: 'user', text: 'Begin.' }], 4)).usage.output).toBeGreaterThan(0);
});

// A very small model calls a tool only after it has seen itself do so.
test("several words pass through Code's shell", async () => {
  const messages = [...['ls -l src', 'git log -3'].flatMap(example), example('echo several plain words', 2)[0]!];
  const { message } = await ask(toolsOfSeat('code', config, {}).map(specOf), messages, 60);
  expect(message.calls.map(({ name, arguments: args }) => [name, JSON.parse(args).cmd])).toEqual([
    ['shell', expect.stringMatching(/^echo \S/)],
  ]);
});
