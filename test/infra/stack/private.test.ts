import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { Septet } from '../../../client';
import { backendFor } from '../../../client/backend';
import { serveWorkspace } from '../../../client/web/server';
import { ensureServers } from '../../../infra/stack';
import { Daemon } from '../../../infra/stack/daemon';
import { refuseIfOpen, TRUST } from '../../../infra/stack/other-users';
import { ownNetwork } from '../../../infra/stack/own-network';
import { Peers } from '../../../infra/stack/peers';
import { portOf } from '../../../infra/stack/ports';
import { isRunning, stopProcess } from '../../../infra/stack/processes';
import { ensurePrivateTemporal, whyTemporalIsOpen } from '../../../infra/stack/temporal-server';
import { checkTemporal } from '../../../infra/temporal';
import { which } from '../../support/needs';
import { makeRepo } from '../../support/repo';
import { waiting } from '../../support/runs';
import { createHome, type TestHome } from '../../support/stack';
import { PROJECT, startTeam } from '../../support/team';
import { homesForEachTest, program, up, withDescendants } from './helpers';
import { addressesOf, asStranger, hasStranger, STRANGER } from './stranger';

const newHome = homesForEachTest();

async function statusOf(url: string, headers: OutgoingHttpHeaders = {}, method = 'GET'): Promise<number | undefined> {
  const [answer] = await once(request(url, { method, headers, agent: false }).end(), 'response');
  return (answer as IncomingMessage).resume().statusCode;
}

describe('a run that waits for approval, in a home that anybody may enter', () => {
  const home = createHome();
  const closers: (() => unknown)[] = [];
  let septet: Septet;
  let runId: string;
  let shown: any;

  beforeAll(async () => {
    const parent = dirname(home.home.dir);
    fs.mkdirSync(join(home.home.dir, 'runs'), { recursive: true });
    for (const folder of [parent, home.home.dir, join(home.home.dir, 'runs')]) fs.chmodSync(folder, 0o755);
    const team = await startTeam({});
    const config = join(parent, 'config.yaml');
    fs.writeFileSync(config, JSON.stringify(team.config));
    septet = new Septet({ config, env: Object.assign(home.env, team.env) });
    closers.push(team.provider.close, () => septet.close());
    ({ runId } = await septet.start({
      task: 'Add the secret part.',
      repo: makeRepo(PROJECT, join(parent, 'repo')).dir,
    }));
    await waiting(septet, runId).question();
    shown = await up(home);
  });
  afterAll(async () => {
    await Promise.allSettled(closers.map((close) => close()));
    await home.stop();
  });

  test("Temporal's own ports are out of the machine's reach, wherever it can have a network of its own", async () => {
    const { problem } = await ownNetwork(home);
    expect(shown.temporal.open).toBe(problem);
    if (process.env.CI) expect(problem).toBeUndefined();
    if (problem) return;
    const processes = withDescendants([shown.pids.temporal]).map(({ pid }) => pid);
    expect(addressesOf(processes).sort()).toEqual([shown.temporal.address, new URL(shown.temporal.uiUrl).host].sort());
  });

  test('another user can neither read, answer nor end it', async () => {
    for (const folder of ['stack', 'logs', 'runs', 'cache']) {
      expect(fs.statSync(join(home.home.dir, folder)).mode & 0o077).toBe(0);
    }
    // Without root, the test of `Peers` below stands in.
    if (!hasStranger || shown.temporal.open) return;
    const backend = backendFor({ env: home.env });
    const workspace = await serveWorkspace(backend, { repo: '.' });
    closers.unshift(
      () => workspace.close(),
      () => backend.close(),
    );
    const temporal = (...args: string[]) =>
      asStranger(which('temporal')!, 'workflow', ...args, '-w', runId, '--address', shown.temporal.address);
    for (const { code, output } of await Promise.all([
      temporal('show'),
      temporal('signal', '--name', 'approve'),
      temporal('cancel'),
      temporal('terminate'),
    ])) {
      expect([code, output]).toEqual([1, expect.stringContaining('failed reaching server')]);
    }

    const history = `/api/v1/namespaces/default/workflows/${runId}/history`;
    const everyPort = addressesOf(withDescendants(Object.values(shown.pids)).map(({ pid }) => pid));
    const links = [`${shown.temporal.uiUrl}${history}`, workspace.url.replace('/?', '/api/runs?')];
    const others = everyPort.flatMap((address) =>
      [history, '/health', '/metrics'].map((path) => `http://${address}${path}`),
    );
    // Node's fetch may never settle when a server hangs up at once.
    const script = `Promise.all(process.argv.slice(1).map((url) =>
      events.once(http.get(url, { agent: false }), 'response').then(
        async ([answer]) => answer.statusCode + ' ' + (await require('stream/consumers').text(answer)),
        () => 'nothing',
      )
    )).then((answers) => console.log(JSON.stringify(answers)))`;
    const answers: string[] = JSON.parse(
      (await asStranger(process.execPath, '-e', script, ...links, ...others)).output,
    );
    expect(answers.slice(0, 2)).toEqual(links.map(() => expect.stringMatching(/^403 .*belongs to another user/)));
    expect(answers.join()).toContain('temporal_worker_task_slots');
    expect(answers.join()).not.toMatch(new RegExp(`${runId}|secret part`));
    for (const link of links) expect(await (await fetch(link)).text()).toContain(runId);

    const readable = await asStranger(which('find')!, home.home.dir, '-type', 'f', '-readable', '-printf', 'file %P\n');
    expect(readable.output.match(/^file .*/gm)).toEqual(['file id']);
    expect(await septet.status(runId)).toMatchObject({ signals: [], question: { kind: 'plan' } });
  });

  test.each<[string, OutgoingHttpHeaders, number, string]>([
    ['a name that points here', { host: 'example.com' }, 403, 'GET'],
    ["another site's script", { origin: 'https://example.com' }, 403, 'GET'],
    ["another port's script", { origin: 'http://127.0.0.1:1', 'sec-fetch-site': 'same-site' }, 403, 'GET'],
    ['a frame', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'iframe' }, 403, 'GET'],
    ['a form', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }, 403, 'POST'],
    ['a link', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }, 200, 'GET'],
    [
      'a forwarded port',
      { host: 'localhost:1', origin: 'http://localhost:1', 'sec-fetch-site': 'same-origin' },
      200,
      'GET',
    ],
  ])("in the owner's browser: %s", async (_, headers, status, method) => {
    expect(await statusOf(`${shown.temporal.uiUrl}/api/v1/namespaces/default`, headers, method)).toBe(status);
  });

  test('a forwarder that dies is replaced, on the same ports', async () => {
    const before = new Daemon(home.home, 'temporal').running()!;
    await stopProcess(before.companion!, 'SIGKILL', 0);
    const { temporal } = await ensureServers(home);
    await checkTemporal(temporal);
    expect([temporal.address, temporal.uiUrl]).toEqual([shown.temporal.address, shown.temporal.uiUrl]);
    expect(isRunning(before)).toBe(false);
  });

  test("the owner's CLI works as up says", async () => {
    const [, ...list] = shown.temporal.cli.split(' ');
    expect(`${execFileSync('temporal', list, { env: home.env })}`).toContain(runId);
  });
});

describe('who is at the other end', () => {
  const sockets: Socket[] = [];
  const server = createServer({ allowHalfOpen: true }, (socket) => sockets.push(socket));
  let peers: Peers;
  beforeAll(async () => {
    peers = await Peers.open();
    await once(server.listen(0, '127.0.0.1'), 'listening');
  });
  afterAll(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
    peers.close();
  });

  async function pair(host = '127.0.0.1'): Promise<[Socket, Socket]> {
    const client = connect(portOf(server), host);
    sockets.push(client);
    const [[accepted]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
    return [client, accepted];
  }

  test('this user is the owner, through either family of socket, and a stranger to another owner', async () => {
    const hosts = ['127.0.0.1', ...(fs.existsSync('/proc/net/tcp6') ? ['::ffff:127.0.0.1'] : [])];
    for (const host of hosts) {
      const [, accepted] = await pair(host);
      expect(await peers.isOwner(accepted)).toBe(true);
      const isAdmitted = hasStranger || peers.tables.length === 0;
      expect(await new Peers(peers.tables, STRANGER).isOwner(accepted)).toBe(isAdmitted);
    }
  });

  test('whoever sends and hangs up at once is not taken for root', async () => {
    const [client, accepted] = await pair();
    client.end('approve', () => client.destroy());
    await once(client, 'close');
    expect(await peers.isOwner(accepted)).toBe(peers.tables.length === 0);
  });
});

describe('without bubblewrap', () => {
  const denied = (home: TestHome, ...names: string[]) => {
    const [folder] = names.map((name) => program(home, name, `echo '${name}: no namespaces' >&2; exit 1`));
    return { ...home, env: { ...home.env, [TRUST]: undefined, PATH: `${folder}:${home.env.PATH}` } };
  };

  /** Somebody else at work on this machine. Returns false where a test cannot bring that about. */
  function bringStranger(): boolean {
    if (!hasStranger) return false;
    const child = spawn('cat', { uid: STRANGER, gid: STRANGER, cwd: '/', stdio: ['pipe', 'ignore', 'ignore'] });
    strangers.push(child);
    return true;
  }
  const strangers: ReturnType<typeof spawn>[] = [];
  afterEach(() => strangers.splice(0).forEach((child) => child.kill()));

  test('unshare gives the network, if it can make one', async () => {
    const { within = [], problem } = await ownNetwork(denied(newHome(), 'bwrap'));
    if (problem) return expect(problem).toContain('bwrap: no namespaces');
    const [first = '', ...rest] = within;
    const network = execFileSync(first, [...rest, 'readlink', '/proc/self/ns/net'], { encoding: 'utf8' });
    expect(network.trim()).toMatch(/^net:/);
    expect(network.trim()).not.toBe(fs.readlinkSync('/proc/self/ns/net'));
  });

  test('with no namespace at all, the person is asked if there are other users, and web pages are kept out', async () => {
    const home = denied(newHome(), 'bwrap', 'unshare');
    const asked = /Other users .* could read, answer and end your runs[^]*no namespaces[^]*SEPTET_TRUST_LOCAL_USERS/;
    const isShared = bringStranger();
    if (isShared) await expect(ensurePrivateTemporal(home)).rejects.toThrow(asked);
    expect(home.pids().temporal).toBeUndefined();

    const temporal = await ensurePrivateTemporal({ ...home, env: { ...home.env, [TRUST]: 'true' } });
    await checkTemporal(temporal);
    expect(temporal.open).toContain('no namespaces');
    const own = addressesOf([home.pids().temporal!]).filter((address) => address.startsWith('127.0.0.1:'));
    const statuses = await Promise.all(
      own.map((address) => statusOf(`http://${address}/api/v1/namespaces`).catch(() => 0)),
    );
    expect(statuses).toContain(403);
    expect(statuses).not.toContain(200);
    // A yes to the demo, or in another shell, does not cover this one's runs.
    const open = await whyTemporalIsOpen(home);
    if (isShared) expect(() => refuseIfOpen(home, open)).toThrow(asked);
  });
});
