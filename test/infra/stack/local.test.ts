import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { ensureDatabase, ensureServers, withoutPassword } from '../../../infra/stack';
import { builtFile } from '../../../infra/stack/build';
import { Daemon } from '../../../infra/stack/daemon';
import { identify, isRunning } from '../../../infra/stack/processes';
import { ensurePrivateTemporal } from '../../../infra/stack/temporal-server';
import { checkTemporal, connectTemporal, runUrl } from '../../../infra/temporal';
import { openSandbox } from '../../../lib/sandbox/sandbox';
import { sandboxDir } from '../../../lib/workspace/sandboxes';
import { createHome, type TestHome } from '../../support/stack';
import { until } from '../../support/until';
import { homesForEachTest, occupy, portOf, program, query, up, withDescendants } from './helpers';

const newHome = homesForEachTest();

describe('one home through its life', () => {
  const home = createHome({
    name: `my hôme 집 ?#%41 'a' "b" $c/${'long'.repeat(40)}`,
    env: { OPENAI_API_KEY: 'sk-test-never-stored' },
  });
  let first: any;
  afterAll(() => home.stop());

  test('three commands at once start one stack', async () => {
    const [one, ...others] = await Promise.all([up(home), up(home), up(home)]);
    expect(others).toEqual([one, one]);
    first = one;
    expect(Object.keys(first.pids).sort()).toEqual(['postgres', 'temporal', 'worker']);
    expect(await (await fetch(`${first.worker.url}/health`)).json()).toMatchObject({ ok: true });
    const servers = await ensureServers(home);
    expect(runUrl(servers, 'a/b')).toBe(`${first.temporal.uiUrl}/namespaces/default/workflows/a%2Fb`);
    expect((await fetch(`${first.temporal.uiUrl}/api/v1/namespaces/default`)).status).toBe(200);
  });

  test('up prints the addresses, and no password', async () => {
    const { stdout, stderr } = await home.septet(['up']);
    for (const shown of [first.temporal.cli, first.temporal.uiUrl, first.postgres.url]) expect(stdout).toContain(shown);
    expect(stdout).not.toContain(new URL(await ensureDatabase(home)).password);
    expect(stderr).toBe('');
  });

  test('Postgres wants its password, and only the owner can read the secrets', async () => {
    const url = await ensureDatabase(home);
    await expect(query(withoutPassword(url).replace('@', ':wrong@'), 'select 1')).rejects.toThrow('password');
    for (const path of ['stack', 'stack/postgres/password', 'stack/worker.json', 'logs']) {
      expect(fs.statSync(join(home.home.dir, path)).mode & 0o077).toBe(0);
    }
  });

  test('only the worker is given keys', () => {
    const hasKey = (pid: number) =>
      execFileSync('ps', ['eww', '-o', 'command=', '-p', `${pid}`], { encoding: 'utf8' }).includes('sk-test-never');
    expect([first.pids.worker, first.pids.temporal, first.pids.postgres].map(hasKey)).toEqual([true, false, false]);
  });

  test('finding the database loads no large package', () => {
    const script = `const { Home } = require('./home');
      require('./stack').ensureDatabase({ home: new Home(), env: process.env }).then(() =>
        console.log(Object.keys(require.cache).filter((path) => /node_modules.(?!write-file-atomic|signal-exit|imurmurhash)/.test(path)).length))`;
    expect(`${execFileSync(process.execPath, ['-e', script], { cwd: builtFile('infra'), env: home.env })}`).toBe('0\n');
  });

  test('a copy of the home stops nothing of the original', async () => {
    const copy = newHome();
    fs.mkdirSync(join(copy.home.dir, 'stack'), { recursive: true });
    for (const name of ['worker', 'temporal', 'postgres']) {
      fs.cpSync(join(home.home.dir, `stack/${name}.json`), join(copy.home.dir, `stack/${name}.json`));
    }
    expect((await copy.septet(['down'])).stdout).toBe('Nothing was running.\n');
    expect(home.pids()).toEqual(first.pids);
  });

  test('after a reboot the data is back, on the old ports where they are free, and no reused pid is signalled', async () => {
    await query(await ensureDatabase(home), 'create table kept as select 7 as value');
    const before = await connectTemporal(await ensureServers(home));
    await before.workflow.start('waiting', { workflowId: 'kept', taskQueue: 'nobody' });
    await before.connection.close();
    for (const name of ['worker', 'temporal', 'postgres'] as const) await home.kill(name);
    const stranger = spawn('sleep', ['600']);
    const squatter = await occupy(portOf(first.temporal.uiUrl));
    try {
      const strangerId = identify(stranger.pid!);
      giveItsPidsTo(home, stranger.pid!);
      expect((await home.septet(['down', '--json'])).stdout).toBe('{"stopped":[]}\n');

      const second = await up(home);
      expect(second.postgres).toEqual(first.postgres);
      expect(second.temporal.address).toBe(first.temporal.address);
      expect(second.temporal.uiUrl).not.toBe(first.temporal.uiUrl);
      expect(await query(await ensureDatabase(home), 'select value from kept')).toEqual([{ value: 7 }]);
      const after = await connectTemporal(await ensureServers(home));
      expect((await after.workflow.getHandle('kept').describe()).status.name).toBe('RUNNING');
      await after.connection.close();
      expect(isRunning(strangerId)).toBe(true);
    } finally {
      stranger.kill();
      squatter.close();
    }
  });

  test("down leaves no process, nor a run's supervisor", async () => {
    const dir = join(home.home.runDir('r1'), 'work');
    fs.mkdirSync(dir, { recursive: true });
    const stateDir = sandboxDir(join(home.home.runDir('r1'), 'jobs', 'of-code'), 'shell');
    const spec = { dir, stateDir, env: {}, readable: [], writable: [], hidden: [], secrets: [], epoch: 1 };
    const sandbox = await openSandbox({ ...spec, mode: 'off', network: 'host' });
    void sandbox
      .run({ command: 'echo $$ >pid.new && mv pid.new pid && sleep 600', timeoutMs: 600_000 })
      .catch(() => undefined);
    await until(() => fs.existsSync(join(dir, 'pid')));
    sandbox.detach();
    const job = fs.readFileSync(join(dir, 'pid'), 'utf8').trim();
    const parent = Number(execFileSync('ps', ['-o', 'ppid=', '-p', job]));
    const processes = withDescendants([...Object.values(home.pids()), parent]);
    expect(processes.filter(isRunning).map(({ pid }) => pid)).toContain(Number(job));

    const { code, stdout } = await home.septet(['down', '--json']);
    expect([code, JSON.parse(stdout)]).toEqual([0, { stopped: ['worker', 'temporal', 'postgres'] }]);
    expect(processes.filter(isRunning)).toEqual([]);
  });
});

function giveItsPidsTo({ home }: TestHome, pid: number): void {
  for (const name of ['worker', 'temporal', 'postgres'] as const) {
    const daemon = new Daemon(home, name);
    daemon.save({ ...daemon.last()!, pid });
    fs.writeFileSync(join(`${daemon.dir}.lock`, `${pid}_another-boot.1_ab`), '');
  }
  const pidFile = join(home.dir, 'stack/postgres/data/postmaster.pid');
  fs.writeFileSync(pidFile, fs.readFileSync(pidFile, 'utf8').replace(/^\d+/, `${pid}`));
}

test('a first start that is killed half way is finished by the next, and a deleted home ends its processes', async () => {
  const home = newHome();
  const command = home.spawn(['up']);
  await until(() => fs.existsSync(join(home.home.dir, 'stack/temporal/temporal.db')));
  command.kill('SIGKILL');
  await Promise.all([home.kill('temporal'), once(command, 'exit')]);

  const { pids } = await up(home);
  expect(await query(await ensureDatabase(home), 'select 1 as one')).toEqual([{ one: 1 }]);

  const processes = withDescendants(Object.values(pids));
  fs.rmSync(home.home.dir, { recursive: true, maxRetries: 5 });
  await until(() => !processes.some(isRunning));
  expect(fs.existsSync(home.home.dir)).toBe(false);
});

test('Postgres starts without user namespaces, and goes on when they are allowed again', async () => {
  const home = newHome();
  const env = { ...home.env, PATH: `${program(home, 'unshare', 'exit 1')}:${home.env.PATH}` };
  await query(await ensureDatabase({ ...home, env }), 'create table kept as select 7 as value');
  await home.kill('postgres');
  fs.writeFileSync(join(home.home.dir, 'stack/postgres.json'), '{"pid":');
  expect(await query(await ensureDatabase(home), 'select value from kept')).toEqual([{ value: 7 }]);
});

test('a missing Temporal is installed once, with a progress line', async () => {
  const home = newHome();
  const PATH = program(
    home,
    'micromamba',
    `/bin/mkdir -p "$5/bin" && /bin/ln -s '${realTemporal()}' "$5/bin/temporal"`,
  );
  const lines: string[] = [];
  const options = { ...home, env: { ...home.env, PATH }, progress: (line: string) => lines.push(line) };
  await Promise.all([ensurePrivateTemporal(options), ensurePrivateTemporal(options)]);
  await home.kill('temporal');
  await ensurePrivateTemporal(options);
  expect(lines.filter((line) => line.startsWith('Installing temporalio-cli from conda-forge'))).toHaveLength(1);
});

test('Temporal starts again when its port is taken after it has seen it free', async () => {
  const home = newHome();
  // The first time, its own metrics listener is the stranger: that one opens after the check and before the frontend.
  const script = `[ -e "$0.tried" ] || set -- "$@" --metrics-port "$6"; : >"$0.tried"; exec '${realTemporal()}' "$@"`;
  const env = { ...home.env, PATH: program(home, 'temporal', script) };
  await checkTemporal(await ensurePrivateTemporal({ ...home, env }));
  expect(fs.readFileSync(join(home.home.dir, 'logs/temporal.log.1'), 'utf8')).toContain('panic:');
});

describe('what cannot start says why', () => {
  test('a server that crashes shows the reason, not its stack', async () => {
    const home = newHome();
    const stack = 'main.main()\n\tmain.go:18 +0x8e\n'.repeat(9);
    const env = {
      ...home.env,
      PATH: program(home, 'temporal', `echo 'panic: no schema\n\ngoroutine 1 [running]:\n${stack}'`),
    };
    await expect(ensurePrivateTemporal({ ...home, env })).rejects.toThrow(/:\npanic: no schema$/);
  });

  test('a server that fails shows the end of its log', async () => {
    const home = newHome();
    const env = { ...home.env, PATH: program(home, 'temporal', 'echo "bad flag" >&2') };
    await expect(ensurePrivateTemporal({ ...home, env })).rejects.toThrow(/temporal\.log, which says:\nbad flag/);
  });

  test('a full disk is named', async () => {
    const home = newHome();
    const env = { ...home.env, PATH: program(home, 'temporal', 'echo "database or disk is full (13)" >&2') };
    await expect(ensurePrivateTemporal({ ...home, env })).rejects.toThrow(/is full\. Free some space/);
  });

  test('a database is never opened by another major version, and a failed install is reported', async () => {
    const home = newHome();
    fs.mkdirSync(join(home.home.dir, 'stack/postgres/data'), { recursive: true });
    fs.writeFileSync(join(home.home.dir, 'stack/postgres/data/PG_VERSION'), '99\n');
    const env = { ...home.env, PATH: program(home, 'micromamba', 'echo "no such package" >&2; exit 1') };
    await expect(ensureDatabase({ ...home, env })).rejects.toThrow(
      /Postgres 99, .*SEPTET_DATABASE_URL.*\n.*no such package/,
    );
  });

  test('a home that is a file', async () => {
    const home = newHome();
    fs.writeFileSync(home.home.dir, '');
    await expect(ensureDatabase(home)).rejects.toThrow(/Set SEPTET_HOME to a folder/);
    fs.rmSync(home.home.dir);
  });
});

test('down on a home that was never used creates nothing', async () => {
  const home = newHome();
  expect(await home.septet(['down'])).toEqual({ code: 0, stdout: 'Nothing was running.\n', stderr: '' });
  expect(fs.existsSync(home.home.dir)).toBe(false);
});

function realTemporal(): string {
  return execFileSync('sh', ['-c', 'command -v temporal'], { encoding: 'utf8' }).trim();
}
