import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { postgresBinaries } from '../../infra/stack';
import { Database } from '../../infra/store/database';
import { png } from '../support/images';
import { writeFiles } from '../support/repo';
import { latch, waiting } from '../support/runs';
import { hostRepository, startServer } from '../support/serving';
import { onSharedServers } from '../support/shared-servers';
import { createHome } from '../support/stack';
import { PROJECT, startTeam } from '../support/team';
import { until } from '../support/until';
import { startWorkspace } from '../support/workspace';

/** Makes the roles of infra/deploy, and returns the URL for each. */
async function withRoles(ownerUrl: string): Promise<(role: string, database?: string) => string> {
  const passwords = ['temporal', 'server', 'worker'].map((role) => `--set=${role}_password=chosen`);
  const databases = ['temporal', 'temporal_visibility'].map((name) => `--command=create database ${name}`);
  const roles = `--file=${join(__dirname, '../../infra/deploy/roles.sql')}`;
  const psql = join(await postgresBinaries(), 'psql');
  // The roles twice, as after an upgrade.
  for (const steps of [databases, [roles], [roles]]) execFileSync(psql, ['-Xq', ownerUrl, ...passwords, ...steps]);
  return (username, database) =>
    Object.assign(new URL(ownerUrl), { username, password: 'chosen' }, database && { pathname: database }).href;
}

function query(url: string, sql: string): Promise<unknown> {
  const database = new Database(url);
  return database.query(sql).finally(() => database.close());
}

test('a server, two workers, and two people with nothing but a URL and a token', async () => {
  const killed = latch();
  const team = await startTeam({ code: async ({ step }) => void (step === 1 && (await killed.opened)) });
  const owner = await onSharedServers(createHome());
  const repo = await hostRepository(dirname(owner.home.dir), {
    'sum.js': PROJECT['sum.js'],
    'sum.test.js': PROJECT['sum.test.js'],
  });
  expect((await owner.septet(['migrate'])).code).toBe(0);
  const urlOf = await withRoles(owner.servers.databaseUrl);
  const config = {
    ...team.config,
    fleet: randomBytes(6).toString('hex'),
    host: { moveAfter: '5s' },
    limits: { usd: 5 },
    serve: { repos: [repo.url] },
  };
  const [server, ...workers] = ['septet_server', 'septet_worker', 'septet_worker'].map((role) => {
    const made = createHome({
      env: { ...team.env, TEMPORAL_ADDRESS: owner.env.TEMPORAL_ADDRESS, SEPTET_DATABASE_URL: urlOf(role) },
    });
    writeFiles(made.home.dir, { 'config.yaml': JSON.stringify(config) });
    return made;
  });
  const laptops = [createHome(), createHome()] as const;
  const [anas, bens] = laptops;
  try {
    for (const worker of workers) worker.spawn(['worker']).stdout.resume();
    const url = await startServer(server!);
    const token = (await server!.septet(['people', 'add', 'root', '--admin'])).stdout.trim();
    const root = new Septet({ env: { SEPTET_URL: url, SEPTET_TOKEN: token } });
    for (const [name, { env, home }] of Object.entries({ ana: anas, ben: bens })) {
      const person = await root.addPerson({ name, email: `${name}@example.com` });
      Object.assign(env, { SEPTET_URL: url, SEPTET_TOKEN: person.token });
      writeFiles(home.dir, { 'config.yaml': 'limits: { usd: 5000 }' });
    }
    const [ana, ben] = [new Septet({ env: anas.env }), new Septet({ env: bens.env })];

    // Ana starts hers in her checkout. Ben uses the routes of his own `septet web`, as the editor does.
    const cwd = repo.checkout.dir;
    writeFileSync(join(cwd, 'bug.png'), png(4, 4));
    const started = await anas.septet(['run', 'Add the parts.', '--attach', 'bug.png', '--detach', '--json'], { cwd });
    const { runId: hers, ...start } = JSON.parse(started.stdout || `"${started.stderr}"`);
    expect(start).toEqual({ commit: repo.checkout.head(), dirty: true });
    const editor = await startWorkspace(bens);
    const body = JSON.stringify({ task: 'Add them too.', repo: cwd });
    const answer = await fetch(editor.url.replace('/?', '/api/runs?'), { method: 'POST', body });
    const { runId: his } = (await answer.json()) as { runId: string };

    const [herPlan, hisPlan] = await Promise.all([waiting(ana, hers).question(), waiting(ben, his).question()]);
    await expect(ben.approve(hers, { question: herPlan.id })).rejects.toThrow("is ana's");
    await expect(ana.approve(his, { question: hisPlan.id })).rejects.toThrow("is ben's");
    expect(await bens.septet(['cancel', hers])).toMatchObject({ code: 2, stderr: expect.stringContaining("is ana's") });
    expect(await ana.approve(hers, { question: herPlan.id })).toMatchObject({ outcome: 'answered', sender: 'ana' });

    await until(() => team.of('code').some(({ step }) => step === 1));
    expect(await root.cancel(his)).toMatchObject({ status: 'cancelled', owner: 'ben', cancelledBy: 'root' });
    const { host } = await ana.status(hers);
    const [lost, living] = workers[0]!.home.id === host.id ? workers : workers.toReversed();
    await lost!.kill('worker');
    killed.open();
    const watching = anas.septet(['watch'], { cwd });

    // While the fleet finds out.
    await root.revoke('ben');
    const headers = { authorization: `Bearer ${bens.env.SEPTET_TOKEN}` };
    expect((await fetch(`${url}/api/runs`, { headers })).status).toBe(401);
    expect(await bens.septet(['doctor'])).toMatchObject({ code: 1, stdout: expect.stringContaining('revoked') });
    const issue = `${new URL(repo.url).origin}/other/cart/issues/1`;
    await expect(ana.start({ task: issue, repo: repo.url })).rejects.toThrow('does not work on');
    await expect(query(urlOf('septet_worker'), 'select from septet.people')).rejects.toThrow('permission denied');
    await expect(query(urlOf('septet_server'), 'alter table septet.runs add x int')).rejects.toThrow('must be owner');
    await expect(query(urlOf('temporal'), 'select')).rejects.toThrow('permission denied');
    await expect(query(urlOf('septet_worker', 'temporal'), 'select')).rejects.toThrow('permission denied');

    expect(await watching).toMatchObject({ code: 0, stdout: expect.stringContaining(`septet/${hers}`) });
    expect(await ana.status(hers)).toMatchObject({
      status: 'delivered',
      owner: 'ana',
      repo: repo.url,
      task: expect.stringContaining(': bug.png]'),
      host: { id: living!.home.id },
      plan: { approval: { by: 'ana' } },
      signals: [{ signal: 'approve', identity: 'ana' }],
      spend: { limitUsd: 5 },
    });
    expect(repo.git('log', '--format=%an <%ae>', `main..septet/${hers}`)).toBe('ana <ana@example.com>');
    for (const { home } of laptops)
      expect(readdirSync(home.dir).filter((name) => name !== 'shown')).toEqual(['config.yaml']);
    expect(server!.pids()).toEqual({});

    expect(await ana.remove(hers)).toEqual({ runId: hers });
    await until(() => !existsSync(living!.home.runDir(hers)));
  } finally {
    repo.close();
    await Promise.all([team.provider.close(), ...[server!, ...workers, ...laptops, owner].map((home) => home.stop())]);
  }
});
