import { setTimeout as sleep } from 'node:timers/promises';
import { Crowding, type Machine } from '../../../lib/gate/crowding';
import { until } from '../../support/until';

/** Four pieces of work on one core, which end when the test says so. */
function crowd(machine: Partial<Machine> = {}) {
  const crowding = new Crowding({ cores: 1, idleMs: () => 0, longestWaitMs: Infinity, ...machine });
  const started: number[] = [];
  const pieces = [0, 1, 2, 3].map((n) => {
    const stop = new AbortController();
    const piece = { stop, fail: (_: Error) => {}, result: Promise.resolve('') };
    const work = () => new Promise<string>((_, reject) => (started.push(n), (piece.fail = reject)));
    piece.result = crowding.run(work, stop.signal).catch((error) => error.message);
    return piece;
  });
  return { started, pieces };
}

test('on a busy machine, work waits in order until other work ends, even by failing', async () => {
  const { started, pieces } = crowd();
  await sleep(500);
  expect(started).toEqual([0, 1]);
  pieces[1]!.fail(new Error('Red'));
  await until(() => started.length > 2);
  expect([started, await pieces[1]!.result]).toEqual([[0, 1, 2], 'Red']);
  pieces[3]!.stop.abort();
});

test('work that is cancelled leaves the line at once, and keeps no place', async () => {
  const { started, pieces } = crowd();
  await until(() => started.length === 2);
  pieces[3]!.stop.abort(new Error('Cancelled'));
  expect(await pieces[3]!.result).toBe('Cancelled');
  pieces[0]!.fail(new Error('Red'));
  pieces[1]!.fail(new Error('Red'));
  await sleep(500);
  await until(() => started.length > 2);
  expect(started).toEqual([0, 1, 2]);
});

test.each<[string, Partial<Machine>]>([
  ['while a core is idle', { idleMs: () => Date.now() }],
  ['in the end, beside work that never ends', { longestWaitMs: 200 }],
])('more starts %s', async (_, machine) => {
  const { started } = crowd(machine);
  await until(() => started.length === 4);
  expect(started).toEqual([0, 1, 2, 3]);
});
