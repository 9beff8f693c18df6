import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Septet, UsageError, type LogEntry, type LogOptions } from '../../client';
import type { Message } from '../../domain/models/conversation';
import { ensureDatabase } from '../../infra/stack';
import { Store } from '../../infra/store/store';
import { createHome } from '../support/stack';
import { storeRun } from './stored-run';

const home = createHome();
const septet = new Septet({ env: home.env });
const PATCH = 'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\r\n+새 줄 \x1b[0m\r\n';
const by = { name: 'coder', provider: 'local', model: 'm', lab: 'one' };
let store: Store;

async function say(runId: string, id: string, messages: Message[]): Promise<void> {
  const seat = id.endsWith('code') ? 'code' : 'breaker';
  const claim = await store.transcripts.claim(runId, { id, seat, title: id });
  await claim.append(
    messages.map((message) => ({ kind: 'message', message })),
    { status: 'working', step: 1, doing: 'thinking' },
  );
}

async function logsOf(run: string, options?: LogOptions): Promise<LogEntry[]> {
  const entries = [];
  for await (const entry of septet.logs(run, options)) entries.push(entry);
  return entries;
}

beforeAll(async () => {
  store = await Store.open(await ensureDatabase(home));
  await expect(septet.status()).rejects.toThrow(/no runs yet.*septet run/);
  await storeRun(store, { runId: 'elsewhere', host: 'another-home', open: true });
  await storeRun(store, { runId: 'kbb2', host: home.home.id });
  await storeRun(store, { runId: 'kbc3', host: home.home.id, task: '할인 \x1b[2J\x9b코드' });
  await store.blobs.put('kbb2', 'diff', PATCH);
  await store.blobs.put('kbc3', 'diff', '+a long line of a large patch\n'.repeat(100_000));
  await say('kbb2', 's1.r1.code', [
    { role: 'user', text: 'Build it.' },
    {
      role: 'assistant',
      text: 'On it.\x1b[2J',
      calls: [{ id: 'c', name: 'shell', arguments: '{"command":"seq 99"}' }],
      by,
    },
    {
      role: 'tool',
      callId: 'c',
      text: Array.from({ length: 99 }, (_, at) => `line ${at + 1}`).join('\n'),
      failed: false,
    },
  ]);
  await say('kbb2', 's1.r1.breaker', [{ role: 'user', text: 'Break it.' }]);
});

afterAll(async () => {
  await Promise.all([septet.close(), store.close()]);
  await home.stop();
});

test('a run is named by a prefix, and the latest is the default', async () => {
  expect((await septet.status()).runId).toBe('kbc3');
  expect((await septet.status('KBB')).runId).toBe('kbb2');
  expect((await septet.list()).map(({ runId }) => runId)).toEqual(['kbc3', 'kbb2', 'elsewhere']);
  await expect(septet.status('kb')).rejects.toThrow('Several runs start with "kb", such as kbc3, kbb2.');
});

test.each(['nope', '%', 'k_b2', '../kbb2', 'kb\0', '', ' '])('%j names no run', async (name) => {
  await expect(septet.status(name)).rejects.toThrow(UsageError);
  await expect(septet.cancel(name)).rejects.toThrow(/septet list/);
});

test('an unknown run gets one message and exit 2, with nothing on stdout', async () => {
  const stderr = 'septet: There is no run "nope". Take an id from septet list.\n';
  expect(await home.septet(['status', 'nope', '--json'])).toEqual({ code: 2, stdout: '', stderr });
});

test('reading needs neither Temporal, its packages, nor a worker', async () => {
  const spy = join(home.home.dir, 'spy.js');
  writeFileSync(
    spy,
    `process.on('exit', () => console.error(Object.keys(require.cache).filter((file) => /@temporalio/.test(file))))`,
  );
  const { code, stdout, stderr } = await home.septet(['status', 'kbb'], {
    env: { NODE_OPTIONS: `--require "${spy}"` },
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '[]\n' });
  expect(stdout).toMatch(/✓ 1\. Parse codes[^]*Delivered septet\/kbb2 at 3333333 in \/srv\/my shop/);
  await septet.status('elsewhere');
  expect(home.pids()).toEqual({ postgres: expect.any(Number) });
});

test('list prints no control character, and its JSON keeps them escaped', async () => {
  const [table, json] = await Promise.all([home.septet(['list']), home.septet(['list', '--json'])]);
  expect(table.stdout).toMatch(/^RUN +STATUS.*\nkbc3 +delivered +\d+[sm] ago +\$0\.00 +my shop +할인 /);
  expect(table.stdout + json.stdout).not.toMatch(/(?!\n)\p{Cc}/u);
  expect(JSON.parse(json.stdout)[0].title).toBe('할인 \x1b[2J\x9b코드');
});

test('plan, diff and report print what can be saved as it is', async () => {
  const [plan, diff, report] = await Promise.all(['plan', 'diff', 'report'].map((name) => home.septet([name, 'kbb'])));
  expect(plan!.stdout).toBe((await septet.status('kbb')).plan!.markdown);
  expect(diff!.stdout).toBe(PATCH);
  expect(report!.stdout).toMatch(/^# Discount codes.*\n\nSeptet run `kbb2` delivered/);
});

test('a closed pipe is no error', async () => {
  const child = home.spawn(['diff']);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await Promise.all([text(child.stderr), once(child, 'close')])).toEqual(['', [0, null]]);
});

test('logs are chosen by seat or by assignment', async () => {
  expect((await logsOf('kbb')).map(({ kind }) => kind)).toEqual(['prompt', 'reply', 'result', 'prompt']);
  expect(await logsOf('kbb', { seat: 'Breaker' })).toEqual([
    { kind: 'prompt', assignment: 's1.r1.breaker', text: 'Break it.' },
  ]);
  expect(await logsOf('kbb', { seat: 's1.r1.code' })).toHaveLength(3);
  expect(await logsOf('kbb', { seat: 'skeptic' })).toEqual([]);
  await expect(logsOf('kbb', { seat: 'coder' })).rejects.toThrow(/no seat or assignment "coder".*s1\.r1\.code/);
  await expect(logsOf('elsewhere', { jobs: true })).rejects.toThrow(/kept on another-home/);
});

test('logs shortens long results unless --full', async () => {
  const [short, full] = await Promise.all([home.septet(['logs', 'kbb']), home.septet(['logs', 'kbb', '--full'])]);
  expect(short.stdout).toMatch(
    /→ shell {"command":"seq 99"}[^]*line 12\n.*81 more lines.*\n.*line 94[^]*── s1\.r1\.breaker/,
  );
  expect(short.stdout).not.toContain('\x1b');
  expect(full.stdout).toContain('line 50');
});

test('an ended run takes no answer, and cancelling it changes nothing', async () => {
  await expect(septet.reply('kbb', { text: 'More' })).rejects.toThrow(/has ended \(delivered\)/);
  await expect(septet.reply('elsewhere', { text: 'x'.repeat(50_001) })).rejects.toThrow(/limit is 50,000/);
  expect(await home.septet(['cancel', 'kbb'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Nothing was cancelled'),
  });
});

test('watch and logs follow a run to its end, across a crash of Postgres', async () => {
  const views = septet.watch('elsewhere')[Symbol.asyncIterator]();
  const logs = septet.logs('elsewhere', { follow: true })[Symbol.asyncIterator]();
  await say('elsewhere', 's1.r1.code', [{ role: 'user', text: 'Before' }]);
  expect((await views.next()).value.status).toBe('running');
  expect((await logs.next()).value.text).toBe('Before');

  await home.kill('postgres');
  const next = logs.next();
  await septet.list();
  await say('elsewhere', 's1.r1.code', [{ role: 'user', text: 'After' }]);
  await store.journal.append('elsewhere', [
    { key: 'end', event: { type: 'ended', status: 'failed', failure: 'No disk.' } },
  ]);

  expect((await next).value.text).toBe('After');
  expect((await views.next()).value.status).toBe('failed');
  expect([(await views.next()).done, (await logs.next()).done]).toEqual([true, true]);
  expect(await home.septet(['watch', 'else'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('failed: No disk.'),
  });
});
