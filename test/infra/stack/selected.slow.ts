import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { ensureDatabase, ensureServers } from '../../../infra/stack';
import { selectedTemporal } from '../../../infra/stack/servers';
import { needs } from '../../support/needs';
import { startStack, type TestStack } from '../../support/stack';
import { until } from '../../support/until';
import { homesForEachTest, occupy, up } from './helpers';
import { startTlsProxy, type TlsProxy } from './tls-proxy';

const newHome = homesForEachTest();
let existing: TestStack;
let stranger: string;

beforeAll(async () => {
  existing = await startStack();
  const server = await occupy(0);
  stranger = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  closers.push(() => server.close());
});
const closers: (() => unknown)[] = [];
afterAll(() => Promise.all([existing.stop(), ...closers.map((close) => close())]));

test('each variable selects its own server, and the worker follows the selection', async () => {
  const home = newHome();
  const first = await up(home, { TEMPORAL_ADDRESS: existing.servers.temporal.address });
  expect(Object.keys(first.pids).sort()).toEqual(['postgres', 'worker']);

  const second = await up(home, { SEPTET_DATABASE_URL: existing.servers.databaseUrl });
  expect(second.temporal.address).not.toBe(existing.servers.temporal.address);
  expect(second.postgres.url).toContain(new URL(existing.servers.databaseUrl).host);
  expect(second.pids.worker).not.toBe(first.pids.worker);

  const pids = existing.pids();
  await home.septet(['down']);
  expect(existing.pids()).toEqual(pids);
});

test.each<[string, () => Record<string, string>, RegExp]>([
  ['no Postgres there', () => ({ SEPTET_DATABASE_URL: `postgres://me:hunter2@${stranger}/db` }), /Postgres server at/],
  ['a password in the query', () => ({ SEPTET_DATABASE_URL: `postgres://${stranger}/db?password=hunter2` }), /Correct/],
  ['a slash in the password', () => ({ SEPTET_DATABASE_URL: `postgres://me:1/hunter2@${stranger}/db` }), /encoded/],
  ['keywords instead of a URL', () => ({ SEPTET_DATABASE_URL: 'user=me password=hunter2' }), /not a Postgres URL/],
  [
    'a wrong password',
    () => ({ SEPTET_DATABASE_URL: existing.servers.databaseUrl.replace(/:\w+@/, ':hunter2@') }),
    /password authentication failed/,
  ],
  [
    'no Temporal there',
    () => ({ TEMPORAL_ADDRESS: stranger, TEMPORAL_GRPC_META_TOKEN: 'hunter2' }),
    /Temporal server at/,
  ],
  ['a URL for an address', () => ({ TEMPORAL_ADDRESS: `https://me:hunter2@${stranger}` }), /host:port/],
  ['a key without an address', () => ({ TEMPORAL_API_KEY: 'hunter2' }), /Set TEMPORAL_ADDRESS too/],
  ['a key of two lines', () => ({ TEMPORAL_ADDRESS: stranger, TEMPORAL_API_KEY: 'hunter2\nx' }), /TEMPORAL_API_KEY/],
  [
    'an unknown namespace',
    () => ({ TEMPORAL_ADDRESS: existing.servers.temporal.address, TEMPORAL_NAMESPACE: 'typo' }),
    /namespace typo .*not found/,
  ],
  [
    'a missing certificate',
    () => ({ TEMPORAL_ADDRESS: stranger, TEMPORAL_TLS_SERVER_CA_CERT_PATH: '/no/such.pem' }),
    /such\.pem.*TEMPORAL_TLS_SERVER_CA_CERT_PATH/,
  ],
])('%s: one line, no secret, exit 2, and nothing started', async (_name, env, message) => {
  const home = newHome();
  const { code, stdout, stderr } = await home.septet(['up', '--json'], { env: env() });
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^septet: .*\n$/);
  expect(stderr).not.toContain('hunter2');
  expect([code, stdout, home.pids()]).toEqual([2, '', {}]);
});

test('a server that accepts and then says nothing is given up on', async () => {
  const silent = createServer((socket) => closers.push(() => socket.destroy()));
  closers.push(() => silent.close());
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(silent.address() as AddressInfo).port}`;
  const { home } = newHome();
  await Promise.all([
    expect(ensureDatabase({ home, env: { SEPTET_DATABASE_URL: `postgres://me@${address}/db` } })).rejects.toThrow(
      'timeout',
    ),
    expect(ensureServers({ home, env: { TEMPORAL_ADDRESS: address } })).rejects.toThrow('Temporal server at'),
  ]);
});

test('a profile selects a server, and empty or unrelated variables select none', async () => {
  const file = join(existing.home.dir, 'temporal.toml');
  writeFileSync(file, `[profile.team]\naddress = "${stranger}"\nnamespace = "shop"\napi_key = "k"\n`);
  const env = { TEMPORAL_CONFIG_FILE: file, TEMPORAL_PROFILE: 'team', SEPTET_TEMPORAL_UI_URL: `http://${stranger}/` };
  expect(await selectedTemporal(env)).toMatchObject({
    address: stranger,
    namespace: 'shop',
    uiUrl: `http://${stranger}`,
    credentials: { apiKey: 'k', tls: true },
  });
  expect(await selectedTemporal({ TEMPORAL_ADDRESS: '', TEMPORAL_DEBUG: '1' })).toBeUndefined();
});

test("the person's proxy is not used for the home's own server", async () => {
  const { code, stderr } = await existing.septet(['up'], {
    env: { http_proxy: `http://${stranger}`, no_proxy: '', NO_PROXY: '' },
  });
  expect([code, stderr]).toEqual([0, 'Starting a worker\n']);
});

needs('openssl').describe('over TLS', () => {
  const apiKey = 'temporal-key-never-stored';
  let proxy: TlsProxy;
  let env: Record<string, string>;
  beforeAll(async () => {
    proxy = await startTlsProxy(existing.home.dir, existing.servers.temporal.address, apiKey);
    env = {
      SEPTET_DATABASE_URL: existing.servers.databaseUrl,
      TEMPORAL_ADDRESS: proxy.address,
      TEMPORAL_TLS_SERVER_NAME: 'septet.test',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: proxy.certificate,
    };
  });
  afterAll(() => proxy.close());

  test.each<[string, () => Record<string, string>]>([
    ['an API key', () => ({ TEMPORAL_API_KEY: apiKey })],
    [
      'a client certificate',
      () => ({ TEMPORAL_TLS_CLIENT_CERT_PATH: proxy.certificate, TEMPORAL_TLS_CLIENT_KEY_PATH: proxy.privateKey }),
    ],
  ])('the client and the worker connect with %s', async (_name, credentials) => {
    const home = newHome({ env: { ...env, ...credentials() } });
    proxy.calls.length = 0;
    const { pids, worker } = await up(home);
    await until(() => proxy.calls.includes('PollWorkflowTaskQueue') && proxy.calls.includes('PollActivityTaskQueue'));
    expect(Object.keys(pids)).toEqual(['worker']);
    expect((await fetch(`${worker.url}/health`)).status).toBe(200);
    expect(spawnSync('grep', ['-r', '-e', apiKey, '-e', 'PRIVATE KEY', home.home.dir]).status).toBe(1);
  });

  test('a wrong key and an unknown authority are refused', async () => {
    const { home } = newHome();
    await expect(ensureServers({ home, env: { ...env, TEMPORAL_API_KEY: 'wrong' } })).rejects.toThrow('unauthorized');
    const untrusting = { ...env, TEMPORAL_API_KEY: apiKey, TEMPORAL_TLS_SERVER_CA_CERT_PATH: undefined };
    await expect(ensureServers({ home, env: untrusting })).rejects.toThrow(/certificate/);
  });
});
