import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { GreenBuild } from '../domain/green-build';
import type { RunInput } from '../domain/signals';
import { agreeOnPlan } from './plan';
import { buildStage, getToGreen } from './stage';
import { Run, type Carried } from './steps';

/** A run, from the task to the branch. `carried` is what an earlier execution left when it continued as new. */
export async function septet(input: RunInput, carried?: Carried): Promise<{ branch: string; commit: string }> {
  const run = new Run(input, carried);
  try {
    await run.chapter('prepare', () => prepare(run));
    const build = input.solo ? await getToGreen(run, 1, 1) : await planAndBuild(run);
    return await deliver(run, build);
  } catch (error) {
    if (isCancellation(error) || CancellationScope.current().consideredCancelled) await run.endCancelled();
    throw error;
  }
}

/** No model is called until the repository's setup works, or the person says to go on without it. */
async function prepare(run: Run): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const key = `prepare.${attempt}`;
    const { setupFailed } = await run.step(key, 'Prepare', (host, step) => host.prepare(step));
    if (!setupFailed || (await run.ask(key, { kind: 'setup' })) === 'approve') return;
  }
}

async function planAndBuild(run: Run): Promise<GreenBuild> {
  const stages = await run.chapter('plan', () => agreeOnPlan(run));
  for (let stage = 1; ; stage++) {
    const build = await run.chapter(`s${stage}`, () => buildStage(run, stage));
    if (stage === stages) return build;
  }
}

async function deliver(run: Run, { commit }: GreenBuild): Promise<{ branch: string; commit: string }> {
  const branch = await run.step('deliver', 'Deliver', (host, step) => host.deliver(step, commit));
  await run.end({ status: 'delivered', branch, commit });
  return { branch, commit };
}
