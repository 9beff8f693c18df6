import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { builtFile } from '../../../infra/stack/build';
import { withLock } from '../../../infra/stack/lock';
import { identify, isRunning, stopProcess } from '../../../infra/stack/processes';

const dir = mkdtempSync(join(tmpdir(), 'septet-lock-'));
afterAll(() => rmSync(dir, { recursive: true }));

function locker(lock: string, body: string) {
  const script = `const fs = require('fs'), { withLock } = require(process.argv[1]), lock = process.argv[2]; ${body}`;
  return spawn(process.execPath, ['-e', script, builtFile('infra/stack/lock.js'), lock], { cwd: dir });
}

test('processes that find a killed holder take the lock one at a time', async () => {
  const lock = join(dir, 'contended');
  const holder = locker(lock, `withLock(lock, () => new Promise(() => setInterval(console.log, 50)))`);
  await once(holder.stdout, 'data');
  writeFileSync(join(dir, 'count'), '0');
  const increment = `async () => {
    const count = Number(fs.readFileSync('count'));
    await new Promise((done) => setTimeout(done, 2));
    fs.writeFileSync('count', String(count + 1));
  }`;
  const contenders = Array.from({ length: 4 }, () =>
    locker(lock, `console.log(); for (let i = 0; i < 5; i++) withLock(lock, ${increment})`),
  );
  await Promise.all(contenders.map((contender) => once(contender.stdout, 'data')));
  expect(readFileSync(join(dir, 'count'), 'utf8')).toBe('0');

  holder.kill('SIGKILL');
  await Promise.all(contenders.map((contender) => once(contender, 'exit')));
  expect(readFileSync(join(dir, 'count'), 'utf8')).toBe('20');
});

test('a lock from before a reboot is free, though its pid is in use again', async () => {
  const lock = join(dir, 'rebooted');
  mkdirSync(lock);
  for (const name of [`${process.pid}_another-boot.1_ab`, '.DS_Store']) writeFileSync(join(lock, name), '');
  expect(await withLock(lock, async () => 'taken')).toBe('taken');
});

test('work that throws lets go of the lock', async () => {
  const lock = join(dir, 'thrown');
  await expect(withLock(lock, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(await withLock(lock, async () => 'taken')).toBe('taken');
});

test('a process that ignores the request to stop is killed', async () => {
  const child = spawn(process.execPath, ['-e', `process.on('SIGTERM', () => {}); setInterval(console.log, 50)`]);
  await once(child.stdout, 'data');
  const id = identify(child.pid!);
  const exit = once(child, 'exit');
  await stopProcess(id, 'SIGTERM', 100);
  expect(isRunning(id)).toBe(false);
  expect(await exit).toEqual([null, 'SIGKILL']);
});

test.each([0, -1, NaN])('the pid %p, which would signal a whole group, is no process', (pid) => {
  expect(isRunning({ pid, birth: identify(process.pid).birth })).toBe(false);
});
