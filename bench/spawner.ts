// Whether the worker's helper for starting programs pays: git commands from a process of a busy worker's size.
import { builtFile } from '../infra/stack/build';
import type { Figures } from './harness/figures';

const WORKER_MB = 400;
const CALLS = 100;

export async function measure(): Promise<Figures> {
  const { delegatePrograms, runProgram } = await import(builtFile('infra/spawner.js'));
  const ballast = Buffer.alloc(WORKER_MB * 1e6, 1);
  const perCall = async (): Promise<number> => {
    const start = performance.now();
    for (let call = 0; call < CALLS; call++) await runProgram({ command: ['git', '--version'], env: process.env });
    return (performance.now() - start) / CALLS;
  };
  const directMs = await perCall();
  delegatePrograms();
  const delegatedMs = await perCall();
  return { spawnerSpeedup: directMs / delegatedMs, directMs, delegatedMs, ballastMB: ballast.length / 1e6 };
}
