import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { Config } from '../../../domain/config';
import { Sandboxes, sleeper, supervisorPid, type Tools } from '../../support/sandbox';
import { until } from '../../support/until';

const sandboxes = new Sandboxes();
afterEach(() => sandboxes.clear());

const NONE = new Set<string>();
const start = async (tools: Tools, args: object, id?: string) =>
  /job_\w+/.exec((await tools.call('run_background_job', args, id)).text)![0];
const parametersOf = ({ tools }: Tools) =>
  Object.fromEntries(tools.map(({ name, parameters }) => [name, Object.keys(z.toJSONSchema(parameters).properties!)]));

test("the job tools have Docker Agent's names and parameters, and recall only when it is configured", () => {
  expect(parametersOf(sandboxes.tools(sandboxes.spec()))).toMatchObject({
    run_background_job: ['cmd', 'cwd', 'recall'],
    list_background_jobs: [],
    view_background_job: expect.arrayContaining(['job_id']),
    stop_background_job: ['job_id'],
    wait_background_job: expect.arrayContaining(['job_id', 'timeout']),
  });
  const config = Config.parse({ toolsets: [{ type: 'background_jobs' }] });
  const plain = parametersOf(sandboxes.tools(sandboxes.spec(), { config }));
  expect([plain.run_background_job, plain.shell, plain.install]).toEqual([['cmd', 'cwd'], undefined, undefined]);
});

test('read access has only tools that read, and using files starts no supervisor', async () => {
  const spec = sandboxes.spec();
  const { tools } = sandboxes.tools(spec, { access: 'read', install: true });
  expect(tools.map(({ name, readOnly }) => [name, readOnly])).toEqual([
    ['read_file', true],
    ['search', true],
    ['list_files', true],
  ]);
  const writing = sandboxes.tools(spec);
  await writing.call('write_file', { path: 'f', content: '' });
  await writing.call('list_files', {});
  expect(await writing.recalls(NONE)).toEqual([]);
  expect(existsSync(spec.stateDir)).toBe(false);
});

test("each toolset's env is expanded, but never to a provider's key", async () => {
  const toolsets = [
    { type: 'shell', env: { A: '${env.MINE}:${env.OPENAI_API_KEY}' } },
    { type: 'background_jobs', env: { A: 'jobs' } },
  ];
  const tools = sandboxes.tools(sandboxes.spec(), {
    config: Config.parse({ toolsets }),
    env: { MINE: 'x', OPENAI_API_KEY: 'key' },
  });
  expect(await tools.call('shell', { cmd: 'echo $A' })).toEqual({ text: 'x:\n[exit code 0]', failed: false });
  const job_id = await start(tools, { cmd: 'echo $A' });
  expect((await tools.call('wait_background_job', { job_id })).text).toMatch(/completed, exit code 0.*\njobs$/);
});

test('shell cuts long output and says how to read the rest', async () => {
  const tools = sandboxes.tools(sandboxes.spec());
  const { text, failed } = await tools.call('shell', { cmd: 'seq 100000; false' });
  expect([text.length < 21_000, failed]).toEqual([true, true]);
  expect(text).toMatch(/^1\n2\n[^]*\n100000\n.*\n\[exit code 1\]$/);
  const [, offset, id] = /\n\[\d+ bytes left out, from offset (\d+)\. read_output with id (out_\w+) /.exec(text)!;
  expect((await tools.call('read_output', { id, offset: Number(offset) })).text).toContain('\n2000\n');
  expect((await tools.call('read_output', { id, pattern: '^54321$' })).text).toMatch(/^\[offset \d+\] 54321$/);
});

test('bad input gets a short error that says what to do', async () => {
  const tools = sandboxes.tools(sandboxes.spec());
  await expect(tools.call('shell', { cmd: ' ' })).rejects.toThrow('expected a shell command');
  await expect(tools.call('shell', { cmd: 'true', timeout: -1 })).rejects.toThrow('not negative');
  await expect(tools.call('run_background_job', { cmd: 'true', cwd: '/', recall: true })).rejects.toThrow(
    'outside the workspace',
  );
  for (const name of ['view', 'stop', 'wait']) {
    for (const job_id of ['job_unknown', 'postgres']) {
      await expect(tools.call(`${name}_background_job`, { job_id })).rejects.toThrow(
        'list_background_jobs shows the ids',
      );
    }
  }
  expect((await tools.call('shell', { cmd: sleeper().command, timeout: 0.05 })).text).toContain('longer timeout');
  expect(await tools.recalls(NONE)).toEqual([]);
});

test('a repeated call runs nothing again, and one that a crash cut off says so', async () => {
  const spec = sandboxes.spec();
  const [first, second] = [sandboxes.tools(spec), sandboxes.tools({ ...spec, epoch: 2 })];
  const append = { cmd: 'echo x >> ran; cat ran' };
  const result = await first.call('shell', append, 'a');
  const { command, count } = sleeper();
  const id = await start(first, { cmd: command }, 'b');
  expect(await second.call('shell', append, 'a')).toEqual(result);
  expect(await start(second, { cmd: command }, 'b')).toBe(id);

  const cut = second.call('shell', { cmd: command }, 'c');
  await until(() => count() === 2);
  process.kill(supervisorPid(spec.stateDir), 'SIGKILL');
  expect(await cut).toEqual({ text: expect.stringContaining('not run again'), failed: true });
  expect((await second.call('list_background_jobs', {})).text).toMatch(/failed.*\nCut off/);
});

test('a recall survives a restart, and is due until the transcript has it', async () => {
  const spec = sandboxes.spec();
  const first = sandboxes.tools(spec);
  const jobId = await start(first, { cmd: 'until [ -e go ]; do sleep 0.02; done; echo built', recall: true });
  expect(await first.recalls(NONE)).toEqual([]);
  writeFileSync(join(spec.dir, 'go'), '');

  const second = sandboxes.tools({ ...spec, epoch: 2 });
  await until(async () => (await second.recalls(NONE)).length > 0);
  expect(await second.recalls(NONE)).toEqual([
    { jobId, text: expect.stringMatching(/has finished[^]*completed[^]*built$/) },
  ]);
  expect(await second.recalls(new Set([jobId]))).toEqual([]);
  expect(await sandboxes.tools(spec).recalls(NONE)).toEqual([]);
});

test('no recall follows a stop, a wait that gave the result, or a job that asked for none', async () => {
  const tools = sandboxes.tools(sandboxes.spec());
  const stopped = await start(tools, { cmd: sleeper().command, recall: true });
  const early = await tools.call('wait_background_job', { job_id: stopped, timeout: 0.01 });
  expect(early).toEqual({ text: expect.stringContaining('the job goes on') });
  await tools.call('stop_background_job', { job_id: stopped });
  await tools.call('wait_background_job', { job_id: await start(tools, { cmd: 'true' }) });
  const { reported } = await tools.call('wait_background_job', {
    job_id: await start(tools, { cmd: 'true', recall: true }),
  });
  expect(await tools.recalls(new Set([reported!]))).toEqual([]);
});
