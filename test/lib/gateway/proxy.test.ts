import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { proxyFor } from '../../../lib/gateway/proxy';
import { rig } from './rig';

const HTTPS_PROXY = 'http://127.0.0.1:3128';

test.each<[string, string, boolean]>([
  ['https://api.lab.test/v1', '', true],
  ['https://127.lab.test', '', true],
  ['http://api.lab.test', '', false],
  ['https://localhost:8080', '', false],
  ['https://127.0.0.2', '', false],
  ['https://[::1]:8080', '', false],
  ['https://api.lab.test', '*', false],
  ['https://api.lab.test', 'other.test, LAB.test', false],
  ['https://lab.test', '.lab.test', false],
  ['https://api.lab.test', '*.lab.test:443', false],
  ['https://api.lab.test', 'ab.test,lab.test:8443,', true],
])('%s with NO_PROXY=%s is proxied: %s', (address, NO_PROXY, proxied) => {
  expect(proxyFor(address, { HTTPS_PROXY, NO_PROXY })?.origin).toBe(proxied ? HTTPS_PROXY : undefined);
});

test('a proxy needs no scheme, and the lowercase variable comes first', () => {
  expect(proxyFor('https://lab.test', { HTTPS_PROXY, https_proxy: 'localhost:81' })?.href).toBe('http://localhost:81/');
});

test.each(['socks5://me:secret@localhost:1080', 'http://me:123/secret@localhost:3128', 'http://me:secret@'])(
  '%s is refused without being shown',
  (HTTPS_PROXY) => {
    expect(() => proxyFor('https://lab.test', { HTTPS_PROXY })).toThrow(/^HTTPS_PROXY must be (?!.*secret)/);
  },
);

test.each<[string, (socket: Socket) => void]>([
  ['HTTP 407 Who are you', (socket) => socket.end('HTTP/1.1 407 Who are you\r\n\r\n')],
  ['socket hang up', (socket) => socket.end()],
])('a proxy that ends in "%s" is asked once, and named without its password', async (cause, answer) => {
  let asked = 0;
  const proxy = createServer((socket) => socket.once('data', () => (asked++, answer(socket))));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const { config, env, ask, waits } = await rig({ coder: 'deepseek', spare: 'zai' });
  config.providers['coder-host']!.baseUrl = 'https://lab.test/v1';
  env.HTTPS_PROXY = `http://me:secret@${host}`;

  await ask().finally(() => proxy.close());

  expect(waits).toEqual([`coder (coder-host) is down (the proxy at ${host}: ${cause}). Asking spare instead.`]);
  expect(asked).toBe(1);
});
