// The scripted work of the whole-run benchmarks. It is short, so that what happens between replies weighs heavily.
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureWorker } from '../../infra/stack/worker';
import { type Rig, startRig, type TestRun } from '../../test/support/runs';
import { type Asked, buildPart, call, DEFAULTS, handOff, planOf, type Script } from '../../test/support/team';

export const TEST_COMMAND = 'npm test';
const PATIENCE_MS = 10 * 60_000;

/** Code reads, writes, tests and hands off; the Breaker tests too, and finds nothing. */
export function work(stages: number): Script {
  const read = call('read_file', { path: 'sum.js' });
  const test = call('shell', { cmd: TEST_COMMAND });
  return {
    plan: ({ step }) => [read, planOf(stages)][step],
    code: (asked) => [read, buildPart(asked.stage), test, handOff(asked)][asked.step],
    break: ({ step }) => [test][step],
  };
}

/** The same script, with every reply taking this long. */
export function paced(replyMs: number, script: Script): Script {
  const reply = (asked: Asked) => sleep(replyMs).then(() => script[asked.duty]?.(asked));
  return Object.fromEntries(Object.keys(DEFAULTS).map((duty) => [duty, reply]));
}

/** On a stack that is up, as after `septet up`. Its servers are daemons, which Ctrl-C would leave running. */
export async function onStack<T>(use: (rig: Rig) => Promise<T>): Promise<T> {
  const rig = await startRig();
  process.once('SIGINT', () => rig.stop().finally(() => process.exit(130)));
  try {
    await ensureWorker(rig.stack);
    return await use(rig);
  } catch (error) {
    // Stopping the stack fails whatever else is under way, which would hide the cause.
    console.error(error);
    throw error;
  } finally {
    await rig.stop();
  }
}

/** Waits on Temporal, since polling the status would be a load of its own. */
export async function delivery(run: TestRun): Promise<void> {
  await Promise.race([run.handle.result(), sleep(PATIENCE_MS, undefined, { ref: false })]);
  await run.delivered();
}
