import { execFileSync } from 'node:child_process';
import { Septet } from '../client';
import { ensureDatabase } from '../infra/stack';
import { builtFile } from '../infra/stack/build';
import { Database } from '../infra/store/database';
import { Store } from '../infra/store/store';
import { storeRun } from '../test/client/stored-run';
import { createHome, type TestHome } from '../test/support/stack';

const ROUNDS = 15;

/** `list` and `status` with 10,000 stored runs against 1,000: as commands, and as the calls that a server makes. */
export async function measure(): Promise<Record<string, number>> {
  const homes = [createHome(), createHome()];
  const clients = homes.map(({ env }) => new Septet({ env }));
  try {
    await Promise.all([fill(homes[0]!, 1000), fill(homes[1]!, 10_000)]);
    const command = (side: number, ...args: string[]): unknown =>
      execFileSync(process.execPath, [builtFile('client/cli/main.js'), ...args], {
        env: homes[side]!.env,
        stdio: 'pipe',
      });
    const cases: Record<string, (side: number) => unknown> = {
      list: (side) => command(side, 'list'),
      status: (side) => command(side, 'status', 'run500x'),
      listCall: (side) => clients[side]!.list(),
      statusCall: (side) => clients[side]!.status('run500x'),
    };
    const figures: Record<string, number> = {};
    for (const [name, work] of Object.entries(cases)) {
      const times: number[][] = [[], []];
      for (let turn = 0; turn < 2 * ROUNDS; turn++) {
        const start = performance.now();
        await work(turn % 2);
        times[turn % 2]!.push(performance.now() - start);
      }
      const [few = NaN, many = NaN] = times.map((each) => each.sort((a, b) => a - b)[ROUNDS >> 1]);
      Object.assign(figures, { [`${name}Growth`]: many / few, [`${name}At10000Ms`]: many });
    }
    return figures;
  } finally {
    await Promise.all([...clients.map((client) => client.close()), ...homes.map((home) => home.stop())]);
  }
}

/** Each run is delivered, with 8 events and 30 charges. */
async function fill(test: TestHome, runs: number): Promise<void> {
  const url = await ensureDatabase(test);
  const [store, database] = [await Store.open(url), new Database(url)];
  for (let index = 0; index < runs; index++) await storeRun(store, { runId: `run${index}x`, host: test.home.id });
  await database.query(
    `insert into septet.charges (id, run_id, assignment, seat, model, lab, state, usd, unpriced_tokens, input)
     select gen_random_uuid(), id, 's1.r1.code', 'code', 'coder', 'one', 'settled', 0.01, 0, 1000
     from septet.runs, generate_series(1, 30)`,
  );
  await database.query('vacuum analyze');
  await Promise.all([store.close(), database.close()]);
}
