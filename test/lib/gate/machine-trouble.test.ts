import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { blamingTheWork, MachineTrouble, unlessMachineTrouble } from '../../../lib/sandbox/machine-trouble';
import { writeFiles, type Files } from '../../support/repo';
import { makeProject, summary } from './harness';

const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/mnt']).status === 0;
if (!canMount && process.env.CI) throw new Error('CI must run every test, but cannot mount in a user namespace');
if (!canMount) process.stderr.write('Skipped: tests that need a small disk in a user namespace\n');

(canMount ? describe : describe.skip)('on a disk that fills up', () => {
  /** Runs the gate with 8 MB of a small disk free, then with 38. The step needs 16 for a moment. */
  function gateTwice(gate: object): string {
    const { repo, home, base } = makeProject({
      'septet.yaml': JSON.stringify({ gate: { test: 'node --test', ...gate } }),
      'a.test.js': "require('node:test').test('a', () => {});",
      'b.test.js': "require('node:test').test('b', () => {});",
    });
    repo.commit({ 'b.test.js': null });
    mkdirSync(home.dir, { recursive: true });
    const script = `mount -t tmpfs -o size=40m none "$SEPTET_HOME" && head -c 31M /dev/zero >"$SEPTET_HOME/other"
      "$@"; echo "exit $?"; rm "$SEPTET_HOME/other"; "$@"; echo "exit $?"`;
    const septet = [process.execPath, join(__dirname, '../../../dist/client/cli/main.js'), 'gate', '--base', base];
    const env = { ...process.env, SEPTET_HOME: home.dir };
    const args = ['-rm', 'sh', '-c', `exec 2>&1; ${script}`, 'sh', ...septet];
    return spawnSync('unshare', args, { cwd: repo.dir, env, encoding: 'utf8' }).stdout;
  }

  test.each([
    ['a build that fails and tidies up', { build: 'head -c 16M /dev/zero >big; code=$?; rm big; exit $code' }],
    ['a setup that keeps quiet about it', { setup: 'head -c 16M /dev/zero >big 2>&- || exec sleep 0.3; rm big' }],
  ])('%s gives no verdict, and the base is protected once there is room', (_case, gate) => {
    expect(gateTwice(gate)).toMatch(/The disk that holds .* is full[^]*exit 2\n[^]*is gone: b.test.js[^]*exit 1\n$/);
  });
});

test('a command that is cut off on a disk with room is not put down to the disk', async () => {
  const cutOff = new Error('The build command was cut off.');
  await expect(unlessMachineTrouble({ dir: __dirname }, () => Promise.reject(cutOff))).rejects.toBe(cutOff);
});

test('a test that only says that the disk is full, and exits as if killed, is red', async () => {
  const project = makeProject({
    'septet.yaml': `gate: { test: "echo ENOSPC, No space left on device, Disk quota exceeded; exit 137" }`,
  });
  expect(summary(await project.judge({}, { base: undefined }))).toMatch(/^red: .*exit code 137/);
});

describe.each<[string, string, (count: number) => Files, RegExp]>([
  ['cgroup v2', '0::/a', (n) => ({ 'sys/fs/cgroup/a/memory.events': `oom 9\noom_kill ${n}\n` }), /out of memory/],
  ['cgroup v1', '4:memory:/a', (n) => ({ 'sys/fs/cgroup/memory/a/memory.oom_control': `oom_kill ${n}` }), /memory/],
  ['no cgroup', '', (n) => ({ 'proc/vmstat': `oom_kill ${n}\n` }), /out of memory/],
  ['a limit of processes', '0::/a', (n) => ({ 'sys/fs/cgroup/a/pids.events': `max ${n}\n` }), /limit of processes/],
])('what the kernel counts with %s', (_case, group, counted, trouble) => {
  const { dir } = makeProject({ 'proc/self/cgroup': `${group}\n` }).repo;
  const watch = (after: number, complaint?: string): Promise<string> => {
    writeFiles(dir, counted(3));
    return unlessMachineTrouble({ dir, systemRoot: dir, complaintOf: () => complaint }, () => {
      writeFiles(dir, counted(after));
      return Promise.resolve('the result');
    });
  };

  test('voids a failure, but neither a success nor a later failure', async () => {
    await expect(watch(4, '')).rejects.toThrow(trouble);
    await expect(watch(4, '')).rejects.toBeInstanceOf(UsageError);
    await expect(watch(4)).resolves.toBe('the result');
    await expect(watch(3, 'Killed')).resolves.toBe('the result');
  });
});

test('work is blamed for a full disk only if it meets one twice, each time with room at its start', async () => {
  const meeting = (...troubles: boolean[]) =>
    blamingTheWork(
      async () => (troubles.length > 0 ? Promise.reject(new MachineTrouble('Full.', troubles.shift())) : 'done'),
      () => 'blamed',
    );
  expect([await meeting(true), await meeting(true, true)]).toEqual(['done', 'blamed']);
  await expect(meeting(true, false)).rejects.toThrow('Full.');
});
