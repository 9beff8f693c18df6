// A shared server with stored runs and no worker. test/e2e/serve.test.ts has one with runs at work.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { Septet } from '../../../client';
import { Connections } from '../../../client/connections';
import { OPERATIONS } from '../../../client/operations';
import { asPushed } from '../../../client/pushed';
import { sharedApp } from '../../../client/web/shared';
import { Database } from '../../../infra/store/database';
import { imageId, saveImages } from '../../../infra/store/images';
import { Store } from '../../../infra/store/store';
import { BROWSER, launchBrowser, openPage } from '../../support/browser';
import { png } from '../../support/images';
import { needs } from '../../support/needs';
import { makeRepo, writeFiles } from '../../support/repo';
import { startServer } from '../../support/serving';
import { onSharedServers } from '../../support/shared-servers';
import { createHome } from '../../support/stack';
import { startTeam } from '../../support/team';
import { storeRun } from '../stored-run';

const home = createHome();
/** Nothing listens there: no test here gets as far as git. */
const REPO = 'http://127.0.0.1:1/shop/cart';
const serve = { repos: ['http://127.0.0.1:1/shop/*'], proxy: { header: 'X-Email', from: ['127.0.0.2/32'] } };
const tokens: Record<string, string> = {};
const as = (name: string) => new Septet({ env: { SEPTET_URL: url, SEPTET_TOKEN: tokens[name] } });
let url: string, store: Store, local: Septet;

beforeAll(async () => {
  const team = await startTeam();
  await Promise.all([onSharedServers(home), team.provider.close()]);
  Object.assign(home.env, team.env);
  writeFiles(home.home.dir, { 'config.yaml': JSON.stringify({ ...team.config, fleet: 'idle', serve }) });
  url = await startServer(home);
  [store, local] = [await Store.open(home.env.SEPTET_DATABASE_URL!), new Septet({ env: home.env })];
  tokens.root = (await local.addPerson({ name: 'root', admin: true })).token;
  for (const name of ['ana', 'ben']) {
    tokens[name] = (await as('root').addPerson({ name, email: `${name}@example.com` })).token;
    await storeRun(store, { runId: `${name}1`, host: 'elsewhere', owner: name });
  }
});
afterAll(async () => {
  await Promise.all([store.close(), local.close()]);
  await home.stop();
});

type Asked = { token?: string; headers?: object; body?: string; localAddress?: string };

async function ask(route: string, { token, headers, body, localAddress }: Asked = {}) {
  const [method, path] = route.split(' ');
  const length = body && { 'content-length': body.length };
  const sent = request(url + path, {
    method,
    localAddress,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...length, ...headers },
  });
  sent.on('error', () => undefined).end(body);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

test('every route refuses a request with no token, from another origin or over its size limit', async () => {
  const declared = sharedApp(new Connections({ env: home.env }), serve).routes.filter(({ method }) => method !== 'ALL');
  const routes = [...new Set(declared.map(({ method, path }) => `${method} ${path.replace(/:\w+/g, 'ana1')}`))];
  expect(routes.filter((route) => route.includes(' /api/'))).toHaveLength(Object.keys(OPERATIONS).length);
  const token = tokens.root!;
  for (const route of routes) {
    const isForm = Object.values(OPERATIONS).some(
      (it) => it.takesImages && it.route.replace(' ', ' /api').replace(':run', 'ana1') === route,
    );
    const over = (mebibytes: number) => ({ 'content-length': mebibytes * 2 ** 20 + 1, connection: 'close' });
    const answers = [
      await ask(route),
      await ask(`${route}?token=${token}`),
      await ask(route, { token: token.slice(0, -1) }),
      await ask(route, { token, headers: { origin: 'https://example.test' } }),
      await ask(route, { token, headers: over(2) }),
      await ask(route, { token, headers: { ...over(isForm ? 12 : 2), 'content-type': 'multipart/form-data' } }),
    ];
    expect([route, ...answers.map(({ status }) => status)]).toEqual([route, 401, 401, 401, 403, 413, 413]);
  }
});

test('only reading and starting are open to every member, and the rest is refused before it is tried', async () => {
  const open = Object.values(OPERATIONS).filter(({ who, route }) => who === 'member' && route.startsWith('POST'));
  expect(open.filter(({ route }) => route.includes(':run'))).toEqual([]);

  const ben = as('ben');
  for (const attempt of [
    () => ben.approve('ana', { question: 'q1' }),
    () => ben.reply('ana', { text: 'No.' }),
    () => ben.note('ana', 'No.'),
    () => ben.resume('ana'),
    () => ben.cancel('ana'),
    () => ben.continue('ana', { text: 'More.' }),
    () => ben.pullRequest('ana'),
    () => ben.remove('ana'),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ name: 'UsageError', message: expect.stringContaining("is ana's") });
  }
  for (const attempt of [
    () => ben.people(),
    () => ben.addPerson({ name: 'ben', admin: true }),
    () => ben.revoke('ana'),
  ]) {
    await expect(attempt()).rejects.toThrow('Only an admin');
  }
  expect((await ask('POST /api/runs/ana1/cancel', { token: tokens.ben })).status).toBe(403);
  for (const name of ['ana', 'root']) expect((await as(name).cancel('ana')).status).toBe('delivered');
});

test('not even an admin can name a folder on the server, or a repository off its list', async () => {
  const folder = makeRepo({ 'a.txt': '' }, `${dirname(home.home.dir)}/private`).dir;
  const start = (body: object) =>
    ask('POST /api/runs', { token: tokens.root, body: JSON.stringify({ task: 'Read it.', repo: REPO, ...body }) });
  for (const repo of [folder, '.', `file://${folder}`, 'http://127.0.0.1:1/other/cart']) {
    expect(await start({ repo })).toMatchObject({ status: 403, text: expect.stringContaining(serve.repos[0]!) });
  }
  for (const field of ['config', 'attach', 'limits', 'owner'])
    expect((await start({ [field]: [folder] })).status).toBe(400);
  // These stored runs are of a folder.
  await expect(as('ana').continue('ana1', { text: 'More.' })).rejects.toThrow('does not work on /srv/my shop');
  await expect(as('ana').pullRequest('ana1')).rejects.toThrow('does not work on /srv/my shop');
});

test('the library reads the same through the server as beside it', async () => {
  const image = png(2, 2);
  await Promise.all([saveImages(store.blobs, 'ana1', [image]), store.blobs.put('ana1', 'diff', '+새 줄\r\n')]);
  const claim = await store.transcripts.claim('ana1', { id: 's1.r1.code', seat: 'code', title: 'Code' });
  // Together more than the page gets.
  const entries = [...'abc'].map((letter) => ({
    kind: 'message',
    message: { role: 'user', text: `${letter}\u2028\n`.repeat(300_000) },
  }));
  await claim.append(entries as never, { status: 'done', step: 1, doing: '' });

  const all = async (values: AsyncIterable<unknown>) => {
    const found: unknown[] = [];
    for await (const value of values) found.push(value);
    return found;
  };
  const readAll = async (septet: Septet) => [
    ...[await septet.list(), await septet.status('ANA'), await septet.diff('ana'), await septet.report('ana')],
    ...[
      await all(septet.watch('ana')),
      await all(septet.logs('ana', { follow: true })),
      await septet.temporalUrl('ana'),
    ],
    ...[await septet.image('ana', imageId(image)), await septet.image('ana', 'none')],
    ...[await all(septet.logs('ana', { seat: '1' })).catch(String), await septet.status('../people').catch(String)],
  ];
  const json = (values: unknown) => JSON.parse(JSON.stringify(values));
  expect(json(await readAll(as('ben')))).toEqual(json(await readAll(local)));
  expect([(await as('ana').status()).runId, (await local.status()).runId]).toEqual(['ana1', 'ben1']);
});

test('a token is stored only as a hash, and stops working when it is replaced or revoked', async () => {
  const root = as('root');
  const first = (await root.addPerson({ name: 'Cy', email: 'cy@example.com' })).token;
  const { token, ...kept } = await root.addPerson({ name: 'cy' });
  expect(kept).toEqual({ name: 'cy', email: 'cy@example.com', admin: false });
  await expect(root.addPerson({ name: 'dee', email: 'CY@example.com' })).rejects.toThrow('Somebody else');
  const database = new Database(home.env.SEPTET_DATABASE_URL!);
  const rows = await database.query('select * from septet.people').finally(() => database.close());
  expect(JSON.stringify([rows, await root.people()])).not.toContain(token.slice(-16));

  const statuses = () =>
    Promise.all([first, token].map(async (it) => (await ask('GET /api/me', { token: it })).status));
  expect(await statuses()).toEqual([401, 200]);
  await root.revoke('cy');
  expect(await statuses()).toEqual([401, 401]);
  await expect(root.revoke('cy')).rejects.toThrow('Nobody is called cy');
});

test("a header names a known person only from the proxy's address", async () => {
  const [headers, localAddress] = [{ 'x-email': 'Ben@example.com' }, '127.0.0.2'];
  expect(JSON.parse((await ask('GET /api/me', { headers, localAddress })).text)).toMatchObject({
    name: 'ben',
    admin: false,
  });
  const refused = [
    await ask('GET /api/me', { headers: { ...headers, 'x-forwarded-for': localAddress } }),
    await ask('GET /api/me', { localAddress }),
    await ask('GET /api/me', { localAddress, headers: { 'x-email': 'cy@example.com' } }),
    await ask('GET /api/me', { localAddress, headers: { ...headers, host: 'example.test' } }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 401, 403]);
});

test('while the database fails, a stranger is not told why, and a watcher waits', async () => {
  const database = new Database(home.env.SEPTET_DATABASE_URL!);
  await database.query('alter table septet.people rename to away');
  const answer = await ask('GET /api/me', { token: 'any' });
  const mend = () => void database.query('alter table septet.away rename to people').finally(() => database.close());
  const watcher = new Septet({ env: { SEPTET_URL: url, SEPTET_TOKEN: tokens.ana }, progress: mend });
  const seen: string[] = [];
  for await (const { status } of watcher.watch('ana1')) seen.push(status);
  expect([answer.status, answer.text.includes('people'), seen]).toEqual([503, false, ['delivered']]);
});

test('a client says what is wrong with its settings, and sends no token in the clear', async () => {
  const env = { SEPTET_URL: url, SEPTET_TOKEN: tokens.ana };
  expect(() => new Septet({ env: { ...env, SEPTET_URL: 'http://septet.example.test' } })).toThrow('https://');
  expect(() => new Septet({ env: { ...env, SEPTET_TOKEN: '' } })).toThrow('SEPTET_TOKEN');
  expect(() => new Septet({ env, config: 'mine.yaml' })).toThrow("the server's configuration decides");
  await expect(new Septet({ env: { ...env, SEPTET_URL: 'http://127.0.0.1:1' } }).list()).rejects.toThrow(
    'does not answer',
  );
  const exposed = await home.septet(['serve', '--host', '127.0.0.3']);
  expect(exposed).toMatchObject({ code: 2, stderr: expect.stringContaining('serve.url') });
});

test('a checkout is named by the remote and the branch that have its commit', async () => {
  const repo = makeRepo({ 'a.txt': '' }, `${dirname(home.home.dir)}/laptop`);
  const [first, pushed] = [repo.head(), (from?: string) => asPushed({ repo: repo.dir, from })];
  await expect(pushed()).rejects.toThrow('no remote has');
  repo.git('remote', 'add', 'origin', 'https://me:secret@git.example.test/shop/cart');
  repo.git('update-ref', 'refs/remotes/origin/trunk', first);
  repo.git('branch', '--set-upstream-to=origin/trunk');
  repo.write({ 'b.txt': '' });
  const trunk = { repo: 'https://git.example.test/shop/cart', from: first, startBranch: 'refs/heads/trunk' };
  expect(await pushed()).toEqual({ ...trunk, dirty: true });

  const second = repo.commit({});
  await expect(pushed()).rejects.toThrow('Push it');
  expect(await pushed('origin/trunk')).toMatchObject(trunk);
  repo.git('remote', 'add', 'fork', 'git@git.example.test:me/cart');
  repo.git('update-ref', 'refs/remotes/fork/main', second);
  expect(await pushed()).toMatchObject({
    repo: 'git@git.example.test:me/cart',
    from: second,
    startBranch: 'refs/heads/main',
  });
});

needs(BROWSER).test('a person signs in, sees whose each run is, and signs out', async () => {
  const browser = await launchBrowser();
  try {
    const { page, trouble } = await openPage(browser, `${url}/#/runs/ana1/overview`);
    const signIn = async (token: string) => {
      await page.getByLabel('token').fill(token);
      await page.getByRole('button', { name: 'Sign in' }).click();
    };
    await signIn('wrong');
    await page.getByRole('alert').waitFor();
    await signIn(tokens.ben!);
    await page.getByText('by ana').first().waitFor();
    await page.getByRole('navigation', { name: 'Runs' }).getByText('ana', { exact: true }).waitFor();
    await page.getByText('Only ana or an admin can answer').waitFor();
    expect(await page.locator('main button').count()).toBe(0);
    expect(await page.evaluate('document.cookie + location.href')).toBe(`${url}/#/runs/ana1/overview`);
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('token').waitFor();
    expect(trouble).toEqual([]);
  } finally {
    await browser.close();
  }
});
