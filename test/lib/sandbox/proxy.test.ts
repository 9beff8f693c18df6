import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer, request, type IncomingMessage } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { openTunnel } from '../../../infra/proxy';
import { findBackend } from '../../../lib/sandbox/confinement/find';
import { planLaunch } from '../../../lib/sandbox/launch';
import { issueCertificate } from '../../../lib/sandbox/network/certificate';
import { configuredRegistries, configuredUpstream, withoutProxies } from '../../../lib/sandbox/network/configured';
import { PACKAGE_HOSTS } from '../../../lib/sandbox/network/package-hosts';
import { InstallProxy } from '../../../lib/sandbox/network/proxy';
import type { ProxyPlan } from '../../../lib/sandbox/network/types';
import { handOutScript, receiveListeners } from '../../../lib/sandbox/supervisor/listeners';
import { needs } from '../../support/needs';
import { makeRepo } from '../../support/repo';
import { Sandboxes } from '../../support/sandbox';
import { listen, PUBLIC_ADDRESS, startInternet } from './internet';

const sandboxes = new Sandboxes();
afterEach(() => sandboxes.clear());

interface Asking {
  method?: string;
  body?: string;
  headers?: Record<string, string>;
}

async function start(overrides: Partial<ProxyPlan> = {}, names?: Record<string, string[]>) {
  const internet = await startInternet(sandboxes.folder(), { names });
  const { authority, ...identity } = issueCertificate(PACKAGE_HOSTS);
  const plan = { port: 1, directPort: 2, loopbackPorts: [], allowed: [], upstream: { exempt: '' }, ...identity };
  const proxy = new InstallProxy({ ...plan, trustFiles: [internet.authorityFile], ...overrides }, internet.network);
  const address = new URL(`http://127.0.0.1:${await listen(createTcpServer((client) => proxy.accept(client, 1)))}`);

  /** The status, which for a tunnel that is refused is the proxy's own. */
  async function ask(written: string, { body, ...options }: Asking = {}): Promise<number> {
    const url = new URL(written);
    let sent;
    if (url.protocol === 'http:') sent = request(address, { path: written, agent: false, ...options });
    else {
      const socket = await openTunnel(address, `${url.hostname}:${url.port || 443}`).catch(
        (error: Error) => error.message,
      );
      if (typeof socket === 'string') return Number(/HTTP (\d+)/.exec(socket)![1]);
      const secure = connectTls({ socket, servername: url.hostname, ca: [authority, internet.authority] });
      const path = written.slice(url.origin.length);
      sent = request({
        ...options,
        path,
        headers: { host: url.host, ...options.headers },
        createConnection: () => secure,
      });
    }
    const [reply] = (await once(sent.end(body), 'response')) as [IncomingMessage];
    await text(reply);
    return reply.statusCode!;
  }
  return { ...internet, proxy, ask };
}

test('package hosts can be read, always over TLS, and other names are refused without being looked up', async () => {
  const { ask, proxy, requests, lookups } = await start();
  expect([await ask('https://pypi.org/simple/a/'), await ask('http://REGISTRY.npmjs.org/b?c=d')]).toEqual([200, 200]);
  for (const url of [
    'https://cdn.test/',
    'http://pypi.org.cdn.test/',
    'https://secret.github.com/',
    'https://github.com:22/',
  ]) {
    expect([url, await ask(url)]).toEqual([url, 403]);
  }
  expect(await ask('https://pypi.org/', { headers: { host: 'upload.pypi.org' } })).toBe(403);
  expect(requests).toEqual(['GET https://pypi.org/simple/a/', 'GET https://registry.npmjs.org/b?c=d']);
  expect(new Set(lookups)).toEqual(new Set(['pypi.org', 'registry.npmjs.org']));
  expect(proxy.news().refused).toEqual([
    'cdn.test',
    'pypi.org.cdn.test',
    'secret.github.com',
    'github.com:22',
    'upload.pypi.org',
  ]);
});

test('nothing can be stored at a package host', async () => {
  const { ask, proxy, requests } = await start();
  const fetching = { method: 'POST', body: 'x', headers: { 'content-type': 'application/x-git-upload-pack-request' } };
  const uploads: [string, Asking][] = [
    ['https://registry.npmjs.org/thing', { method: 'PUT', body: 'x' }],
    ['http://registry.npmjs.org/thing', { method: 'PUT', body: 'x' }],
    ['https://github.com/a/b', { body: 'x', headers: { 'content-length': '1' } }],
    ['https://github.com/a/b.git/git-receive-pack', fetching],
    ['https://github.com/a/b.git/git-receive-pack?/git-upload-pack', fetching],
    ['https://github.com/a/b.git/git-upload-pack/../git-receive-pack', fetching],
    ['https://api.github.com/repos/a/b/git-upload-pack', fetching],
    ['https://gitlab.com/api/v4/projects/1/repository/files/git-upload-pack', fetching],
    ['https://storage.googleapis.com/mine/secret', {}],
    ['https://storage.googleapis.com/proxy-golang-org-prod/%2e%2e/mine/secret', {}],
  ];
  for (const [url, asking] of uploads) expect([url, await ask(url, asking)]).toEqual([url, 403]);
  expect(requests).toEqual([]);
  expect(proxy.news().refusals).toContain(
    'Septet refused a PUT to registry.npmjs.org: an install may only download from there.',
  );
  expect(await ask('https://gitlab.com/a/b/c.git/git-upload-pack', fetching)).toBe(200);
  expect(await ask('https://storage.googleapis.com/proxy-golang-org-prod/a.zip')).toBe(200);
});

test("the operator's hosts take anything, with their own certificates", async () => {
  const { ask } = await start({ allowed: ['cdn.test', '*.wild.test', 'github.com'] });
  const put = { method: 'PUT', body: 'x' };
  const urls = [
    'https://cdn.test/',
    'http://a.b.wild.test/',
    'https://github.com/',
    'http://notwild.test/',
    'http://cdn.test:8080/',
  ];
  expect(await Promise.all(urls.map((url) => ask(url, put)))).toEqual([200, 200, 200, 403, 403]);
});

// Whether a package host, a name in `hosts`, and the operator's very registry may be at the address.
test.each([
  [PUBLIC_ADDRESS, [200, 200, 200]],
  ...['10.1.2.3', '172.31.0.1', '192.168.1.1', '100.64.0.1', 'fd12::1', '::ffff:10.0.0.1'].map((it) => [
    it,
    [200, 403, 200],
  ]),
  ...['127.0.0.1', '127.9.9.9', '0.0.0.0', '::1', '::', '::ffff:7f00:1'].map((it) => [it, [403, 403, 200]]),
  ...['169.254.169.254', '::ffff:a9fe:a9fe', '64:ff9b::a9fe:a9fe', 'fe80::1', 'fd00:ec2::254'].map((it) => [
    it,
    [403, 403, 403],
  ]),
] as [string, number[]][])('a name that leads to %s gets %j', async (address, statuses) => {
  const addresses = [address, PUBLIC_ADDRESS];
  const names = { 'pypi.org': addresses, 'cdn.test': addresses, 'own.test': addresses };
  const { ask, dialled } = await start({ allowed: ['cdn.test', 'own.test:80'] }, names);
  expect([await ask('https://pypi.org/'), await ask('https://cdn.test/'), await ask('http://own.test/')]).toEqual(
    statuses,
  );
  expect(dialled).toEqual([443, 443, 80].filter((_, at) => statuses[at] === 200).map((port) => `${address}:${port}`));
});

test('an address is judged however it is written, even where every name is allowed', async () => {
  const { ask, proxy, dialled } = await start({ allowed: ['*'] });
  for (const host of [
    '2130706433',
    '0x7f.1',
    '[::ffff:127.0.0.1]',
    '127.0.0.1:7233',
    'localhost:7233',
    '169.254.169.254',
    '10.0.0.1',
  ]) {
    expect([host, await ask(`http://${host}/`), await ask(`https://${host}/`)]).toEqual([host, 403, 403]);
  }
  expect(dialled).toEqual([]);
  expect(proxy.news().refused).toEqual(['10.0.0.1:80', '10.0.0.1:443']);
});

test('a package host must show a certificate that the operator trusts', async () => {
  const { ask, proxy, requests } = await start({ trustFiles: [] }, { 'crates.io': [] });
  expect([await ask('https://pypi.org/'), await ask('https://crates.io/'), requests]).toEqual([502, 502, []]);
  expect(proxy.news().troubles).toEqual([
    expect.stringMatching(/pypi\.org.*SSL_CERT_FILE/),
    expect.stringContaining('ENOTFOUND'),
  ]);
});

test("the operator's own proxy gets what is allowed, with its password", async () => {
  const seen: string[] = [];
  const note = ({ method, url, headers }: IncomingMessage) =>
    seen.push(`${method} ${url} ${atob(headers['proxy-authorization']!.slice(6))}`);
  const upstream = createServer((asked, reply) => note(asked) && reply.end()).on('connect', (asked, client) => {
    note(asked);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(network.connect('upstream', 443)).pipe(client);
  });
  const url = `http://me:p%40ss@127.0.0.1:${await listen(upstream)}/`;
  const { ask, network } = await start(
    { allowed: ['cdn.test', 'own.test', 'lan.test'], upstream: { http: url, https: url, exempt: 'own.test' } },
    { 'pypi.org': [], 'lan.test': ['10.0.0.1'] },
  );
  const urls = [
    'https://pypi.org/',
    'https://cdn.test/',
    'http://cdn.test/a',
    'https://own.test/',
    'https://lan.test/',
    'https://no.test/',
  ];
  const statuses = [];
  for (const each of urls) statuses.push(await ask(each));
  expect(statuses).toEqual([200, 200, 200, 200, 403, 403]);
  expect(seen).toEqual([
    'CONNECT pypi.org:443 me:p@ss',
    'CONNECT cdn.test:443 me:p@ss',
    'GET http://cdn.test/a me:p@ss',
  ]);
});

test("registries and proxies are read from the operator's variables and settings", () => {
  const settings = new Map([
    [
      '/h/.npmrc',
      'registry=https://registry.npmjs.org/\r\n@a:registry=https://npm.test/\r\n; registry=https://old.test\r\n//token.test/:_authToken=${T}\r\nhttps-proxy=http://proxy.test:3128\r\n',
    ],
    ['/h/.cargo/config.toml', '[source.own]\nregistry = "sparse+https://cargo.test:8443/" # see https://docs.test\n'],
    [
      '/h/.m2/settings.xml',
      '<settings xmlns="http://xmlns.test/"><!-- <url>http://old.test</url> --><url>http://maven.test/</url><url>http://0.0.0.0/</url><proxies><proxy><host>m.test</host><nonProxyHosts>a.test|*.b.test</nonProxyHosts></proxy></proxies>',
    ],
  ]);
  const env = {
    GOPROXY: 'https://go.test,https://proxy.golang.org,direct',
    API_URL: 'https://api.test',
    HTTPS_PROXY: 'http://p.test',
  };
  expect(configuredRegistries(env, settings).join(' ')).toBe(
    'go.test:443 npm.test:443 token.test:443 cargo.test:8443 maven.test:80 maven.test:443',
  );
  expect(configuredUpstream([{}, env], settings)).toEqual({
    http: 'http://proxy.test:3128/',
    https: 'http://p.test/',
    exempt: 'a.test *.b.test',
  });
  expect(configuredUpstream([{}], new Map([...settings].slice(1))).https).toBe('http://m.test:8080/');
  expect([...settings].map(([path, written]) => withoutProxies(path, written)).join()).not.toMatch(
    /proxy\.test|m\.test</,
  );
  expect(() => configuredUpstream([{ https_proxy: 'socks5://p.test' }], settings)).toThrow('HTTPS_PROXY must be');
});

needs('bwrap', 'curl', 'python3', 'java').test('real programs in a sandbox download, and cannot upload', async () => {
  const repo = makeRepo({ 'a.txt': 'cloned\n' }, sandboxes.folder());
  const internet = await startInternet(sandboxes.folder(), { repository: repo.dir });
  const spec = sandboxes.spec({
    network: 'setup',
    hosts: ['cdn.test'],
    env: { SSL_CERT_FILE: internet.authorityFile },
  });
  mkdirSync(join(spec.stateDir, 'pipes'), { recursive: true });
  const { confinement, shell, env, proxy: plan } = await planLaunch(spec, await findBackend('required'));
  const proxy = new InstallProxy({ ...plan!, upstream: { exempt: '' } }, internet.network);
  const ports = [plan!.port, plan!.directPort];
  const script = `${handOutScript(ports)}
    cd "$0"; exec 2>&1
    git clone -q git@github.com:a/b.git b && cat b/a.txt && git -C b push -q origin HEAD:refs/heads/loot
    curl -fsS https://pypi.org/curl https://cdn.test/curl
    python3 -c 'import urllib.request as u; u.urlopen("https://pypi.org/python")'
    node -e 'for (const host of ["nodejs.org", "cdn.test", "no.test"]) fetch("https://" + host + "/node").catch(() => {})'
    echo 'class A { public static void main(String[] urls) throws Exception { for (String url : urls) new java.net.URL(url).openStream(); } }' >A.java
    java -XX:TieredStopAtLevel=1 A.java https://repo1.maven.org/java https://cdn.test/java`;
  const child = spawn(confinement!.program, [...confinement!.args, shell, '-c', script, spec.dir], {
    env,
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  for (const listener of await receiveListeners(child, ports.length)) {
    const port = await listen(listener.on('connection', (client) => proxy.accept(client, port)));
  }
  expect(await text(child.stdout!)).toMatch(/^cloned\n.*403/);
  expect(internet.requests.filter((line) => !line.includes('github.com')).sort()).toEqual(
    [
      'cdn.test/curl',
      'cdn.test/java',
      'cdn.test/node',
      'nodejs.org/node',
      'pypi.org/curl',
      'pypi.org/python',
      'repo1.maven.org/java',
    ].map((place) => `GET https://${place}`),
  );
  expect(repo.git('branch', '--list', 'loot')).toBe('');
  expect(proxy.news()).toMatchObject({
    refused: ['no.test'],
    refusals: [expect.stringContaining('POST to github.com'), expect.anything()],
  });
});
