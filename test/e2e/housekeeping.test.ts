import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { postgresBinaries } from '../../infra/stack';
import { builtFile } from '../../infra/stack/build';
import { Database } from '../../infra/store/database';
import { MIGRATIONS } from '../../infra/store/migrations';
import { Store } from '../../infra/store/store';
import { storeRun } from '../client/stored-run';
import { writeFiles } from '../support/repo';
import { useRig, waiting } from '../support/runs';
import { emptyDatabase, onSharedServers } from '../support/shared-servers';
import { createHome } from '../support/stack';
import { until } from '../support/until';

const rig = useRig();

test("slow: the manual's back-up brings a waiting run and the tokens back, and rm then leaves only the branch", async () => {
  const { stack } = rig.now;
  const run = await rig.start({ approvePlan: false, task: 'Add the parts of Quokka.' });
  const { runId, repo } = run;
  const question = await run.question();
  const { token } = await run.septet.addPerson({ name: 'ana' });
  await expect(run.septet.remove(runId)).rejects.toThrow('septet cancel');

  const manual = readFileSync(join(__dirname, '../../docs/operations.md'), 'utf8');
  const [backUp, restore] = [...manual.split('## Back-up')[1]!.matchAll(/```sh\n(.*?)```/gs)].map(
    ([, script]) => script!,
  );
  const cwd = dirname(stack.home.dir);
  writeFiles(cwd, {
    'bin/septet': `#!/bin/sh\nexec '${process.execPath}' '${builtFile('client/cli/main.js')}' "$@"\n`,
  });
  const PATH = `${cwd}/bin:${await postgresBinaries()}:${process.env.PATH}`;
  execFileSync('sh', ['-ec', backUp!], { cwd, env: { ...stack.env, PATH } });
  await stack.septet(['down']);
  const env = { ...run.env, SEPTET_DATABASE_URL: await emptyDatabase() };
  execFileSync('sh', ['-ec', restore!], { cwd, env: { ...env, PATH } });

  const [septet, store] = [new Septet({ env }), await Store.open(env.SEPTET_DATABASE_URL)];
  try {
    expect(await store.people.withToken(token)).toMatchObject({ name: 'ana' });
    expect((await septet.status(runId)).question).toEqual(question);
    await septet.approve(runId, { question: question.id });
    const { branch } = await waiting(septet, runId).delivered();
    expect(run.team.of('plan')).toHaveLength(1);

    const dump = () => execFileSync('pg_dump', ['--data-only', env.SEPTET_DATABASE_URL], { env: { PATH } }).toString();
    expect(dump()).toContain('Quokka');
    expect((await stack.septet(['rm', runId, '--json'], { env })).stdout).toBe(`{"runId":"${runId}"}\n`);
    expect(dump()).not.toContain('Quokka');
    expect(dump().split(runId)).toHaveLength(2);
    expect(existsSync(stack.home.runDir(runId))).toBe(false);
    await expect(septet.status(runId)).rejects.toThrow('There is no run');
    expect(repo.git('ls-tree', '--name-only', branch!)).toContain('part1.js');
  } finally {
    await Promise.all([septet.close(), store.close()]);
  }
});

test('retention forgets only what is old and safe to lose, and gc frees the cache but not approved commands', async () => {
  const stack = await onSharedServers(createHome());
  const { home, servers } = stack;
  const [store, database] = [await Store.open(servers.databaseUrl), new Database(servers.databaseUrl)];
  try {
    writeFiles(home.dir, {
      'config.yaml': 'retention: 30d',
      'for-ever.yaml': '{}',
      'runs/old/file': '',
      'cache/dependencies/a/file': '',
      'cache/commands/a/file': '',
    });
    const real = { repo: '/srv/shop', base: 'a', commit: 'b', configFile: join(home.dir, 'for-ever.yaml') };
    const runs = {
      old: {},
      young: {},
      pull: {},
      unsaved: { open: true },
      other: { host: 'other' },
      'own-file': { real },
      open: { open: true },
    };
    for (const [runId, more] of Object.entries(runs)) await storeRun(store, { runId, host: home.id, ...more });
    await store.journal.append('unsaved', [
      { key: 'end', event: { type: 'ended', status: 'cancelled', failure: 'No room.' } },
    ]);
    await store.pullRequests.reserve({ id: 'p', number: 1, state: 'open' } as never, 'pull');
    await database.query(
      `update septet.runs set ended_at = ended_at - interval '1 day' * case id when 'young' then 29 else 31 end`,
    );

    expect(await stack.septet(['gc', '--cache'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Run open is at work'),
    });
    await store.runs.moveTo('open', 'other');
    expect(JSON.parse((await stack.septet(['gc', '--cache', '--json'])).stdout).forgotten).toEqual(['old']);
    expect((await store.runs.list()).map(({ runId }) => runId).toReversed()).toEqual(Object.keys(runs).slice(1));
    expect([readdirSync(home.cacheDir), existsSync(home.runDir('old'))]).toEqual([['commands'], false]);

    writeFiles(home.dir, { 'config.yaml': 'retention: 28d' });
    await stack.septet(['up']);
    await until(async () => !(await store.runs.get('young')));
  } finally {
    await Promise.all([store.close(), database.close(), stack.stop()]);
  }
});

test("a command migrates a database that is its home's alone, and never a shared one", async () => {
  const test = createHome();
  for (const [host, migrated] of [
    [test.home.id, true],
    ['another', false],
  ] as const) {
    const env = { SEPTET_DATABASE_URL: await emptyDatabase() };
    const database = new Database(env.SEPTET_DATABASE_URL);
    const version = async () => (await database.query('select from septet.migrations')).length;
    await database.migrate(MIGRATIONS.slice(0, 1));
    await database.query(`insert into septet.hosts values ($1, 'builder', now())`, [host]);
    const { code, stderr } = await test.septet(['list'], { env });
    expect([code, await version()]).toEqual(migrated ? [0, MIGRATIONS.length] : [2, 1]);
    if (!migrated) {
      expect(stderr).toMatch(/builder.*septet migrate/);
      await test.septet(['migrate'], { env });
      expect(await version()).toBe(MIGRATIONS.length);
    }
    await database.close();
  }
  await test.stop();
});
