import { commandTimeoutMs, type GateObservation } from '../../domain/gate/gate';
import { observeWithoutRetry } from '../../lib/gate/observe';
import { blamingTheWork } from '../../lib/sandbox/machine-trouble';
import type { RunContext } from './context';
import { observationName, type Observed } from './observations';

/** Code that is meant to be wrong may never end, so it gets only a few times what the gate took. */
const MIN_TIMEOUT_MS = 2 * 60_000;
const TIMES_THE_GATE = 4;

/**
 * Runs the gate's commands on a commit whose tests are expected to fail, unless the run has seen that commit's results.
 * A run `besideJudges` is kept only if it reached its end, since their commands may have taken its time or its memory.
 */
export async function testOnce(
  context: RunContext,
  commit: string,
  { besideJudges = false } = {},
): Promise<GateObservation> {
  const { store, runId, area, signal, record } = context;
  const { commands } = record.setup;
  const prefix = observationName(commit, commands);
  const name = `${prefix}:once`;
  const known = (await store.blobs.text(runId, `${prefix}:sound`)) ?? (await store.blobs.text(runId, name));
  if (known) return (JSON.parse(known) as Observed).observation;

  const longest = Math.max(0, ...record.gates.all.map((gate) => Date.parse(gate.endedAt) - Date.parse(gate.startedAt)));
  const timeoutMs = Math.min(commandTimeoutMs(commands), Math.max(MIN_TIMEOUT_MS, TIMES_THE_GATE * longest));
  const request = { area, signal, commit, protections: [], epoch: await store.transcripts.nextEpoch() };
  const observe = (): Promise<GateObservation> =>
    observeWithoutRetry({ ...request, commands: { ...commands, timeout: `${Math.ceil(timeoutMs / 1000)}s` } });
  const observation = await blamingTheWork(observe, (reportFault) => ({
    commit,
    perTest: true,
    tests: [],
    flaky: [],
    reportFault,
  }));
  const { failure, reportFault } = observation;
  // A setup that failed may only have met an outage.
  const isInDoubt = failure?.step === 'setup' || (besideJudges && (failure?.timedOut || reportFault));
  if (!isInDoubt) await store.blobs.putOnce(runId, name, JSON.stringify({ observation }));
  return observation;
}
