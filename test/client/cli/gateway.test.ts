import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';
import { holdAfter, type Provider, startProvider } from '../../support/providers';

const SEPTET = join(__dirname, '../../../dist/client/cli/main.js');

let home: string;
let provider: Provider;
let env: Record<string, string | undefined>;

beforeAll(async () => {
  home = mkdtempSync(join(tmpdir(), 'septet gateway '));
  provider = await startProvider('deepseek');
  env = { SEPTET_HOME: home, SEPTET_GATEWAY_TOKEN: 'the-token', DEEPSEEK_API_KEY: provider.key };
  writeFileSync(join(home, 'config.yaml'), `providers:\n  deepseek: { baseUrl: "${provider.baseUrl}" }\n`);
});

afterAll(async () => {
  await provider.close();
  rmSync(home, { recursive: true });
});

test('serves the model that a key reaches, logs no key, and stops with a stream open', async () => {
  const child = spawn(process.execPath, [SEPTET, 'gateway', '--port', '0', '--json'], { env });
  const [exited, log] = [once(child, 'exit'), text(child.stderr)];
  try {
    const [line] = await once(createInterface(child.stdout), 'line');
    const { url, models } = JSON.parse(line);
    expect([url, models]).toEqual([expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/v1$/), ['deepseek']]);
    const ask = () =>
      fetch(`${url}/chat/completions`, {
        method: 'POST',
        headers: { authorization: 'Bearer the-token' },
        body: JSON.stringify({ model: 'deepseek', stream: true, messages: [{ role: 'user', content: 'Hello' }] }),
      });
    provider.queue.push(
      { error: { status: 500, body: `No luck with ${provider.key}` } },
      { text: 'Half of this.', deliver: holdAfter(2, exited) },
    );

    expect(await (await ask()).text()).toContain('No luck with [key]');
    const open = await ask();
    child.kill('SIGTERM');
    await expect(open.text()).rejects.toThrow();
    expect(await exited).toEqual([0, null]);
    expect(await log).toBe('deepseek (deepseek) is down (HTTP 500: No luck with [key]).\n');
  } finally {
    child.kill('SIGKILL');
  }
});

test('reaches a provider through HTTPS_PROXY, and still checks its certificate', async () => {
  const [cert, key, config] = [join(home, 'cert.pem'), join(home, 'key.pem'), join(home, 'proxied.yaml')];
  const making = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=lab.test -addext subjectAltName=DNS:lab.test';
  execFileSync('openssl', [...making.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const providers = {
    deepseek: { baseUrl: 'https://lab.test/v1' },
    impostor: { baseUrl: 'https://other.test:8443/v1', apiKeyEnv: 'DEEPSEEK_API_KEY' },
  };
  const models = {
    impostor: { provider: 'impostor', model: 'm', standby: ['m'] },
    m: { provider: 'deepseek', model: 'm' },
  };
  writeFileSync(config, JSON.stringify({ providers, models }));
  const tunnels: IncomingMessage[] = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push(request);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const secure = new TLSSocket(socket, { isServer: true, cert: readFileSync(cert), key: readFileSync(key) });
    pipeline(secure, connect(Number(new URL(provider.baseUrl).port), '127.0.0.1'), secure, () => undefined);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const HTTPS_PROXY = `http://me:p%40ss@127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const child = spawn(process.execPath, [SEPTET, 'gateway', '--port', '0', '--json', '--config', config], {
    env: { ...env, HTTPS_PROXY, NODE_EXTRA_CA_CERTS: cert },
  });
  try {
    const [line] = await once(createInterface(child.stdout), 'line');
    const answer = await fetch(`${JSON.parse(line).url}/chat/completions`, {
      method: 'POST',
      headers: { authorization: 'Bearer the-token' },
      body: JSON.stringify({ model: 'impostor', messages: [{ role: 'user', content: 'Hello' }] }),
    });

    expect(await answer.json()).toMatchObject({
      model: 'm',
      choices: [{ message: { content: 'Hello from deepseek.' } }],
    });
    expect(tunnels.map(({ url }) => url)).toEqual(['other.test:8443', 'lab.test:443']);
    expect(tunnels[1]!.headers['proxy-authorization']).toBe(`Basic ${btoa('me:p@ss')}`);
    expect(tunnels[1]!.rawHeaders.join()).not.toContain(provider.key);
  } finally {
    child.kill('SIGKILL');
    proxy.close();
  }
});

test.each([
  ['no token', () => '0', { SEPTET_GATEWAY_TOKEN: '' }, 'Set SEPTET_GATEWAY_TOKEN'],
  ['no model', () => '0', { DEEPSEEK_API_KEY: '' }, 'no model to serve'],
  ['a port that is no number', () => '80a', {}, '--port takes a number'],
  ['a port in use', () => new URL(provider.baseUrl).port, {}, 'Change --port'],
])('%s is exit 2, with the next step', (_, port, changes, advice) => {
  const options = { env: { ...env, ...changes }, encoding: 'utf8', timeout: 60_000 } as const;
  const result = spawnSync(process.execPath, [SEPTET, 'gateway', '--port', port()], options);
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(advice) });
});
