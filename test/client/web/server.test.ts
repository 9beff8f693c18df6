import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { MAX_TASK_LENGTH } from '../../../domain/questions/signals';
import { createHome } from '../../support/stack';
import { startWorkspace, type TestWorkspace } from '../../support/workspace';

const home = createHome();
let workspace: TestWorkspace;

beforeAll(async () => {
  workspace = await startWorkspace(home);
});
afterAll(() => home.stop());

interface Options {
  headers?: Record<string, string>;
  body?: string;
  /** `null` sends none. */
  token?: string | null;
}

/** Not `fetch`, which would not send a Host header of the test's choosing. */
async function ask(
  path: string,
  { headers, body, token = workspace.token }: Options = {},
): Promise<{ status?: number; headers: IncomingHttpHeaders; text: string }> {
  const sent = request(new URL(path, workspace.url), {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...(token !== null && { authorization: `Bearer ${token}` }), ...headers },
  });
  sent.on('error', () => undefined).end(body);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

test('the printed address is on loopback, and opens the page under a strict policy', async () => {
  const page = await ask(workspace.url, { token: null });

  expect(new URL(workspace.url).hostname).toBe('127.0.0.1');
  expect(page.status).toBe(200);
  expect(page.text).toContain('<title>Septet</title>');
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(page.headers['content-security-policy']).not.toContain('unsafe');
  expect(page.headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' });
});

test.each(['/', '/page.js', '/api/runs', '/api/runs/x/diff', '/nowhere'])('%s needs the token', async (path) => {
  for (const token of [null, '', 'wrong', workspace.token.slice(0, -1), `${workspace.token}0`]) {
    const answer = await ask(path, { token });
    expect(answer.status).toBe(401);
    expect(answer.text).not.toContain(workspace.token);
  }
  expect((await ask(path, { token: null, body: '{}' })).status).toBe(401);
});

test.each(['example.test', '127.0.0.1.example.test', 'localhost.example.test:80', 'my-localhost'])(
  'the host name %s is refused, even with the token',
  async (host) => {
    expect((await ask('/', { headers: { host } })).status).toBe(403);
  },
);

test.each(['http://example.test', 'null', 'http://127.0.0.1:1'])(
  'the origin %s is refused, even with the token',
  async (origin) => {
    const answer = await ask('/api/runs', { headers: { origin }, body: '{}' });
    expect(answer.status).toBe(403);
    expect(answer.headers['access-control-allow-origin']).toBeUndefined();
  },
);

test('a forwarded port works', async () => {
  const headers = { host: 'localhost:8080', origin: 'http://localhost:8080' };
  expect((await ask('/', { headers })).status).toBe(200);
});

test.each([{}, { 'transfer-encoding': 'chunked' }])('a body past the limit is refused (%j)', async (headers) => {
  const answer = await ask('/api/runs', { headers, body: 'x'.repeat(2 * 1024 * 1024 + 1) });
  expect([answer.status, answer.text]).toEqual([413, expect.stringContaining('2 MiB')]);
});

test.each([
  ['/api/runs', 'not JSON', 'JSON object'],
  ['/api/runs', '{"task": 1, "repo": "."}', 'task'],
  ['/api/runs', '{"task": "x", "repo": ".", "approve": true}', 'approve'],
  ['/api/runs', '{"task": " ", "repo": "."}', 'The task is empty'],
  ['/api/runs', '{"task": "x", "repo": "no such folder"}', 'no such folder'],
  ['/api/runs', '{"task": "x", "repo": ".", "attach": ["a.png"]}', 'attach'],
  ['/api/runs/x/approve', '{}', 'the id of the question'],
])('%s with %s names the fault', async (path, body, fault) => {
  const answer = await ask(path, { body });
  expect([answer.status, JSON.parse(answer.text).error]).toEqual([400, expect.stringContaining(fault)]);
});

test('a task past its size is told the limit, however wide its characters', async () => {
  const answer = await ask('/api/runs', {
    body: JSON.stringify({ task: '가'.repeat(MAX_TASK_LENGTH + 1), repo: '.' }),
  });
  expect([answer.status, answer.text]).toEqual([400, expect.stringContaining('the limit is 200,000')]);
});

test('a port that is taken or no number is bad usage', async () => {
  const taken = await home.septet(['web', '--port', new URL(workspace.url).port]);
  expect(taken).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('leave --port out') });
  const word = await home.septet(['web', '--port', 'eighty']);
  expect(word).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('--port takes a number') });
});

test('each start has its own token, and Ctrl-C ends it cleanly', async () => {
  const second = await startWorkspace(home);
  expect((await ask(second.url)).status).toBe(401);
  second.child.kill('SIGINT');
  expect(await once(second.child, 'exit')).toEqual([0, null]);
});
