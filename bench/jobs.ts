import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { SandboxSpec } from '../lib/sandbox/types';
import { Sandboxes, supervisorPid } from '../test/support/sandbox';

const ROUNDS = 300;
const WARM_UP = 30;
const COMMAND = 'echo hello';
const GIGABYTE = 2 ** 30;

type Figures = Record<string, number | null>;

export async function measure(): Promise<Figures> {
  const sandboxes = new Sandboxes();
  try {
    const unconfined = await calls(sandboxes, 'off');
    return {
      ...(await calls(sandboxes, 'auto')),
      unconfinedShellCallRatio: unconfined.shellCallRatio,
      unconfinedJobStartRatio: unconfined.jobStartRatio,
      ...(await flood(sandboxes)),
    };
  } finally {
    await sandboxes.clear();
  }
}

/** Whole tool calls against Node's own spawn of `sh -c`, taking turns. The tools run bash, which starts slower. */
async function calls(sandboxes: Sandboxes, mode: SandboxSpec['mode']) {
  const tools = sandboxes.tools(sandboxes.spec({ mode }));
  const times = { bare: [] as number[], bash: [] as number[], shell: [] as number[], start: [] as number[] };
  const timed = async <T>(side: number[], action: () => Promise<T>): Promise<T> => {
    const started = performance.now();
    return action().finally(() => side.push(performance.now() - started));
  };
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    await timed(times.bare, () => bareSpawn('/bin/sh'));
    await timed(times.bash, () => bareSpawn('bash'));
    const { failed } = await timed(times.shell, () => tools.call('shell', { cmd: COMMAND }));
    if (failed) throw new Error('The shell call failed.');
    const started = await timed(times.start, () => tools.call('run_background_job', { cmd: COMMAND }));
    await tools.call('wait_background_job', { job_id: /job_\w+/.exec(started.text)![0] });
  }
  const median = (side: number[]) => side.slice(WARM_UP).sort((a, b) => a - b)[ROUNDS / 2]!;
  const [bareSpawnMs, shellCallMs, jobStartMs] = [median(times.bare), median(times.shell), median(times.start)];
  return {
    bareSpawnMs,
    shellCallMs,
    jobStartMs,
    shellCallRatio: shellCallMs / bareSpawnMs,
    shellCallRatioToBash: shellCallMs / median(times.bash),
    jobStartRatio: jobStartMs / bareSpawnMs,
  };
}

function bareSpawn(shell: string): Promise<unknown> {
  const child = spawn(shell, ['-c', COMMAND], { stdio: ['ignore', 'pipe', 'pipe'] });
  return Promise.all([text(child.stdout), once(child, 'close')]);
}

async function flood(sandboxes: Sandboxes): Promise<Figures> {
  const spec = sandboxes.spec({ secrets: ['a-made-up-key'] });
  const opening = performance.now();
  const sandbox = await sandboxes.open(spec);
  const supervisorStartMs = performance.now() - opening;
  const pid = supervisorPid(spec.stateDir);
  const supervisorPssMb = megabytes(`/proc/${pid}/smaps_rollup`, 'Pss');
  const before = megabytes(`/proc/${pid}/status`, 'VmRSS');

  const command = `yes 'a line of a build log, of a usual length, with a number: 1234567890' | head -c ${GIGABYTE}; echo; echo the end`;
  await sandbox.start({ id: 'flood', command });
  const { durationMs, bytes } = await sandbox.wait('flood', { timeoutMs: 300_000 });
  const { output } = await sandbox.view('flood', { tail: 1 });
  if (bytes < GIGABYTE || output !== 'the end\n') throw new Error(`The flood ended at ${bytes} bytes with: ${output}`);
  const peak = megabytes(`/proc/${pid}/status`, 'VmHWM');
  const gigabyteGrowthMb = peak === null || before === null ? null : peak - before;
  return { supervisorStartMs, supervisorPssMb, gigabyteSeconds: durationMs / 1000, gigabyteGrowthMb };
}

function megabytes(file: string, field: string): number | null {
  if (!existsSync(file)) return null;
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readFileSync(file, 'utf8'))![1]) / 1024;
}
