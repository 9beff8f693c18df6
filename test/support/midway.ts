// A run that is held in the middle of Code's assignment, for the tests and the benchmark of recovery.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agentIn } from './briefs';
import { processesUnder } from './process-table';
import { holdAfter } from './providers';
import { latch, type Rig, type RunOptions, type TestRun } from './runs';
import { type Asked, buildPart, type Call, call, handOff, type Reply, write } from './team';
import { until } from './until';

/** Without npm, which would take most of each gate's time. */
export const GATE = { test: 'node --test' };

/** A command that notes each start in `NAME.log`, and ends once the test has called `release(NAME)`. */
export const held = (name: string): string =>
  `echo started >> ${name}.log; until [ -e ${name}.go ]; do sleep 0.05; done; echo "${name} is over"`;

/** A reply that begins, and never ends. */
export const endless = (): Reply => ({ text: 'Thinking.', deliver: holdAfter(2, latch().opened) });

export interface Midway extends TestRun {
  dir: string;
  /** Code's requests so far, by their step. */
  steps(): number[];
  /** How often the `held` command of this name has started in Code's checkout. */
  starts(name: string): number;
  release(name: string): void;
  /** Whether a process of the run has this command line. */
  runs(command: string): boolean;
}

/** Code takes these steps, builds its part and hands off. */
export async function startMidway(
  rig: Rig,
  steps: (Call[] | ((asked: Asked) => Reply))[],
  { script, ...options }: RunOptions = {},
): Promise<Midway> {
  const code = (asked: Asked): Reply => {
    const step = [...steps, buildPart(1)][asked.step] ?? [handOff(asked)];
    return typeof step === 'function' ? step(asked) : step;
  };
  const run = await rig.start({ config: { gate: GATE }, ...options, script: { ...script, code } });
  const dir = rig.stack.home.runDir(run.runId);
  const file = (name: string): string => join(dir, 'workspaces', 'code', 'checkout', name);
  return {
    ...run,
    dir,
    steps: () => run.team.of('code').map(({ step }) => step),
    starts: (name) =>
      existsSync(file(`${name}.log`)) ? readFileSync(file(`${name}.log`), 'utf8').split('\n').length - 1 : 0,
    runs: (command) => processesUnder(dir).some((listed) => listed.command === command),
    release: (name) => writeFileSync(file(`${name}.go`), ''),
  };
}

/** Returns once Code has a job and one agent has finished, while a second waits for its model and a third for a command. */
export async function startBusy(rig: Rig): Promise<Midway> {
  const agents = ['done', 'thinking', 'running'].map((name) => ({ name, access: 'write', task: 'Write.' }));
  const agent = ({ brief, step }: Asked): Reply => {
    const name = agentIn(brief);
    if (step === 0) return write(`${name}.txt`, `By ${name}.\n`);
    return { thinking: endless(), running: call('shell', { cmd: 'sleep 601' }) }[name];
  };
  const steps = [
    [write('code.txt', 'By Code.\n'), call('run_background_job', { cmd: 'sleep 600' })],
    [call('delegate', { agents })],
  ];
  const run = await startMidway(rig, steps, { script: { agent } });
  await run.until(({ assignments }) => assignments.some(({ agent, status }) => agent === 'done' && status === 'done'));
  await until(() => run.team.of('agent').length === 6 && run.runs('sleep 600') && run.runs('sleep 601'));
  return run;
}
