import { runProgram } from '../../infra/spawner';
import { mayTake, Watchdog } from '../../infra/watchdog';
import { latch } from '../support/runs';

const MINUTE = 60_000;
const never = new Promise<never>(() => undefined);

test('work that outstays its waits has hung, and is named', async () => {
  const watchdog = new Watchdog(3 * MINUTE);
  const watched = watchdog.watch(() => mayTake('the tests', 20 * MINUTE, never));
  watchdog.tick(23 * MINUTE);
  expect(watchdog.signal.aborted).toBe(false);
  watchdog.tick(1);
  await expect(watched).rejects.toThrow('The step hung: nothing happened for 3 minutes, waiting for the tests.');
});

test('a wait that has ended excuses nothing more', async () => {
  const [watchdog, reply, answered] = [new Watchdog(3 * MINUTE), latch(), latch()];
  const watched = watchdog.watch(() => mayTake('a model', Infinity, reply.opened).then(() => (answered.open(), never)));
  watchdog.tick(600 * MINUTE);
  reply.open();
  await answered.opened;
  watchdog.tick(3 * MINUTE);
  expect(watchdog.signal.aborted).toBe(false);
  watchdog.tick(1);
  await expect(watched).rejects.toMatchObject({ name: 'Hung' });
});

test('a program that hangs is ended', async () => {
  const ended = await new Watchdog(50).watch(() => runProgram({ command: ['sleep', '600'], env: { ...process.env } }));
  expect(ended.exitCode).toBeNull();
});
