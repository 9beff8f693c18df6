import { execFileSync, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Connections } from '../../client/connections';
import { hostQueue, workflowQueue } from '../../domain/questions/signals';
import { ensureServers, ensureWorker } from '../../infra/stack';
import { recordDown } from '../../infra/stack/choices';
import { sendHandover } from '../../infra/stack/handover';
import { freePort } from '../../infra/stack/ports';
import { workerDaemon } from '../../infra/stack/worker';
import { connectTemporal } from '../../infra/temporal';
import { occupy, portOf, up } from '../infra/stack/helpers';
import { startStack, type TestStack } from '../support/stack';
import { until } from '../support/until';

let stack: TestStack;
let client: Client;

beforeAll(async () => {
  stack = await startStack({
    env: { NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'fixtures/probe.js'))}` },
  });
  stack.env.PROBE_BUNDLE = join(stack.home.dir, 'bundle.js');
  execFileSync(process.execPath, [join(__dirname, 'fixtures/bundle.js'), stack.env.PROBE_BUNDLE]);
  client = await connectTemporal(stack.servers);
  await ensureWorker(stack);
});
afterAll(async () => {
  await client?.connection.close();
  await stack.stop();
});

function start(call: { name: string; args?: unknown[]; times?: number }, taskQueue = hostQueue(stack.home.id)) {
  return client.workflow.start('call', { workflowId: randomUUID(), taskQueue, args: [call] });
}

async function call(name: string, ...args: unknown[]): Promise<unknown> {
  return (await (await start({ name, args })).result())[0];
}

const log = (): string => workerDaemon(stack.home).log();

/** Returns once the worker is inside an activity that ends only on its second attempt. */
async function hold() {
  const holding = (): number => log().split('Holding').length;
  const before = holding();
  const handle = await start({ name: 'hold' });
  await until(() => holding() > before);
  return handle;
}

test('a running worker gets corrected keys, keeps those that a shell lacks, and stores none', async () => {
  const { worker } = stack.pids();
  await up(stack, { OPENAI_API_KEY: 'sk-first', NOT_NAMED: 'x', HTTPS_PROXY: 'http://127.0.0.1:1' });
  expect(await call('variable', 'OPENAI_API_KEY')).toBe('sk-first');
  expect(await call('variable', 'HTTPS_PROXY')).toBe('http://127.0.0.1:1');
  await up(stack, { OPENAI_API_KEY: 'sk-corrected', DEEPSEEK_API_KEY: 'sk-never-stored' });
  await up(stack);
  expect(await call('variable', 'OPENAI_API_KEY')).toBe('sk-corrected');
  expect(await call('variable', 'NOT_NAMED')).toBeNull();
  expect(stack.pids().worker).toBe(worker);
  expect(spawnSync('grep', ['-r', 'sk-never-stored', stack.home.dir], { encoding: 'utf8' }).stdout).toBe('');
});

test('an old client undoes neither a newer key nor septet down', async () => {
  const env: Record<string, string | undefined> = { ...stack.env, OPENAI_API_KEY: 'sk-expired' };
  const old = new Connections({ env, staysDown: true });
  const act = async (): Promise<void> => old.ensureStack(await old.loadConfig(undefined));
  await up(stack, { OPENAI_API_KEY: 'sk-good' });
  await act();
  expect(await call('variable', 'OPENAI_API_KEY')).toBe('sk-good');

  env.OPENAI_API_KEY = 'sk-its-own-correction';
  await act();
  expect(await call('variable', 'OPENAI_API_KEY')).toBe('sk-its-own-correction');

  // As after down and up: what the old client has was left out on purpose.
  recordDown(stack.home);
  env.DEEPSEEK_API_KEY = 'sk-taken-away';
  await act();
  expect(await call('variable', 'DEEPSEEK_API_KEY')).not.toBe('sk-taken-away');
});

test('nothing is handed over without the token', async () => {
  const { channel } = workerDaemon(stack.home).last()!.serving!;
  await expect(sendHandover({ ...channel, token: 'guess' }, { variables: { PLANTED: 'x' } })).rejects.toThrow('403');
  expect(await call('variable', 'PLANTED')).toBeNull();
});

test('the activities of 50 meetings run at once', async () => {
  // One request at a time: on busy cores, fifty at once outlast the development server's own deadlines.
  const [runs, left] = [[], []];
  while (runs.length < 50) runs.push(await start({ name: 'meet', args: [350], times: 7 }));
  for (const run of runs) left.push(...(await run.result()));
  expect(left).toHaveLength(350);
});

test('a cancellation reaches a heartbeating activity', async () => {
  const handle = await hold();
  await handle.cancel();
  await expect(handle.result()).rejects.toThrow('cancelled');
});

test('it logs JSON lines and serves Prometheus metrics', async () => {
  const entries = log()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(entries).toContainEqual(expect.objectContaining({ level: 'info', message: 'Ready', home: stack.home.id }));
  const { url } = await ensureWorker(stack);
  expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/^temporal_worker_task_slots_available\{.*\} \d+$/m);
});

test("a worker outlives a freeze in the middle of a workflow's code", async () => {
  const { worker } = stack.pids();
  const handle = await client.workflow.start('spin', { workflowId: randomUUID(), taskQueue: hostQueue(stack.home.id) });
  await until(() => log().includes('Spinning'));
  process.kill(worker!, 'SIGSTOP');
  // Longer than the SDK would allow that code.
  await sleep(5500);
  process.kill(worker!, 'SIGCONT');
  await handle.result();
  expect(stack.pids().worker).toBe(worker);
});

test('slow: with no command running, a worker that is killed comes back, with the keys that it was handed', async () => {
  await up(stack, { OPENAI_API_KEY: 'sk-handed-over' });
  await stack.kill('worker');
  expect(await call('variable', 'OPENAI_API_KEY')).toBe('sk-handed-over');
});

test('a worker of another build drains, and its work goes on in the new one', async () => {
  const handle = await hold();
  const daemon = workerDaemon(stack.home);
  const old = daemon.save({ ...daemon.last()!, build: 'older' });
  const { pid } = await ensureWorker(stack);
  expect(pid).not.toBe(old.pid);
  expect(await handle.result()).toEqual([pid]);
  expect(readFileSync(`${daemon.logFile}.1`, 'utf8')).toContain('"state":"STOPPED"');
});

test('a newly named fleet is polled beside the home, and a broken file takes nothing away', async () => {
  const { worker } = stack.pids();
  for (const config of ['fleet: blue\n', 'flet: [\n']) {
    writeFileSync(stack.home.configFile, config);
    await ensureWorker(stack);
  }
  rmSync(stack.home.configFile);
  const inFleet = await start({ name: 'useDatabase' }, workflowQueue(stack.home.id, 'blue'));
  expect([await inFleet.result(), await call('useDatabase')]).toEqual([[worker], worker]);
});

test('with no command running, the worker restarts dead servers and follows them to other ports', async () => {
  const { worker } = stack.pids();
  await client.connection.close();
  // Frozen, so that it cannot have the old ports back before they are taken.
  process.kill(worker!, 'SIGSTOP');
  await Promise.all([stack.kill('temporal'), stack.kill('postgres')]);
  const squatters = await Promise.all(
    [stack.servers.temporal.address, stack.servers.databaseUrl].map((address) => occupy(portOf(address))),
  );
  process.kill(worker!, 'SIGCONT');
  await until(() => stack.pids().temporal && stack.pids().postgres);

  client = await connectTemporal(await ensureServers(stack));
  expect(await call('useDatabase')).toBe(worker);
  for (const squatter of squatters) squatter.close();
});

test("slow: a foreground worker is the home's only worker, reports an outage, and stops cleanly", async () => {
  const refused = await stack.septet(['worker']);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringMatching(/already has a worker .*septet down/)]);
  await stack.kill('worker');

  // Selected by its URL, the database is no longer the worker's to restart.
  const selection = { SEPTET_DATABASE_URL: (await ensureServers(stack)).databaseUrl };
  const listen = `127.0.0.1:${await freePort()}`;
  const worker = stack.spawn(['worker'], { env: { ...selection, SEPTET_WORKER_LISTEN: listen } });
  const output = text(worker.stdout);
  await until(() => stack.pids().worker);
  const joined = await up(stack, { ...selection, OPENAI_API_KEY: 'sk-foreground' });
  expect(joined).toMatchObject({ pids: { worker: worker.pid }, worker: { url: `http://${listen}` } });
  expect(await call('variable', 'OPENAI_API_KEY')).toBe('sk-foreground');
  await expect(ensureWorker(stack)).rejects.toThrow('uses other servers');

  const health = (): Promise<Response> => fetch(`http://${listen}/health`);
  await stack.kill('postgres');
  await until(async () => (await health()).status === 503);
  expect(await (await health()).json()).toMatchObject({ ok: false, polling: true, postgres: false });
  await ensureServers(stack);
  await until(async () => (await health()).status === 200);

  worker.kill('SIGINT');
  expect(await once(worker, 'exit')).toEqual([0, null]);
  expect(
    (await output)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).message),
  ).toContain('Ready');
});
