import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { closeSandbox } from '../../../lib/sandbox/sandbox';
import type { Sandbox, SandboxSpec } from '../../../lib/sandbox/types';
import { needs } from '../../support/needs';
import { Sandboxes, sleeper, supervisorPid } from '../../support/sandbox';
import { until } from '../../support/until';

const LONG = { timeoutMs: 120_000 };
const sandboxes = new Sandboxes();
afterAll(() => sandboxes.clear());

const SERVER = `node -e "require('net').createServer((c) => c.on('error', () => {}).end(process.env.NAME)).listen(process.env.PORT, '127.0.0.1')"`;
const ASK = 'cat </dev/tcp/127.0.0.1/$PORT';

/** Five descendants, each of which escapes one way of cleaning up. */
function family(sleep: string): string {
  return [
    `${sleep} &`,
    `(trap '' TERM; exec ${sleep}) &`,
    `(perl -MPOSIX -e 'setsid; exec @ARGV' ${sleep} >/dev/null 2>&1 &)`,
    `(env -i ${sleep} >/dev/null 2>&1 &)`,
    `env -i perl -MPOSIX -e 'setsid; exec @ARGV' ${sleep} &`,
  ].join('\n');
}

needs('bwrap').describe('in bubblewrap', () => jobTests('required'));
describe('unconfined', () => jobTests('off'));

function jobTests(mode: SandboxSpec['mode']) {
  let spec: SandboxSpec;
  let sandbox: Sandbox;
  const run = (command: string, more = {}) => sandbox.run({ command, ...LONG, ...more });
  beforeAll(async () => {
    spec = sandboxes.spec({ mode, secrets: ['s3cret-value'], env: { GIVEN: 'a b' } });
    sandbox = await sandboxes.open(spec);
  });

  describe('a command', () => {
    test('runs at a lower priority than the worker', async () => {
      const { output } = await run(`node -p "require('os').getPriority()"`);
      expect(Number(output)).toBeGreaterThanOrEqual(7);
    });

    test('gives its exit code, and stdout and stderr in order', async () => {
      expect(sandbox.confined).toBe(mode === 'required');
      expect(await run('echo 1; echo 2 >&2; echo 3 >/dev/stderr; printf 4; exit 7')).toMatchObject({
        ending: 'exited',
        exitCode: 7,
        output: '1\n2\n3\n4',
      });
    });

    test('gets its text, folder and variables unchanged, and leaves nothing to the next', async () => {
      mkdirSync(join(spec.dir, 'sub $x'));
      const odd = `'"$(touch no)\\ 한글\n\u2028!`;
      const { output } = await run(`printf '%s|' "$ODD" "$GIVEN" "$PWD"; export LEFT=1`, {
        cwd: 'sub $x',
        env: { ODD: odd },
      });
      expect(output).toBe(`${odd}|a b|${spec.dir}/sub $x|`);
      expect((await run('echo "$LEFT$ODD$PWD"')).output).toBe(`${spec.dir}\n`);
    });

    test.each(["echo 'open", 'kill 0', 'kill -9 $$', 'kill -INT $$; sleep 9', 'kill -9 $PPID', '--help'])(
      '%s fails alone',
      async (command) => {
        expect((await run(command)).exitCode).toBeGreaterThan(0);
        expect((await run('echo fine')).output).toBe('fine\n');
      },
    );

    test('gets variables that bash itself could not set', async () => {
      expect((await run('printenv my.name', { env: { 'my.name': 'x', UID: '7' } })).output).toBe('x\n');
    });

    test('has an empty stdin', async () => {
      expect(await run('cat; read x || echo empty')).toMatchObject({ ending: 'exited', output: 'empty\n' });
    });

    test('is finished when it exits, though a child holds its output', async () => {
      const { command, count } = sleeper();
      expect(await run(`${command} & echo done`, { id: 'holder' })).toMatchObject({ exitCode: 0, output: 'done\n' });
      await until(() => count() === 1);
      await sandbox.stop('holder');
      expect(count()).toBe(0);
    });

    test('is finished when it exits, though a child floods its output', async () => {
      expect((await run('yes & sleep 0.05', { id: 'flood' })).exitCode).toBe(0);
      await sandbox.stop('flood');
    });

    test('prints clean text without secrets, also on disk', async () => {
      const command = String.raw`printf '\033[31mred\033[0m a\0b \377 한\r\n'; printf s3cret-; sleep 0.05; echo value`;
      const clean = 'red ab \ufffd 한\n[redacted]\n';
      expect((await run(command, { id: 'dirty' })).output).toBe(clean);
      expect(readFileSync(join(spec.stateDir, 'logs/dirty.log'), 'utf8')).toBe(clean);
    });

    test('never gets the output of another that runs beside it', async () => {
      const numbers = Array.from({ length: 40 }, (_, index) => index);
      const results = await Promise.all(numbers.map((number) => run(`echo ${number}`)));
      expect(results.map(({ output }) => output)).toEqual(numbers.map((number) => `${number}\n`));
    });

    test('is refused with advice when it cannot run', async () => {
      symlinkSync(sandboxes.folder(), join(spec.dir, 'away'));
      await expect(run('true', { cwd: '..' })).rejects.toThrow('outside the workspace');
      await expect(run('true', { cwd: 'away' })).rejects.toThrow('outside the workspace');
      await expect(run('true', { cwd: 'missing' })).rejects.toThrow('no folder missing');
      await expect(run(' \n')).rejects.toThrow('empty');
      await expect(run('echo \0')).rejects.toThrow('NUL');
      await expect(run(`echo ${'x'.repeat(200_000)}`)).rejects.toThrow('Write it to a file');
      await expect(run('true', { timeoutMs: -1 })).rejects.toMatchObject({ name: 'ToolError' });
      await expect(sandbox.stop('job_0')).rejects.toThrow('no job job_0');
    });
  });

  describe('a job', () => {
    test('goes on after a wait times out, and its runtime stops with it', async () => {
      await sandbox.start({ id: 'slow', command: 'echo begun; until [ -e go ]; do sleep 0.02; done; exit 3' });
      expect(await sandbox.wait('slow', { ...LONG, pattern: '^beg' })).toMatchObject({ outcome: 'ready' });
      expect(await sandbox.wait('slow', { timeoutMs: 30 })).toMatchObject({
        outcome: 'timeout',
        status: 'running',
        output: 'begun\n',
      });
      writeFileSync(join(spec.dir, 'go'), '');
      const ended = await sandbox.wait('slow', { ...LONG, pattern: 'never' });
      expect(ended).toMatchObject({ outcome: 'ended', status: 'failed', exitCode: 3 });
      await run('sleep 0.02');
      expect(await sandbox.wait('slow', LONG)).toEqual(ended);
      expect((await sandbox.stop('slow')).status).toBe('failed');
    });

    test('keeps the head and tail of a long log within 10 MB', async () => {
      await sandbox.start({
        id: 'long',
        command: 'echo first; yes "가나다 filler filler filler" | head -n 900000; echo last',
      });
      const { output, bytes } = await sandbox.wait('long', LONG);
      expect(bytes).toBe(900_000 * 31 + 11);
      expect(output).toMatch(
        /^first\n[^\ufffd]*\[\d+ bytes left out, from offset \d+; \d+ of them are no longer kept\][^\ufffd]*last\n$/,
      );
      expect((await sandbox.view('long', { tail: 1 })).output).toBe('last\n');
      expect((await sandbox.view('long', { pattern: 'first|last' })).output).toBe(
        `[offset 0] first\n[offset ${bytes - 5}] last`,
      );
      expect((await sandbox.view('long', { offset: 5_000_000 })).output).toMatch(/^\[\d+ bytes are no longer kept\]/);
      const logs = join(spec.stateDir, 'logs');
      const files = readdirSync(logs).filter((name) => name.startsWith('long.'));
      expect(files.reduce((sum, name) => sum + statSync(join(logs, name)).size, 0)).toBeLessThanOrEqual(10 * 2 ** 20);
    });

    test('is one of at most 16, which services are not', async () => {
      const own = await sandboxes.open(sandboxes.spec({ mode }));
      const { command } = sleeper();
      await own.start({ id: 'database', command, service: true });
      for (let index = 0; index < 16; index++) await own.start({ id: `j${index}`, command });
      await expect(own.start({ id: 'more', command })).rejects.toThrow('16 jobs are running');
      await own.stop('j0');
      await own.start({ id: 'more', command });
      expect((await own.list()).map(({ id }) => id)).not.toContain('database');
      await own.stop('database');
      expect((await own.start({ id: 'database', command, service: true })).status).toBe('running');
      await own.close();
    });

    test('listens on its PORT while another workspace does', async () => {
      const env = mode === 'required' ? { PORT: '3000' } : undefined;
      const both = await Promise.all(
        ['a', 'b'].map((NAME) => sandboxes.open(sandboxes.spec({ mode, env: { NAME, ...env } }))),
      );
      for (const each of both) {
        const port = Number((await each.run({ command: 'echo $PORT', ...LONG })).output);
        await each.start({ id: 'server', command: `${SERVER} &` });
        expect((await each.wait('server', { ...LONG, port })).outcome).toBe('ready');
      }
      const answers = await Promise.all(both.map((each) => each.run({ command: ASK, ...LONG })));
      expect(answers.map(({ output }) => output)).toEqual(['a', 'b']);
    });
  });

  describe('no descendant is left', () => {
    const endings: Record<string, (own: Sandbox, spec: SandboxSpec) => Promise<unknown>> = {
      'a stop': (own) => own.stop('family'),
      'the end of the assignment': (own) => own.close(),
      'a cancel from another process': (_own, { stateDir }) => closeSandbox(stateDir),
    };
    test.concurrent.each(Object.keys(endings))('after %s', async (name) => {
      const ownSpec = sandboxes.spec({ mode });
      const own = await sandboxes.open(ownSpec);
      const { command, count } = sleeper();
      await own.start({ id: 'family', command: name === 'a stop' ? `${family(command)}\nwait` : family(command) });
      await until(() => count() === 5);
      await endings[name]!(own, ownSpec);
      expect(count()).toBe(0);
    });

    test.concurrent('after a timeout, and its neighbour lives on', async () => {
      const own = await sandboxes.open(sandboxes.spec({ mode }));
      const [doomed, neighbour] = [sleeper(), sleeper()];
      await own.start({ id: 'neighbour', command: neighbour.command });
      const result = await own.run({ command: `${family(doomed.command)}\nwait`, timeoutMs: 500 });
      expect(result).toMatchObject({ ending: 'timed-out', exitCode: null });
      expect([doomed.count(), neighbour.count()]).toEqual([0, 1]);
    });

    test('after a stop that comes at once', async () => {
      const { command, count } = sleeper();
      const [, stopped] = await Promise.all([sandbox.start({ id: 'brief', command }), sandbox.stop('brief')]);
      expect([stopped.status, count()]).toEqual(['stopped', 0]);
    });

    test('after the state folder is removed', async () => {
      const ownSpec = sandboxes.spec({ mode });
      const { command, count } = sleeper();
      await (await sandboxes.open(ownSpec)).start({ id: 'job', command });
      await until(() => count() === 1);
      rmSync(ownSpec.stateDir, { recursive: true });
      await until(() => count() === 0);
    });
  });

  describe('after a crash', () => {
    test('of the worker, the next attempt finds the command, and the old one is fenced', async () => {
      const own = sandboxes.spec({ mode });
      const first = await sandboxes.open(own);
      const command = { id: 'once', command: 'echo x >> ran; until [ -e go ]; do sleep 0.02; done; cat ran', ...LONG };
      const abort = new AbortController();
      const abandoned = first.run({ ...command, signal: abort.signal });
      await first.start({ id: 'job', command: sleeper().command });
      abort.abort(new Error('gave up'));
      await expect(abandoned).rejects.toThrow('gave up');

      const second = await sandboxes.open({ ...own, epoch: 2 });
      await expect(first.run({ command: 'true', ...LONG })).rejects.toThrow('later attempt');
      await expect(first.stop('job')).rejects.toThrow('later attempt');
      await first.close();
      expect(await second.list()).toMatchObject([{ id: 'job', status: 'running' }]);
      writeFileSync(join(own.dir, 'go'), '');
      expect((await second.run(command)).output).toBe('x\n');

      await second.close();
      const third = await sandboxes.open({ ...own, epoch: 3 });
      expect((await third.run(command)).output).toBe('x\n');
      expect(await third.list()).toEqual([]);
    });

    test('of the worker, a supervisor that has run nothing ends by itself, and the next attempt gets another', async () => {
      const own = sandboxes.spec({ mode });
      (await sandboxes.open(own)).detach();
      await until(() => !existsSync(join(own.stateDir, 'pid')));
      for (const epoch of [2, 3, 4]) (await sandboxes.open({ ...own, epoch })).detach();
      const last = await sandboxes.open({ ...own, epoch: 5 });
      expect((await last.run({ command: 'echo alive', ...LONG })).output).toBe('alive\n');
    });

    test('of the supervisor, the command is reported as lost, not run again, and not left running', async () => {
      const own = sandboxes.spec({ mode });
      const opened = await sandboxes.open(own);
      const { command, count } = sleeper();
      const result = opened.run({ id: 'cut', command: `echo x >> ran; echo so far; ${command}`, ...LONG });
      await opened.wait('cut', { ...LONG, pattern: 'so far' });
      await until(() => count() === 1);
      process.kill(supervisorPid(own.stateDir), 'SIGKILL');
      expect(await result).toMatchObject({ ending: 'lost', output: 'so far\n' });
      await until(() => count() === 0);
      expect((await opened.run({ command: 'cat ran', ...LONG })).output).toBe('x\n');
    });
  });

  test('a close tells a waiting command that it was stopped, and nothing restarts the sandbox', async () => {
    const own = sandboxes.spec({ mode });
    const opened = await sandboxes.open(own);
    const result = opened.run({ command: sleeper().command, ...LONG });
    await closeSandbox(own.stateDir);
    expect((await result).ending).toBe('stopped');
    await expect(opened.list()).rejects.toThrow('closed');
  });

  test('openers that race share one supervisor, however deep its folder', async () => {
    const own = sandboxes.spec({ mode, stateDir: join(sandboxes.folder(), 'deep '.repeat(40)) });
    await closeSandbox(own.stateDir);
    expect(existsSync(own.stateDir)).toBe(false);
    const [first, second] = await Promise.all([sandboxes.open(own), sandboxes.open(own)]);
    await first.start({ id: 'shared', command: sleeper().command });
    expect(await second.list()).toMatchObject([{ id: 'shared', status: 'running' }]);
  });
}
