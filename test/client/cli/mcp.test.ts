import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { leaveIfNoSandbox } from '../../support/needs';
import { Sandboxes, sleeper } from '../../support/sandbox';
import { until } from '../../support/until';

const CLI = resolve(__dirname, '../../../dist/client/cli/main.js');
const sandboxes = new Sandboxes();
const clients: Client[] = [];
afterEach(async () => {
  await Promise.all(clients.splice(0).map((client) => client.close()));
  await sandboxes.clear();
});

async function connect(config: object = {}) {
  const [cwd, home, temporary] = [sandboxes.folder(), sandboxes.folder(), sandboxes.folder()];
  writeFileSync(join(home, 'config.yaml'), JSON.stringify({ ...config, ...leaveIfNoSandbox() }));
  const env = { PATH: process.env.PATH!, SEPTET_HOME: home, TMPDIR: temporary };
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'mcp'],
    cwd,
    env,
    stderr: 'ignore',
  });
  const client = new Client({ name: 'test', version: '1' });
  clients.push(client);
  await client.connect(transport);
  const call = async (name: string, args?: Record<string, unknown>) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return { text: (content as { text: string }[]).map(({ text }) => text).join('\n'), isError };
  };
  const start = async (args: Record<string, unknown>) =>
    /job_\w+/.exec((await call('run_background_job', args)).text)![0];
  return { client, transport, call, start, temporary };
}

test('a command at work shows other users none of its arguments', async () => {
  const { transport } = await connect();
  expect(execFileSync('ps', ['-o', 'command=', '-p', `${transport.pid}`], { encoding: 'utf8' }).trim()).toBe(
    'septet mcp',
  );
});

test('a client starts a server, reaches it, and leaves nothing behind', async () => {
  const { client, call, start, temporary } = await connect();
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    'run_background_job',
    'list_background_jobs',
    'view_background_job',
    'stop_background_job',
    'wait_background_job',
  ]);
  const server = `require('http').createServer((_, r) => r.end('hello')).listen(0, '127.0.0.1', function () { console.log('port ' + this.address().port) })`;
  const { command, count } = sleeper();
  const job_id = await start({ cmd: `${command} & node -e "${server}"` });
  const { text } = await call('wait_background_job', { job_id, pattern: '^port \\d+' });
  const url = `http://127.0.0.1:${/^port (\d+)/m.exec(text)![1]}`;
  expect(await (await fetch(url)).text()).toBe('hello');
  expect((await call('list_background_jobs')).text).toContain(`${job_id}: running`);
  expect(await call('view_background_job', { job_id: 'job_0' })).toEqual({
    text: expect.stringContaining('no job'),
    isError: true,
  });
  expect((await call('wait_background_job', { job_id, timeout: -1 })).isError).toBe(true);
  const habits = { id: job_id, timeout: '0.01', port: null, description: 'Wait' };
  expect((await call('wait_background_job', habits)).text).toContain('timed out');

  await client.close();
  await until(() => count() === 0 && readdirSync(temporary).length === 0);
  await expect(fetch(url)).rejects.toThrow();
});

test.each(['auto', 'off'])('with sandbox mode %s, jobs end when the server is killed', async (mode) => {
  const { transport, start, temporary } = await connect({ sandbox: { mode } });
  const { command, count } = sleeper();
  await start({ cmd: command });
  await until(() => count() === 1);
  process.kill(transport.pid!, 'SIGKILL');
  await until(() => count() === 0 && readdirSync(temporary).length === 0);
});

test("the toolset's PATH is used, and a recall comes once, with a later result", async () => {
  const bin = join(sandboxes.folder(), 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'custom'), '#!/bin/sh\necho custom ran', { mode: 0o755 });
  const { call, start } = await connect({
    toolsets: [{ type: 'background_jobs', recall: true, env: { PATH: `\${env.PATH}:${bin}` } }],
  });
  await start({ cmd: 'until [ -e go ]; do sleep 0.02; done; custom', recall: true });
  let seen = (await call('run_background_job', { cmd: 'touch go' })).text;
  await until(async () => (seen += (await call('list_background_jobs', {})).text).includes('has finished'));
  seen += (await call('list_background_jobs', {})).text;
  expect(seen.match(/custom ran/g)).toHaveLength(1);
});
