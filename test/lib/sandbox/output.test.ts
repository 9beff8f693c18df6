import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import fc from 'fast-check';
import { listFromPs } from '../../../infra/process-table';
import { CleanText } from '../../../lib/sandbox/supervisor/clean-text';
import { excerpt } from '../../../lib/sandbox/supervisor/excerpt';
import { Log } from '../../../lib/sandbox/supervisor/log';
import { endProcesses, hostProcesses } from '../../../lib/sandbox/supervisor/processes';
import { Sandboxes, sleeper } from '../../support/sandbox';
import { until } from '../../support/until';

const sandboxes = new Sandboxes();
afterAll(() => sandboxes.clear());

function logOf(text: string): Log {
  const log = new Log(join(sandboxes.folder(), 'job.log'));
  log.append(text);
  log.close();
  return log;
}

test('clean text is the same wherever the chunks are cut', () => {
  const pieces: [string, string][] = [
    ['한글😀', '한글😀'],
    ['\x1b[1;31m', ''],
    ['\x1b]0;title\x07', ''],
    ['\0', ''],
    ['a\r\n', 'a\n'],
    ['50%\r99%', '50%\n99%'],
    ['key-1234-key ', '[redacted] '],
    ['key-1234 ', '[redacted] '],
    ['key-\x1b[0m1234 ', '[redacted] '],
    ['key-12 ', 'key-12 '],
  ];
  const property = fc.property(
    fc.array(fc.constantFrom(...pieces)),
    fc.integer({ min: 1, max: 20 }),
    (chosen, size) => {
      const bytes = Buffer.from(chosen.map(([raw]) => raw).join(''));
      const text = new CleanText(() => ['key-1234-key', 'key-1234']);
      let result = '';
      for (let at = 0; at < bytes.length; at += size) result += text.push(bytes.subarray(at, at + size));
      expect(result + text.flush()).toBe(chosen.map(([, clean]) => clean).join(''));
    },
  );
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test('following the offsets reads all of an output, with no character cut', () => {
  const whole = 'a한글😀\n'.repeat(100_000);
  const log = logOf(whole);
  let read = '';
  for (let offset: string | undefined = '0'; offset !== undefined;) {
    const parts: string[] = excerpt(log, { offset: Number(offset) }).output.split(/\n\[more from offset (\d+)\]$/);
    read += parts[0];
    offset = parts[1];
  }
  expect(read === whole).toBe(true);
});

test('a recovered log has the length and the tail that it was left with', () => {
  const path = join(sandboxes.folder(), 'job.log');
  const log = new Log(path);
  log.append(`${'x'.repeat(12 * 2 ** 20)}\nend`);
  log.close();
  expect(Log.recover(path).bytes).toBe(log.bytes);
  expect(excerpt(Log.recover(path), { tail: 1 }).output).toBe('end');
});

test('a pattern shows a bounded number of lines, the first or the last', () => {
  const log = logOf(Array.from({ length: 500 }, (_, index) => `Line ${index}\n`).join(''));
  expect(excerpt(log, { pattern: '(?i)line' }).output).toMatch(
    /^\[offset 0\] Line 0\n[^]*Line 59\n\[60 of 500 matching lines\]$/,
  );
  expect(excerpt(log, { pattern: '7$', tail: 1 }).output).toMatch(/^\[offset \d+\] Line 497\n\[1 of 50/);
});

test('a bad pattern or offset is refused with advice', () => {
  const log = logOf(`${'a'.repeat(80)}!\n`);
  expect(() => excerpt(log, { pattern: '(' })).toThrow('Escape special characters');
  expect(() => excerpt(log, { pattern: '^(a+)+$' })).toThrow('too long to match');
  expect(() => excerpt(log, { offset: 500 })).toThrow('only 82 bytes');
});

test('without /proc, ps finds a descendant that left its group and its parent', async () => {
  const { command, count } = sleeper();
  const mark = command.replace('sleep ', '');
  const script = `(perl -MPOSIX -e 'setsid; exec @ARGV' ${command} &); env -i ${command}; true`;
  const child = spawn('bash', ['-c', script], {
    detached: true,
    stdio: 'ignore',
    env: { PATH: process.env.PATH, MARK: mark },
  });
  const exited = once(child, 'exit');
  await until(() => count() === 2);
  await endProcesses({ ...hostProcesses, list: listFromPs }, ({ environment }) => environment.includes(`MARK=${mark}`));
  await exited;
  expect(count()).toBe(0);
});

test('colours with colons and links with spaces leave only their text', () => {
  const printed = '\x1b[38:5:1mred\x1b[0m \x1b]8;;file:///my project\x1b\\link\x1b]8;;\x1b\\\x1b]0;a title\x07';
  expect(new CleanText(() => []).push(Buffer.from(printed))).toBe('red link');
});
