import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent } from 'undici';
import { commandToolsets, Config } from '../../../domain/config';
import { namedVariables } from '../../../domain/variables';
import { freePort } from '../../../infra/stack/ports';
import { callTool, specOf } from '../../../lib/tools/calls';
import { openMcpTools, type McpOptions, type McpTools } from '../../../lib/tools/mcp/toolsets';
import { EVERYTHING, EVERYTHING_ON_STDIO as STDIO } from '../../support/mcp';

const signal = new AbortController().signal;
const opened: McpTools[] = [];
afterEach(() => Promise.all(opened.splice(0).map(({ close }) => close())));

const configOf = (server: object) =>
  Config.parse({ toolsets: [{ type: 'mcp', name: 'all', seats: ['code'], ...server }] });
async function open(server: object, options: Partial<McpOptions> = {}) {
  const fence = async () => undefined;
  const mcp = await openMcpTools({ config: configOf(server), env: {}, seat: 'code', signal, fence, ...options });
  opened.push(mcp);
  const call = (name: string, args: object, id = 'call') =>
    callTool(mcp.tools, `mcp__all__${name}`, args, { id, signal });
  return { specs: mcp.tools.map(specOf), call };
}

test("a program's tools work, and it gets only the keys that are passed, which never come back", async () => {
  const env = { OPENAI_API_KEY: 'sk-not-passed', XAI_API_KEY: 'xai-is-passed' };
  jest.replaceProperty(process, 'env', { ...process.env, ...env });
  const { specs, call } = await open({ ...STDIO, env: { GIVEN: '${env.XAI_API_KEY}' } }, { env });
  jest.restoreAllMocks();
  expect(specs.find(({ name }) => name === 'mcp__all__echo')?.parameters).toMatchObject({ required: ['message'] });
  expect((await call('get-sum', { a: '2', b: 3 })).text).toContain('5');
  expect((await call('get-tiny-image', {})).images).toEqual([{ mediaType: 'image/png', data: expect.any(String) }]);
  expect(await call('echo', {}).catch((error: Error) => ({ text: error.message }))).toMatchObject({
    text: expect.stringContaining('message'),
  });

  const seen = JSON.parse((await call('get-env', {})).text);
  expect([seen.GIVEN, seen.OPENAI_API_KEY, seen.XAI_API_KEY]).toEqual(['[redacted]', undefined, undefined]);
  const { text } = await call('echo', { message: 'xai-is-passed'.repeat(10_000) });
  expect([text.length < 41_000, text.includes('xai'), text.endsWith('more characters]')]).toEqual([true, false, true]);
});

/** Runs `use` with the port of the server, and a way to end it early. */
async function served(transport: string, use: (port: number, end: () => Promise<unknown>) => Promise<void>) {
  const port = await freePort();
  // The server has no setting for its address, and would listen on every one.
  const onLoopback = `const { prototype } = require('net').Server, { listen } = prototype;
    prototype.listen = function (port, done) { return listen.call(this, +port, '127.0.0.1', () => (done(), process.send(1))) };
    import(${JSON.stringify(EVERYTHING)})`;
  const child = spawn(process.execPath, ['-e', onLoopback, 'everything', transport], {
    env: { PORT: String(port) },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  try {
    await once(child, 'message');
    await use(port, () => (child.kill(), once(child, 'exit')));
  } finally {
    child.kill();
  }
}

test('over HTTP: stored tools stand, a call that was cut off is not sent, and an outage is told', () =>
  served('streamableHttp', async (port, end) => {
    const server = { url: `http://127.0.0.1:${port}/mcp`, tools: ['echo', 'trigger-long-running-operation'] };
    const { specs: stored } = await open(server);
    expect(stored).toHaveLength(2);
    await expect(open({ ...server, tools: ['ehco'] })).rejects.toThrow('has no tool ehco');
    const fence = jest.fn(async () => undefined);
    const { specs, call } = await open({ url: server.url, timeout: '1s' }, { stored, cutOff: 'owed', fence });
    expect(specs).toEqual(stored);
    expect(await call('echo', { message: 'a' }, 'owed')).toEqual({
      text: expect.stringContaining('Cut off'),
      failed: true,
    });
    expect(fence).not.toHaveBeenCalled();
    await expect(call('trigger-long-running-operation', { duration: 60 })).rejects.toThrow('may have taken effect');

    await end();
    const down = expect.stringMatching(/^The MCP server all \(127\.0\.0\.1:\d+\) cannot be reached: .*ECONNREFUSED/);
    await expect(call('echo', { message: 'a' })).rejects.toMatchObject({ name: 'ToolError', message: down });
    await expect(open(server)).rejects.toMatchObject({ name: 'UsageError', message: down });
  }));

test('the older HTTP transport works too, and every request takes the route, with its headers', () =>
  served('sse', async (port) => {
    const keys: unknown[] = [];
    const noting = new Agent().compose((dispatch) => (request, handler) => {
      keys.push(request.headers!['x-api-key']);
      return dispatch(request, handler);
    });
    const server = { url: `http://127.0.0.1:${port}/sse`, headers: { 'x-api-key': '${env.DOCS_KEY}' } };
    const { call } = await open(server, { env: { DOCS_KEY: 'key-of-docs' }, route: () => noting });
    expect((await call('echo', { message: 'key-of-docs' })).text).toBe('Echo: [redacted]');
    expect(keys.length).toBeGreaterThan(4);
    expect(new Set(keys)).toEqual(new Set(['key-of-docs']));
  }));

test('a program that fails says why, and only to the seats that are named', async () => {
  const broken = { command: 'sh', args: ['-c', 'echo no licence >&2'] };
  await expect(open(broken)).rejects.toThrow(/all \(sh\) cannot be reached[^]*no licence/);
  await expect(open({ command: 'no-such-program' })).rejects.toThrow('ENOENT');
  expect((await open(broken, { seat: 'breaker' })).specs).toEqual([]);
});

test('a list of servers alone leaves the usual toolsets, and a wrong entry is refused', () => {
  const config = configOf({ url: 'http://127.0.0.1/${env.A}', headers: { Authorization: 'Bearer ${env.B}' } });
  expect(commandToolsets(config)).toEqual(Config.parse({}).toolsets);
  expect(namedVariables(config)).toEqual(expect.arrayContaining(['A', 'B']));
  for (const wrong of [
    {},
    { ...STDIO, url: 'http://127.0.0.1' },
    { ...STDIO, name: 'a__b' },
    { ...STDIO, seats: [] },
  ]) {
    expect(() => configOf(wrong)).toThrow();
  }
  const twice = { type: 'mcp', name: 'a', command: 'a', seats: ['code'] };
  expect(() => Config.parse({ toolsets: [twice, twice] })).toThrow('same name');
});
