// A three-stage run, against the time that its models and commands need.
import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { tsToMs } from '@temporalio/common/lib/time';
import type { TestRun } from '../test/support/runs';
import type { Asked, Script } from '../test/support/team';
import { type Figures, median, timed } from './harness/figures';
import { onStack, paced, startAgain, TEST_COMMAND, timeOf, withDependency, work } from './harness/workload';

const STAGES = 3;
const REPLY_MS = 2000;
/** Besides the gate: Code's, the Breaker's, and that of the new test on the old source, for the Validator. */
const SEAT_TEST_RUNS = 3;

interface Step {
  name: string;
  from: number;
  to: number;
}

const sum = (numbers: number[]): number => numbers.reduce((total, one) => total + one, 0);

export function measure(): Promise<Figures> {
  return onStack(async (rig) => {
    const script = paced(REPLY_MS, work(STAGES));
    const small = await overhead('run', () => rig.start({ script }));
    // A first run pays for an install, which the topic `dependencies` measures.
    let current = work(1);
    const later = Object.fromEntries(
      Object.keys(script).map((duty) => [duty, (asked: Asked) => current[duty as keyof Script]?.(asked)]),
    );
    const [, first] = await timeOf(() => rig.start({ script: later, files: withDependency(50_000) }));
    first.team.asked.length = 0;
    current = script;
    return { ...small, ...(await overhead('largeRun', () => startAgain(rig, first))) };
  });
}

async function overhead(name: string, start: () => Promise<TestRun>): Promise<Figures> {
  const began = Date.now();
  const [wallMs, run] = await timeOf(start);
  // The Curator reads each stage while the Breaker, which takes longer, attacks it.
  const replies = run.team.asked.filter(({ duty }) => duty !== 'curate').length;
  const [baseTestMs = 0, ...stageTestMs] = await testTimes(run);
  const oneEachMs = sum(stageTestMs);
  const needed = { gates: baseTestMs + oneEachMs, seats: replies * REPLY_MS + SEAT_TEST_RUNS * oneEachMs };
  const neededMs = needed.gates + needed.seats;
  const steps = await stepsOf(run);
  const busy = (...names: string[]): number => coveredMs(steps.filter(({ name }) => names.includes(name)));
  const startMs = steps[0]!.from - began;
  const { raw } = await run.handle.describe();
  return {
    [`${name}Overhead`]: wallMs / neededMs,
    [`${name}HistoryKB`]: Number(raw.workflowExecutionInfo!.historySizeBytes) / 1024,
    [`${name}WallMs`]: wallMs,
    [`${name}NeededMs`]: neededMs,
    [`${name}AddedAtStartMs`]: startMs,
    [`${name}AddedInGatesMs`]: busy('prepare', 'gate') - needed.gates,
    [`${name}AddedInSeatsMs`]: busy('takeTurn') - needed.seats,
    [`${name}AddedElsewhereMs`]: wallMs - startMs - busy('prepare', 'gate', 'takeTurn'),
  };
}

/** The same commands on the same commits, without Septet, so that the sandbox's cost counts as overhead. */
async function testTimes({ repo, runId }: TestRun): Promise<number[]> {
  const medians: number[] = [];
  for (let stage = 0; stage <= STAGES; stage++) {
    repo.git('checkout', '--quiet', '--detach', `septet/${runId}~${STAGES - stage}`);
    const times: number[] = [];
    while (times.length < 3) times.push((await timed(() => promisify(exec)(TEST_COMMAND, { cwd: repo.dir })))[0]);
    medians.push(median(times));
  }
  return medians;
}

/** The run's activities, in the order of their start. */
async function stepsOf({ handle }: TestRun): Promise<Step[]> {
  const steps = new Map<string, Step>();
  for (const { eventId, eventTime, ...event } of (await handle.fetchHistory()).events!) {
    const at = tsToMs(eventTime);
    const name = event.activityTaskScheduledEventAttributes?.activityType?.name;
    const ended = event.activityTaskCompletedEventAttributes?.scheduledEventId;
    if (name) steps.set(String(eventId), { name, from: at, to: at });
    if (ended) steps.get(String(ended))!.to = at;
  }
  return [...steps.values()];
}

/** Steps that overlap count once. */
function coveredMs(steps: Step[]): number {
  return sum(
    steps.map(({ from, to }, at) => Math.max(0, to - Math.max(from, ...steps.slice(0, at).map((step) => step.to)))),
  );
}
