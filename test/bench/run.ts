// A three-stage run, against the time that its models and commands need.
import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import type { TestRun } from '../support/runs';
import { type Figures, median, timed } from './harness/figures';
import { delivery, onStack, paced, TEST_COMMAND, work } from './harness/workload';

const STAGES = 3;
const REPLY_MS = 2000;
/** In each stage Code, the gate and the Breaker run the tests, one after the other. */
const TEST_RUNS = 3;

export function measure(): Promise<Figures> {
  return onStack(async (rig) => {
    const [wallMs, run] = await timed(async () => {
      const started = await rig.start({ script: paced(REPLY_MS, work(STAGES)) });
      await delivery(started);
      return started;
    });
    // The Curator reads each stage while the Breaker, which takes longer, attacks it.
    const replies = run.team.asked.filter(({ duty }) => duty !== 'curate').length;
    const neededMs = replies * REPLY_MS + (await commandsMs(run));
    const { raw } = await run.handle.describe();
    return {
      runOverhead: wallMs / neededMs,
      historyKB: Number(raw.workflowExecutionInfo!.historySizeBytes) / 1024,
      runWallMs: wallMs,
      runNeededMs: neededMs,
      runReplies: replies,
    };
  });
}

/** The same commands on the same commits, without Septet, so that the sandbox's cost counts as overhead. */
async function commandsMs({ repo, runId }: TestRun): Promise<number> {
  let total = 0;
  for (let stage = 0; stage <= STAGES; stage++) {
    repo.git('checkout', '--quiet', '--detach', `septet/${runId}~${STAGES - stage}`);
    const times: number[] = [];
    while (times.length < 3) times.push((await timed(() => promisify(exec)(TEST_COMMAND, { cwd: repo.dir })))[0]);
    total += median(times) * (stage === 0 ? 1 : TEST_RUNS);
  }
  return total;
}
