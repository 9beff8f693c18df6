import { hasOwnPorts } from '../../lib/sandbox/sandbox';
import type { RunContext } from '../run/context';
import { Trials } from './duties/trials';
import type { JudgeContext } from './duty';
import { testOnce } from '../run/test-once';
import { dutyContext } from './duty-context';

/**
 * Runs the new tests on the earlier source during the review, so that the Validator finds the results stored.
 * Where sandboxes share their ports, those tests could fail the Breaker's or be failed by them, so they wait.
 */
export async function tryNewTests(context: RunContext, validator: JudgeContext['assignment']): Promise<void> {
  if (!(await hasOwnPorts(context.config.sandbox))) return;
  const epoch = await context.store.transcripts.nextEpoch();
  await new Trials({
    ...dutyContext(context, validator, { epoch: () => epoch, seen: () => [] }),
    testOnce: (commit) => testOnce(context, commit, { besideJudges: true }),
  }).newTests();
}
