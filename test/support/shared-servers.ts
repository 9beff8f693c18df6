// One Temporal and one Postgres serve a whole run of Jest. The first suite that needs one starts it. A suite that must
// stay apart gets a database of its own, and each home has a task queue of its own.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Home } from '../../infra/home';
import { ensureDatabase, ensureServers } from '../../infra/stack';
import { ensurePrivateTemporal } from '../../infra/stack/temporal-server';
import { Database } from '../../infra/store/database';
import { createHome, type TestHome, type TestStack } from './stack';

const NAME = 'servers';

export const sharedHome = (): Home => new Home(join(process.env.TEST_RUN_FOLDER!, NAME));

function shared(): TestHome {
  if ('isUnitTest' in globalThis) throw new Error('A unit test needs no server. Move this one to test/e2e.');
  return createHome({ parent: process.env.TEST_RUN_FOLDER, name: NAME });
}

/** The URL of a new database. */
export async function emptyDatabase(): Promise<string> {
  const url = new URL(await ensureDatabase(shared()));
  const name = `suite_${randomBytes(6).toString('hex')}`;
  const server = new Database(url.href);
  await server.query(`create database ${name}`).finally(() => server.close());
  url.pathname = name;
  return url.href;
}

/** Points the home's environment at the shared servers. Only the worker is then its own, to kill or to stop. */
export async function onSharedServers(home: TestHome): Promise<TestStack> {
  const [databaseUrl, temporal] = await Promise.all([emptyDatabase(), ensurePrivateTemporal(shared())]);
  Object.assign(home.env, {
    SEPTET_DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: temporal.address,
    SEPTET_TEMPORAL_UI_URL: temporal.uiUrl,
  });
  return { ...home, servers: { databaseUrl, temporal } };
}

/** The home of the shared servers, whose worker serves several suites at once. It outlives each of them. */
export async function withSharedWorker(): Promise<TestStack> {
  const home = shared();
  return { ...home, servers: await ensureServers(home), stop: async () => undefined };
}
