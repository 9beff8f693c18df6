import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 150_000;

export async function until(holds: () => unknown): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`This never came to hold: ${holds}`);
  }
}
