import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { freePort } from '../../infra/stack/ports';
import { workerDaemon } from '../../infra/stack/worker';
import { Database } from '../../infra/store/database';
import { makeRepo, writeFiles } from '../support/repo';
import { latch, waiting } from '../support/runs';
import { emptyDatabase, onSharedServers } from '../support/shared-servers';
import { createHome } from '../support/stack';
import { until } from '../support/until';
import { buildPart, call, handOff, planOf, PROJECT, startTeam, write } from '../support/team';

test('a fleet spreads its runs, refuses another database, and moves a run off a lost host that it shares no folder with', async () => {
  const never = latch();
  let lost = false;
  const team = await startTeam({
    plan: () => planOf(2),
    code: async (asked) => {
      if (asked.stage === 1) return undefined;
      if (lost) return handOff(asked);
      if (asked.step === 0)
        return [buildPart(2)[0]!, call('delegate', { agents: [{ name: 'tests', access: 'write', task: 'Test it.' }] })];
      if (asked.step === 1) return write('lost.txt', '');
      await never.opened;
    },
    agent: ({ step }) => (step === 0 ? buildPart(2)[1] : undefined),
  });
  const servers = await onSharedServers(createHome());
  const { databaseUrl, temporal } = servers.servers;
  const env = { ...team.env, SEPTET_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporal.address };
  const [first, second] = [createHome({ env }), createHome({ env })];
  const laptop = createHome({ env: { ...env, SEPTET_DATABASE_URL: await emptyDatabase() } });
  const served = dirname(servers.home.dir);
  const told = join(served, 'told');
  const config = { ...team.config, fleet: `pair-${first.home.id}`, host: { moveAfter: '5s' } };
  const notify = `echo "$SEPTET_EVENT $SEPTET_RUN" >> ${told}`;
  const [atFirst, atSecond] = [first, second].map(({ home, env }) => {
    writeFiles(home.dir, {
      'config.yaml': JSON.stringify({ ...config, notify: home === second.home ? notify : undefined }),
    });
    return new Septet({ env });
  });

  const repo = makeRepo(PROJECT, join(served, 'shop'));
  const port = await freePort();
  const options = [
    '--listen=127.0.0.1',
    `--port=${port}`,
    `--base-path=${served}`,
    '--reuseaddr',
    '--export-all',
    '--enable=receive-pack',
  ];
  const daemon = spawn(join(repo.git('--exec-path'), 'git-daemon'), ['--verbose', ...options]);
  await once(daemon.stderr, 'data');
  try {
    expect((await second.septet(['up'])).code).toBe(0);
    writeFiles(laptop.home.dir, { 'config.yaml': JSON.stringify(config) });
    expect(await laptop.septet(['worker'])).toMatchObject({
      code: 2,
      stdout: expect.not.stringContaining('Polling'),
      stderr: expect.stringContaining('uses another database'),
    });
    const elsewhere = { SEPTET_DATABASE_URL: databaseUrl, TEMPORAL_NAMESPACE: 'temporal-system' };
    expect((await laptop.septet(['worker'], { env: elsewhere })).stderr).toContain('uses another Temporal');

    const [task, url] = ['Add the parts.', `git://127.0.0.1:${port}/shop`];
    const { runId } = await atFirst!.start({ task, repo: url, approvePlan: true });
    const run = waiting(atSecond!, runId);
    const { host } = await run.until(() => team.of('code').some(({ stage, step }) => stage === 2 && step === 2));
    expect(host).toMatchObject({ id: first.home.id, lost: false });

    // The second host has less to do, but only the first is known to have the folder.
    const [ofUrl, ofFolder] = [
      await atFirst!.start({ task, repo: url }),
      await atFirst!.start({ task, repo: repo.dir }),
    ];
    const atPlan = [ofUrl, ofFolder].map((other) => waiting(atSecond!, other.runId).until((view) => view.question));
    expect((await Promise.all(atPlan)).map((view) => view.host.id)).toEqual([second.home.id, first.home.id]);

    await first.kill('worker');
    lost = true;
    await first.septet(['down']);
    rmSync(first.home.dir, { recursive: true });

    // Meanwhile: a worker whose database a newer Septet has migrated exits.
    rmSync(laptop.home.configFile);
    const outdated = laptop.septet(['worker']);
    await until(() => workerDaemon(laptop.home).last()?.serving);
    const database = new Database(laptop.env.SEPTET_DATABASE_URL!);
    await database.query('insert into septet.migrations (version) values (9999)').finally(() => database.close());
    expect(await outdated).toMatchObject({ code: 2, stderr: expect.stringMatching(/cannot work.*version 9999/) });

    const view = await run.delivered();
    expect(view.host.id).toBe(second.home.id);
    expect(team.of('code').filter(({ stage }) => stage === 1)).toHaveLength(2);
    expect(team.of('code').at(-1)!.brief).toContain('attempt was lost');
    expect(team.of('agent')).toHaveLength(2);
    expect(repo.git('diff', '--name-only', 'main', view.branch!)).toBe(
      'part1.js\npart1.test.js\npart2.js\npart2.test.js',
    );

    await atSecond!.reply(ofFolder.runId, { text: 'Shorter, please.' });
    const stranded = waiting(atSecond!, ofFolder.runId);
    await stranded.until(({ status }) => status === 'queued');
    expect((await second.septet(['status', ofFolder.runId])).stdout).toMatch(/host\.folders[^]*septet\s+resume/);
    const metrics = await (await fetch(`${workerDaemon(second.home).last()!.serving!.url}/metrics`)).text();
    expect(metrics).toMatch(/^septet_hosts_lost\b.* 1$/m);
    expect(metrics).toMatch(/^septet_runs\{.*state="queued".* 1$/m);
    expect(metrics).toMatch(/^septet_oldest_question_seconds\{.*state="waiting".* [1-9][\d.]+$/m);
    expect(await atSecond!.resume(ofFolder.runId)).toMatchObject({
      outcome: 'answered',
      detail: expect.stringContaining('was lost'),
    });
    await stranded.until(({ question }) => question?.id === 'q2');

    const notices = () => readFileSync(told, 'utf8').split('\n').filter(Boolean).sort();
    await until(() => notices().length >= 5);
    const questions = [ofUrl, ofFolder, ofFolder].map((other) => `question ${other.runId}`);
    expect(notices()).toEqual([`delivered ${runId}`, 'host-lost ', ...questions].sort());
  } finally {
    daemon.kill();
    await Promise.all([
      atFirst!.close(),
      atSecond!.close(),
      team.provider.close(),
      ...[first, second, laptop].map((home) => home.stop()),
    ]);
    await servers.stop();
  }
});
