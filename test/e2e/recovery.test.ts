import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from 'pg';
import { ensureDatabase, ensureServers } from '../../infra/stack';
import { isRunning } from '../../infra/stack/processes';
import { Store } from '../../infra/store/store';
import { connectTemporal } from '../../infra/temporal';
import { storeRun } from '../client/stored-run';
import { EVERYTHING_ON_STDIO } from '../support/mcp';
import { endless, GATE, held, type Midway, startBusy, startMidway } from '../support/midway';
import { processesUnder, sendSignal } from '../support/process-table';
import { latch, type Rig, startRig } from '../support/runs';
import { call, PROJECT, write } from '../support/team';
import { until } from '../support/until';

// Each test has a stack of its own to break, and they mostly wait for Temporal's timeouts, so they go side by side.
function onOwnStack(name: string, body: (rig: Rig) => Promise<void>): void {
  const run = async (): Promise<void> => {
    const rig = await startRig();
    await body(rig).finally(() => rig.stop());
  };
  (process.platform === 'linux' ? test.concurrent : test.skip)(name, run, 400_000);
}

/** An open transaction with an event's key holds the worker at the very write that stores that event. */
async function holdEvent({ stack }: Rig, runId: string, key: string) {
  const database = new Client(stack.servers.databaseUrl);
  await database.connect();
  await database.query('begin');
  await database.query(`insert into septet.events (run_id, key, data) values ($1, $2, '')`, [runId, key]);
  const waiting = `select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
  return {
    reached: () => until(async () => (await database.query(waiting)).rowCount),
    release: () => database.end(),
  };
}

const shell = (cmd: string) => call('shell', { cmd });
const job = (name: string) => call('run_background_job', { cmd: held(name), recall: true });
const lastWords = (run: Midway): string => JSON.stringify(run.team.of('code').at(-1).body.messages);
const fileOn = (run: Midway, path: string): string => run.repo.git('show', `septet/${run.runId}:${path}`);

onOwnStack(
  'a killed worker loses no reply, runs no command again, and leaves a job that is recalled once',
  async (rig) => {
    const run = await startMidway(rig, [
      [job('job'), shell('echo ran >> finished.log')],
      [
        call('edit_file', { path: 'sum.js', old_text: 'exports', new_text: '// Once.\nexports' }),
        shell(held('command')),
      ],
    ]);
    await until(() => run.starts('command') && run.starts('job'));
    await rig.stack.kill('worker');

    // Both end while no worker is there to hear of it.
    run.release('job');
    run.release('command');
    await until(() => !processesUnder(run.dir).some(({ command }) => command.includes('is over')));
    await run.delivered();

    expect(run.steps()).toEqual([0, 1, 2, 3]);
    expect(run.team.of('plan')).toHaveLength(1);
    expect(run.team.of('code')[2].news).toMatch(/command is over\n\[exit code 0][^]*job has finished[^]*job is over/);
    expect(lastWords(run).match(/job has finished/g)).toHaveLength(1);
    expect(['finished', 'command', 'job'].map((name) => fileOn(run, `${name}.log`))).toEqual([
      'ran',
      'started',
      'started',
    ]);
    expect(fileOn(run, 'sum.js')).toBe(`// Once.\n${PROJECT['sum.js'].trim()}`);
  },
);

onOwnStack(
  'slow: an MCP server that is down parks the run, and a call that a crash cut off is not sent again',
  async (rig) => {
    const [log, up] = ['requests.log', 'up'].map((name) => join(dirname(rig.stack.home.dir), name)) as [string, string];
    const { command, args } = EVERYTHING_ON_STDIO;
    const logging = ['-c', '[ -e "$UP" ] || { echo no licence >&2; exit 1; }; tee -a "$LOG" | "$@"', 'sh', command];
    const server = { type: 'mcp', name: 'all', seats: ['code'], command: 'sh', args: [...logging, ...args] };
    const run = await startMidway(
      rig,
      [
        [
          call('mcp__all__get-tiny-image'),
          call('mcp__all__trigger-long-running-operation', { duration: 5, steps: 1 }),
          call('mcp__all__echo', { message: 'after' }),
        ],
      ],
      { config: { gate: GATE, toolsets: [{ ...server, env: { LOG: log, UP: up } }] } },
    );
    expect((await run.question()).body).toMatch(/The MCP server all \(sh\) cannot be reached[^]*no licence/);
    writeFileSync(up, '');
    await run.septet.resume(run.runId);
    const sent = (): string[] =>
      (existsSync(log) ? readFileSync(log, 'utf8') : '').match(/tiny|long-running|echo/g) ?? [];
    await until(() => sent().includes('long-running'));
    await rig.stack.kill('worker');
    await run.delivered();

    expect(sent()).toEqual(['tiny', 'long-running', 'echo']);
    expect(run.team.of('code')[1].news).toMatch(/Cut off by a crash, and not run again[^]*Echo: after/);
    expect(run.team.of('code')[1].news).toMatch(/\[image \w+: mcp__all__get-tiny-image]/);
    const offered = run.team.asked.filter(({ body }) => JSON.stringify(body.tools).includes('mcp__all__'));
    expect(offered).toEqual(run.team.of('code'));
  },
);

onOwnStack('after a reboot, status brings the stack and the run back, and Code hears what was cut off', async (rig) => {
  const { stack } = rig;
  const run = await startMidway(rig, [[write('early.txt', 'Kept.\n'), job('job')], [shell(held('command'))]]);
  await until(() => run.starts('command') && run.starts('job'));

  // Stopped first, so that none outlives another long enough to tidy up or to start one again.
  const everything = processesUnder(dirname(stack.home.dir));
  for (const { pid } of everything) sendSignal(pid, 'SIGSTOP');
  for (const { pid } of everything) sendSignal(pid, 'SIGKILL');
  await until(() => !everything.some(isRunning));
  expect(stack.pids()).toEqual({});

  expect(await stack.septet(['status'], { env: run.env })).toMatchObject({ code: 0 });
  expect(Object.values(stack.pids())).toEqual([expect.any(Number), expect.any(Number), expect.any(Number)]);
  await run.delivered();

  expect(run.steps()).toEqual([0, 1, 2, 3]);
  expect(run.team.of('code')[2].news).toMatch(/Cut off by a crash[^]*job has finished[^]*Cut off by a crash/);
  expect(['early.txt', 'command.log', 'job.log'].map((path) => fileOn(run, path))).toEqual([
    'Kept.',
    'started',
    'started',
  ]);
});

onOwnStack('slow: a stopped worker drains, and a look at any run sets the unfinished one going again', async (rig) => {
  const { stack } = rig;
  let stopped = false;
  const run = await startMidway(rig, [[job('job')], () => (stopped ? shell('true') : endless())]);
  await until(() => run.steps().length === 2 && run.starts('job'));
  const store = await Store.open(await ensureDatabase(stack));
  await storeRun(store, { runId: 'ended', host: stack.home.id }).finally(() => store.close());
  const handingOff = await holdEvent(rig, run.runId, 's1.r1.code.t1:handed-off');

  for (const command of [['list'], ['status', 'ended']]) {
    const requests = run.steps().length;
    sendSignal(stack.pids().worker, 'SIGTERM');
    await until(() => !stack.pids().worker && run.team.provider.open === 0);
    // The worker handed the attempt back. After a crash, Temporal would wait for its heartbeat to time out.
    const [pending] = (await run.handle.describe()).raw.pendingActivities;
    expect(pending.lastFailure.timeoutFailureInfo ?? null).toBeNull();

    stopped = command[0] === 'status';
    expect(await stack.septet(command, { env: run.env })).toMatchObject({ code: 0 });
    expect(stack.pids().worker).toBeDefined();
    await until(() => run.steps().length > requests);
  }
  // A crash right after the hand-off is stored must not leave the job running.
  await handingOff.reached();
  const left = processesUnder(run.dir);
  await handingOff.release();
  expect(left.filter(({ command }) => command.includes('job.go'))).toEqual([]);
  await run.delivered();
  expect(run.steps()).toEqual([0, 1, 1, 1, 2, 3]);
  expect(fileOn(run, 'job.log')).toBe('started');
  expect(processesUnder(run.dir)).toEqual([]);
});

onOwnStack("a cancel ends requests and commands, and keeps Code's and its agents' work on a branch", async (rig) => {
  const run = await startBusy(rig);
  const branch = `septet/${run.runId}-unfinished`;
  expect(await run.septet.cancel(run.runId)).toMatchObject({ status: 'cancelled', branch });

  expect(run.team.provider.open).toBe(0);
  expect(processesUnder(run.dir)).toEqual([]);
  expect(run.repo.git('branch', '--format=%(refname:short)').split('\n')).toEqual(['main', branch]);
  expect(run.repo.git('diff', '--name-only', 'main', branch)).toBe('code.txt\ndone.txt\nrunning.txt\nthinking.txt');
  expect(run.repo.git('log', '-1', '--format=%B', branch)).toMatch(/^Unfinished work[^]*neither gate nor review/);

  // A seat's first command waits for the workspace's setup, which only Code's new file makes slow.
  const setup = '[ ! -e slow.txt ] || sleep 602';
  const installing = await startMidway(rig, [[write('slow.txt', 'Kept.\n'), shell('touch late.txt')]], {
    config: { gate: { ...GATE, setup } },
  });
  await until(() => installing.runs('sleep 602'));
  const { branch: kept } = await installing.septet.cancel(installing.runId);
  expect(processesUnder(installing.dir)).toEqual([]);
  expect(installing.repo.git('diff', '--name-only', 'main', kept)).toBe('slow.txt');

  const trying = await startMidway(rig, [
    [write('sum.js', '// Mine.\n'), shell('git stash; sleep 603; git stash pop')],
  ]);
  await until(() => trying.runs('sleep 603'));
  const { branch: unstashed } = await trying.septet.cancel(trying.runId);
  expect(trying.repo.git('show', `${unstashed}:sum.js`)).toBe('// Mine.');
});

onOwnStack('a plan that was shown just before a crash takes its approval', async (rig) => {
  const { stack } = rig;
  const checked = latch();
  const script = { 'plan-check': () => checked.opened.then(() => undefined) };
  const run = await rig.start({ approvePlan: false, config: { gate: GATE }, script });

  const showing = await holdEvent(rig, run.runId, 'q1:asked');
  checked.open();
  await showing.reached();

  // Temporal hears nothing of what the worker does from here on.
  sendSignal(stack.pids().temporal, 'SIGSTOP');
  await showing.release();
  const { id } = await run.question();
  await Promise.all([stack.kill('worker'), stack.kill('temporal')]);

  // The approval is there before the next worker is.
  const temporal = await connectTemporal(await ensureServers(stack));
  await temporal.workflow.getHandle(run.runId).signal('approve', { question: id });
  await temporal.connection.close();
  const { signals } = await run.until((view) => view.signals.length);
  expect(signals).toMatchObject([{ outcome: 'answered' }]);
  await run.until(({ phase }) => phase !== 'plan');
});
