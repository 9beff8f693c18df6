import type { GateCommands, GateObservation, TestResult } from '../../domain/gate';
import { judgeGate } from '../../domain/gate-verdict';
import type { RunEvent } from '../../domain/journal';
import type { RunContext } from './context';
import { observeOnce, storedObservation } from './observations';

/** Runs the gate on the base commit, to learn which tests are protected and which already fail. */
export async function runBaseline(
  context: RunContext,
  commands: GateCommands,
): Promise<{ name: string; observation: GateObservation; events: RunEvent[] }> {
  const commit = context.site.base;
  const { name, observation, startedAt, endedAt } = await observeOnce(context, { commit, commands, protections: [] });
  const { green, reasons, tests, flaky } = judgeGate(observation, {
    protections: [],
    alreadyFailing: [],
    excuses: [],
    required: [],
  });
  const failing = observation.tests.filter(({ status }) => status === 'failed').map(({ id }) => id);
  const gate = { commit, green, reasons, tests, flaky, startedAt, endedAt };
  return { name, observation, events: [{ type: 'baseline', observation: name, failing, gate }] };
}

/** The base commit's tests, under every set of commands that it was run with. Passing once is passing. */
export async function baseTests(context: RunContext): Promise<TestResult[]> {
  const tests = new Map<string, TestResult>();
  for (const name of new Set(context.record.baselines)) {
    for (const test of (await storedObservation(context, name)).tests) {
      if (tests.get(test.id)?.status !== 'passed') tests.set(test.id, test);
    }
  }
  return [...tests.values()];
}

export const EXIT_CODE_ONLY =
  'The test runner gives no per-test results, so the gate goes by its exit code and cannot see a test vanish.';

export function baselineWarnings({ failure, perTest }: GateObservation): string[] {
  if (failure?.timedOut)
    return [`The ${failure.step} command times out on the base commit, so its tests may be unprotected.`];
  if (failure && (failure.step !== 'test' || failure.missingProgram)) {
    return [`The ${failure.step} command fails on the base commit, so none of its tests is protected.`];
  }
  return perTest ? [] : [EXIT_CODE_ONLY];
}
