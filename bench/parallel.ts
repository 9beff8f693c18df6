// Four write agents at once, against the same four in turn. The two runs go on side by side.
import { setTimeout as sleep } from 'node:timers/promises';
import { agentIn } from '../test/support/briefs';
import type { Rig } from '../test/support/runs';
import { buildPart, call, handOff, write } from '../test/support/team';
import type { Figures } from './harness/figures';
import { delivery, onStack } from './harness/workload';

const AGENTS = ['one', 'two', 'three', 'four'];
const STEPS = 20;
const REPLY_MS = 1000;

export function measure(): Promise<Figures> {
  return onStack(async (rig) => {
    const oneByOne = AGENTS.map((name) => [name]);
    const [agentsAtOnceMs, agentsInTurnMs] = await Promise.all([delegate(rig, [AGENTS]), delegate(rig, oneByOne)]);
    return { parallelSpeedup: agentsInTurnMs / agentsAtOnceMs, agentsAtOnceMs, agentsInTurnMs };
  });
}

/** From Code's first delegation until it is asked again with all the work merged. Code itself answers at once. */
async function delegate(rig: Rig, batches: string[][]): Promise<number> {
  const askedAt: number[] = [];
  const delegations = batches.map((names) =>
    call('delegate', { agents: names.map((name) => ({ name, access: 'write', task: 'Write your files.' })) }),
  );
  const run = await rig.start({
    script: {
      code(asked) {
        askedAt.push(performance.now());
        return [...delegations, buildPart(1), handOff(asked)][asked.step];
      },
      async agent({ step, brief }) {
        await sleep(REPLY_MS);
        const file = `${agentIn(brief)}/${step}.txt`;
        if (step === STEPS - 1) return undefined;
        return step % 2 ? call('shell', { cmd: `echo ${step} > ${file}` }) : write(file, `${step}\n`);
      },
    },
  });
  await delivery(run);
  const written = run.repo.git('ls-tree', '-r', '--name-only', `septet/${run.runId}`, ...AGENTS).split('\n');
  if (written.length !== AGENTS.length * (STEPS - 1)) throw new Error(`The agents delivered only: ${written}`);
  return askedAt[batches.length]! - askedAt[0]!;
}
