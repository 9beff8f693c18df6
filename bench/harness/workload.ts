// The scripted work of the whole-run benchmarks. It is short, so that what happens between replies weighs heavily.
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureWorker } from '../../infra/stack/worker';
import { packageOf } from '../../test/support/large-package';
import type { Files } from '../../test/support/repo';
import { type Rig, startRig, type TestRun, waiting } from '../../test/support/runs';
import { type Asked, buildPart, call, DEFAULTS, handOff, planOf, PROJECT, type Script } from '../../test/support/team';
import { timed } from './figures';

export const TEST_COMMAND = 'npm test';
const PATIENCE_MS = 30 * 60_000;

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

/** Another run on the same repository, with the same team. */
export async function startAgain(rig: Rig, run: TestRun, approvePlan = true): Promise<TestRun> {
  const { runId } = await run.septet.start({ task: 'Add the parts.', repo: run.repo.dir, approvePlan });
  return { ...run, runId, handle: rig.temporal.workflow.getHandle(runId), ...waiting(run.septet, runId) };
}

/** From the call that starts a run until it is delivered. */
export function timeOf(start: () => Promise<TestRun>): Promise<[number, TestRun]> {
  return timed(async () => {
    const run = await start();
    await delivery(run);
    return run;
  });
}

/** The small project, with a dependency of that many files. */
export function withDependency(count: number): Files {
  const manifest = { ...JSON.parse(String(PROJECT['package.json'])), dependencies: { big: './big.tgz' } };
  return { ...PROJECT, 'package.json': JSON.stringify(manifest), 'big.tgz': packageOf(count) };
}
