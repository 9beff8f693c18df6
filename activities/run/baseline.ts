import { isPartial, partlyProtected, skippedWarnings, type BaseRun } from '../../domain/gate/baselines';
import { explainRed } from '../../domain/gate/explanation';
import type { GateCommands, GateObservation, TestResult } from '../../domain/gate/gate';
import { judgeAlone } from '../../domain/gate/verdict';
import type { RunContext } from './context';
import { observeOnce, storedObservation } from './observations';

type Place = Pick<RunContext, 'record'> & { area: Pick<RunContext['area'], 'base' | 'repository'> };

/** The commit whose tests are protected. To the gate that is the base commit, whatever the diff is taken from. */
export function protectedCommit({ record, area }: Place): string {
  return record.work.protectedCommit ?? area.base;
}

/** Runs the gate on the base commit, to learn which tests these commands protect and which already fail. */
export async function runOnBase(
  context: RunContext,
  commands: GateCommands,
  commit = protectedCommit(context),
): Promise<{ run: BaseRun; observation: GateObservation }> {
  const { name, observation, startedAt, endedAt } = await observeOnce(context, { commit, commands, protections: [] });
  const verdict = judgeAlone(observation);
  const { green, reasons, tests, flaky } = verdict;
  const run: BaseRun = {
    observation: name,
    failing: observation.tests.filter(({ status }) => status === 'failed').map(({ id }) => id),
    gate: { commit, green, reasons, tests, flaky, startedAt, endedAt },
    partial: isPartial(observation) || undefined,
    explanation: green ? undefined : explainRed(observation, verdict),
    warnings: [...baselineWarnings(observation), ...skippedWarnings(tests, 'the base commit')],
  };
  return { run, observation };
}

export async function baseIsEmpty(place: Place): Promise<boolean> {
  return (await place.area.repository.listFiles(protectedCommit(place))).length === 0;
}

/**
 * The base commit's tests. Passing once, under any of the run's commands, is passing. But what failed only under
 * commands that have since been mended is no test to answer for.
 */
export async function baseTests(context: RunContext, proposed?: BaseRun): Promise<TestResult[]> {
  const { adopted, current } = context.record.setup.baselines;
  const tests = new Map<string, TestResult>();
  for (const name of new Set([...adopted, ...(proposed ? [proposed] : [])].map((run) => run.observation))) {
    const isCurrent = name === current?.observation || name === proposed?.observation;
    for (const test of (await storedObservation(context, name)).tests) {
      if (tests.get(test.id)?.status !== 'passed' && (isCurrent || test.status === 'passed')) tests.set(test.id, test);
    }
  }
  return [...tests.values()];
}

export const EXIT_CODE_ONLY =
  'The test runner gives no per-test results, so the gate goes by its exit code and cannot see a test vanish.';

function baselineWarnings(observation: GateObservation): string[] {
  const { failure, perTest } = observation;
  if (isPartial(observation)) return [partlyProtected()];
  if (failure?.timedOut)
    return [`The ${failure.step} command times out on the base commit, so its tests may be unprotected.`];
  if (failure && (failure.step !== 'test' || failure.missingProgram)) {
    return [`The ${failure.step} command fails on the base commit, so none of its tests is protected.`];
  }
  return perTest ? [] : [EXIT_CODE_ONLY];
}
