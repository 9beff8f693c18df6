// Many runs at once on one worker.
import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { listFromProc } from '../infra/process-table';
import { latch, type TestRun } from '../test/support/runs';
import type { Asked } from '../test/support/team';
import { type Figures, timed } from './harness/figures';
import { delivery, onStack, paced, work } from './harness/workload';

const RUNS = 200;
const REPLY_MS = 1000;
const SAMPLE_MS = 3000;
const LONGEST_HOLD_MS = 15 * 60_000;
/** The models hold their replies back, which is no stall. */
const config = { gateway: { byteStall: '20m', outputStall: '20m' } };

export function measure(): Promise<Figures> {
  return onStack(async (rig) => {
    const worker = rig.stack.pids().worker!;
    const sampling: Promise<Memory>[] = [];
    const sample = (): unknown => existsSync('/proc/self/smaps_rollup') && sampling.push(memoryOf(worker));
    const sampler = setInterval(sample, SAMPLE_MS);

    // No run hands off until every run has its sandbox open, so they are truly at once, and memory is at its worst.
    const script = work(1);
    const everyone = latch();
    let atOnce = 0;
    setTimeout(everyone.open, LONGEST_HOLD_MS).unref();
    const code = async (asked: Asked) => {
      if (asked.step === 3) {
        if (++atOnce === RUNS) setTimeout(everyone.open, SAMPLE_MS);
        await everyone.opened;
      }
      return script.code!(asked);
    };
    const together = everyone.opened.then(() => atOnce);

    const [wallMs, retried] = await timed(() =>
      Promise.all(
        Array.from({ length: RUNS }, async () => {
          const run = await rig.start({ config, script: paced(REPLY_MS, { ...script, code }) });
          await delivery(run);
          return hadRetry(run);
        }),
      ),
    ).finally(() => clearInterval(sampler));

    const samples = await Promise.all(sampling);
    const peak = (part: (memory: Memory) => number): number | Error =>
      samples.length > 0 ? Math.max(...samples.map(part)) : new Error('Memory is read from /proc, as Linux has it.');
    return {
      concurrentRuns: Math.min(await together, retried.filter((yes) => !yes).length),
      peakMB: peak(({ workerMB, sandboxesMB }) => workerMB + sandboxesMB),
      peakWorkerMB: peak(({ workerMB }) => workerMB),
      peakSandboxesMB: peak(({ sandboxesMB }) => sandboxesMB),
      loadWallMs: wallMs,
    };
  });
}

/** A missed heartbeat shows in the history as a later attempt. */
async function hadRetry({ handle }: TestRun): Promise<boolean> {
  const { events } = await handle.fetchHistory();
  const retries = events!
    .flatMap((event) => event.activityTaskStartedEventAttributes ?? [])
    .filter(({ attempt }) => attempt! > 1);
  for (const { lastFailure } of retries) console.error(`${handle.workflowId} retried a step: ${lastFailure?.message}`);
  return retries.length > 0;
}

interface Memory {
  workerMB: number;
  sandboxesMB: number;
}

/** A sandbox is its supervisor, bubblewrap, and the shell that starts commands. */
async function memoryOf(worker: number): Promise<Memory> {
  const all = listFromProc('/proc');
  const childrenOf = (parents: number[]): number[] =>
    all.filter(({ parent }) => parents.includes(parent)).map(({ pid }) => pid);
  const named = (name: string) => (pid: number) => read(pid, 'cmdline').includes(name);
  const supervisors = childrenOf([worker]).filter(named('supervisor'));
  const spawners = childrenOf([worker]).filter(named('spawner'));
  const launchers = childrenOf(supervisors);
  const sandboxes = [...supervisors, ...launchers, ...childrenOf(launchers.filter(named('bwrap')))];
  return { workerMB: await pssMB([worker, ...spawners]), sandboxesMB: await pssMB(sandboxes) };
}

/** The proportional set size counts a shared page, such as one of Node's own code, once in all. */
async function pssMB(pids: number[]): Promise<number> {
  // The kernel walks each process's pages for this, which must not hold up the models that run here.
  const texts = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/smaps_rollup`, 'utf8').catch(() => '')));
  return texts.reduce((sum, text) => sum + Number(/^Pss:\s+(\d+)/m.exec(text)?.[1] ?? 0), 0) / 1024;
}

/** A process can end at any moment. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
