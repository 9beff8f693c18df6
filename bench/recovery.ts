import { endless, startBusy, startMidway } from '../test/support/midway';
import { processesUnder } from '../test/support/process-table';
import { type Rig, startRig } from '../test/support/runs';
import { write } from '../test/support/team';
import { until } from '../test/support/until';

const ROUNDS = 3;

/** The goals: work goes on within 15 s of a worker's death, and a cancel ends requests and commands within 3 s. */
export async function measure(): Promise<Record<string, number | null>> {
  if (process.platform !== 'linux') return { recoverySeconds: null, cancelSeconds: null };
  const rig = await startRig();
  try {
    const recoveries: number[] = [];
    const cancels: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      recoveries.push(await recover(rig));
      cancels.push(await cancel(rig));
    }
    return { recoverySeconds: Math.max(...recoveries), cancelSeconds: Math.max(...cancels) };
  } finally {
    await rig.stop();
  }
}

/** From SIGKILL, through a `septet status` that starts the next worker, to the request that was in flight. */
async function recover(rig: Rig): Promise<number> {
  const run = await startMidway(rig, [[write('a.txt', 'a\n')], endless]);
  await until(() => run.steps().length === 2);
  const seconds = await timed(async () => {
    await rig.stack.kill('worker');
    await rig.stack.septet(['status', run.runId], { env: run.env });
    await until(() => run.steps().length === 3);
  });
  await run.septet.cancel(run.runId);
  return seconds;
}

/** From the start of `septet cancel` until no request is open and no process of the run is left. */
async function cancel(rig: Rig): Promise<number> {
  const run = await startBusy(rig);
  const command = rig.stack.septet(['cancel', run.runId], { env: run.env });
  const seconds = await timed(() => until(() => !run.team.provider.open && processesUnder(run.dir).length === 0));
  await command;
  return seconds;
}

async function timed(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}
