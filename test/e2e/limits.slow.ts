import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { workerDaemon } from '../../infra/stack/worker';
import { Database } from '../../infra/store/database';
import { mostOutput } from '../../lib/gateway/draft';
import { makeRepo } from '../support/repo';
import { latch, useRig } from '../support/runs';
import { call, startTeam } from '../support/team';
import { until } from '../support/until';

const rig = useRig();
const closers: (() => unknown)[] = [];
afterAll(() => Promise.all(closers.map((close) => close())));

const eventually = (holds: () => Promise<unknown>) =>
  until(async () => (await holds()) || new Promise((next) => setTimeout(next, 250)));
const metrics = async () => (await fetch(`${workerDaemon(rig.now.stack.home).last()!.serving!.url}/metrics`)).text();

test("twenty runs started together pass neither the cap on runs nor the day's money", async () => {
  const { stack } = rig.now;
  // Each run makes one request, of $1 at worst and $0.80 in fact, and then waits for its person.
  const full = latch();
  const team = await startTeam({
    plan: () =>
      full.opened.then(() => ({ calls: [call('ask', { question: 'Which?' })], usage: { input: 0, output: 16_384 } })),
  });
  Object.assign(team.config.models.architect, {
    maxOutputTokens: 16_384,
    price: { input: 0, output: 1e6 / mostOutput(16_384) },
  });
  const config = join(dirname(stack.home.dir), 'limits.yaml');
  writeFileSync(config, JSON.stringify({ ...team.config, limits: { runs: 3, usdPerDay: 10 } }));
  const septet = new Septet({ config, env: { ...stack.env, ...team.env } });
  closers.push(team.provider.close, () => septet.close());
  const { dir: repo } = makeRepo(undefined, join(dirname(stack.home.dir), 'empty'));
  await stack.septet(['up', '--config', config], { env: team.env });
  await Promise.all(Array.from({ length: 20 }, (_, at) => septet.start({ task: `Task ${at}.`, repo })));

  const having = (status: 'queued' | 'waiting') => septet.list({ status: [status] });
  await eventually(async () => team.provider.open >= 3 && (await having('queued')).length === 17);
  const [last] = await having('queued');
  expect((await stack.septet(['status', last!.runId])).stdout).toMatch(/queued[^]*Only 3 runs may work at once/);
  expect(await septet.cancel(last!.runId)).toMatchObject({ status: 'cancelled', usd: 0 });
  full.open();

  const forMoney = async () => (await having('queued')).filter(({ queued }) => queued!.includes('limits.usdPerDay'));
  // After twelve, $9.60 are spent, and the worst case of one more does not fit.
  await eventually(async () => (await having('waiting')).length >= 12 && (await forMoney()).length >= 7);
  expect(team.asked).toHaveLength(12);
  const { stdout } = await stack.septet(['list', '--sum', '--mine', '--since', '1h', '--repo', 'EMPTY']);
  expect(stdout).toMatch(/Total +20 +\$9\.60/);
  expect(await septet.list({ owner: 'another' })).toEqual([]);

  // To remove a run gives no money back, but time does.
  const database = new Database(stack.servers.databaseUrl);
  closers.push(() => database.close());
  const { runId } = (await having('waiting'))[0]!;
  await septet.cancel(runId);
  await septet.remove(runId);
  expect(Number(/^septet_spend_24h_usd.* (\S+)$/m.exec(await metrics())![1])).toBeCloseTo(9.6);
  await database.query(`update septet.charges set at = at - interval '24 hours'`);
  await eventually(async () => (await having('waiting')).length === 18);
  expect([team.asked.length, team.provider.peak]).toEqual([19, 3]);
});

test('a long outage is told once, and shows in the metrics', async () => {
  const told = join(dirname(rig.now.stack.home.dir), 'told');
  writeFileSync(told, '');
  const run = await rig.start({
    files: null,
    script: { plan: () => ({ error: { status: 503, headers: { 'retry-after': '1' } } }) },
    config: { notify: `echo "$SEPTET_EVENT $SEPTET_MESSAGE" >> ${told}` },
  });
  await until(() => run.team.asked.length >= 2);
  await eventually(async () => /^septet_circuit_open\{.*model="architect".* 1$/m.test(await metrics()));
  expect(await metrics()).toMatch(/^septet_provider_failures_total\{.*provider="team".* [1-9]\d*$/m);
  expect(readFileSync(told, 'utf8')).toBe('');

  const database = new Database(rig.now.stack.servers.databaseUrl);
  closers.push(() => database.close());
  await database.query(`with waits as (update septet.spans set started_at = started_at - interval '10 minutes')
    update septet.entries set at = at - interval '10 minutes'`);
  await until(() => readFileSync(told, 'utf8'));
  const failures = run.team.asked.length;
  await until(() => run.team.asked.length > failures + 1);
  await run.septet.cancel(run.runId);
  await until(() => readFileSync(told, 'utf8').includes('cancelled'));
  expect(readFileSync(told, 'utf8')).toMatch(
    /^outage Run \w+: architect has given no answer for 10m.*\ncancelled .*\n$/,
  );
});
