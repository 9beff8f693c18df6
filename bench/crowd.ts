// A run among a thousand others that wait for an answer or follow a pull request.
import { setTimeout as sleep } from 'node:timers/promises';
import { startForge } from '../test/support/forges';
import type { Rig } from '../test/support/runs';
import type { Figures } from './harness/figures';
import { delivery, onStack, paced, startAgain, timeOf, work } from './harness/workload';

const WAITING = 990;
/** Each looks fifty times as often as by default, so that together they look as often as 500 would. */
const FOLLOWING = 10;
const LOOK_EVERY = '2400ms';
const AT_ONCE = 8;
const REPLY_MS = 2000;

export async function measure(): Promise<Figures> {
  const forge = await startForge('gitea');
  return onStack(async (rig) => {
    const time = async (): Promise<number> => (await timeOf(() => rig.start({ script: paced(REPLY_MS, work(1)) })))[0];
    await timeOf(() => rig.start());
    const aloneMs = await time();
    await startWaiting(rig);
    for (let n = 0; n < FOLLOWING; n++) {
      const run = await rig.start({ config: { ...forge.config, follow: { every: LOOK_EVERY } }, env: forge.env });
      await delivery(run);
      await forge.host(run.repo);
      await run.septet.pullRequest(run.runId, { follow: true });
    }
    await sleep(10_000);
    const looks = (): number => forge.requests.filter((line) => /^GET .*\/pulls\/\d+$/.test(line)).length;
    const before = looks();
    const crowdedMs = await time();
    return { crowdedOverAlone: crowdedMs / aloneMs, aloneMs, crowdedMs, looksMeanwhile: looks() - before };
  }).finally(() => forge.stop());
}

/** Each has its plan, and waits for approval. Their repository has no tests to run first. */
async function startWaiting(rig: Rig): Promise<void> {
  const first = await rig.start({ files: null, approvePlan: false });
  await first.question();
  let started = 1;
  const startMore = async (): Promise<void> => {
    while (started++ < WAITING) await (await startAgain(rig, first, false)).question();
  };
  await Promise.all(Array.from({ length: AT_ONCE }, startMore));
}
