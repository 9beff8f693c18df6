import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { JobOutput } from '../../client/job-output';
import { Log } from '../../lib/sandbox/supervisor/log';
import { Records } from '../../lib/sandbox/supervisor/records';
import { sandboxDir } from '../../lib/workspace/sandboxes';
import { busyRun } from './views';

let runDir: string;
let output: JobOutput;
let clock = 0;

beforeEach(() => {
  runDir = mkdtempSync(join(tmpdir(), 'septet-jobs-'));
  output = new JobOutput(runDir);
});
afterEach(() => rmSync(runDir, { recursive: true }));

/** Writes with the supervisor's own classes, so that a change of their format fails here. */
function startJob(workspace: string, id: string): { log: Log; end(): void } {
  const dir = sandboxDir(join(runDir, 'jobs', `of-${workspace}`), 'main');
  mkdirSync(join(dir, 'logs'), { recursive: true });
  const records = new Records(join(dir, 'records.jsonl'));
  const job = { id, kind: 'job', command: `run ${id}`, startedAt: clock++ } as const;
  records.add({ job });
  const log = new Log(join(dir, 'logs', `${encodeURIComponent(id)}.log`));
  return { log, end: () => records.add({ job: { ...job, end: { ending: 'exited', exitCode: 0, at: clock++ } } }) };
}

async function read(wanted: (workspace: string) => boolean = () => true): Promise<string> {
  let text = '';
  for await (const entry of output.read(busyRun(), wanted, false)) text += entry.text;
  return text;
}

test('a run that has started no command has no output', async () => {
  expect(await read()).toBe('');
});

test('jobs come in the order in which they started, and each line once and whole', async () => {
  const server = startJob('z-code', 'dev/server');
  server.log.append('listening\n준비');
  startJob('a-breaker', 'probe').log.append('probed\n');
  expect(await read()).toBe('listening\nprobed\n');
  server.log.append(' 완료\nbye');
  expect(await read()).toBe('준비 완료\n');
  server.end();
  expect(await read()).toBe('bye');
  expect(await read()).toBe('');
});

test('each command says who ran it, on what, and how it ended, even a silent one, and once', async () => {
  const gates = ['1111111a-1-aa', '2222222b-2-aa', '2222222b-2-bb', '9999999f-3-aa'].map((name) => `gate-${name}`);
  const seats = ['code', 's1.r1.breaker', 's1.r1.breaker.proof', 'agent.docs.123', 'recheck.F1'];
  for (const workspace of [...gates, ...seats]) startJob(workspace, 'one').end();
  const named = [];
  for (let reads = 0; reads < 2; reads++)
    for await (const entry of output.read(busyRun(), () => true, false)) named.push(entry);
  expect(named).toMatchObject(
    [
      'Gate, on the base commit 1111111',
      'Gate, on 2222222 (red)',
      'Gate, on 2222222 (red), checkout 2 (a second try, or with earlier tests)',
      'Tests on 9999999, a version made only for a check',
      'Code, on its working files',
      'Breaker (Look for bugs), on its own checkout',
      'Breaker (Look for bugs), on a clean checkout',
      "Code's agent docs, on its own files",
      'The check that F1 stays fixed, on a clean checkout',
    ].map((by) => ({ by, ending: 'exit 0', command: 'run one', text: '' })),
  );
});

test('only the wanted workspaces are read', async () => {
  startJob('code', 'one').log.append('from code\n');
  startJob('breaker', 'two').log.append('from the breaker\n');
  expect(await read((workspace) => workspace === 'breaker')).toBe('from the breaker\n');
});

test('a log of several files is read whole, and a dropped middle is marked', async () => {
  const { log } = startJob('code', 'flood');
  const lines = '가나다라마바사아자차카타파하\n'.repeat(60_000);
  log.append(lines);
  expect((await read()) === lines).toBe(true);
  log.append(`${lines.repeat(4)}the end\n`);
  expect(await read()).toMatch(/was not kept[^]*the end\n$/);
});
