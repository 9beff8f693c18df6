import { execFileSync } from 'node:child_process';
import { ensureDatabase } from '../infra/stack';
import { builtFile } from '../infra/stack/build';
import { Store } from '../infra/store/store';
import { storeRun } from '../test/client/stored-run';
import { createHome } from '../test/support/stack';

const STORED_RUNS = 1000;
const ROUNDS = 15;

/** The goals: --help within twice a bare Node's time plus 50 ms, and status within ten times. */
export async function measure(): Promise<Record<string, number | null>> {
  const test = createHome();
  try {
    const store = await Store.open(await ensureDatabase(test));
    for (let index = 0; index < STORED_RUNS; index++)
      await storeRun(store, { runId: `run${index}`, host: test.home.id });
    await store.close();

    const main = builtFile('client/cli/main.js');
    const sides = [
      ['-e', '0'],
      [main, '--help'],
      [main, 'status'],
    ].map((args) => ({ args, times: [] as number[] }));
    for (let round = 0; round < ROUNDS; round++) {
      for (const { args, times } of sides) {
        const start = performance.now();
        execFileSync(process.execPath, args, { env: test.env });
        times.push(performance.now() - start);
      }
    }
    const [nodeMs = NaN, helpMs = NaN, statusMs = NaN] = sides.map(
      ({ times }) => times.sort((a, b) => a - b)[ROUNDS >> 1],
    );
    return { helpBeyondTwiceNodeMs: helpMs - 2 * nodeMs, statusVsNode: statusMs / nodeMs, nodeMs, helpMs, statusMs };
  } finally {
    await test.stop();
  }
}
