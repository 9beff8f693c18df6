import { Home } from '../../../infra/home';
import type { StackOptions } from '../../../infra/stack/daemon';
import { ensureDatabase } from '../../../infra/stack/database';
import { MIGRATIONS } from '../../../infra/store/migrations';
import { Store } from '../../../infra/store/store';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';

export async function run(call: Invocation): Promise<number> {
  await migrate({ home: new Home(), env: process.env, progress });
  if (call.json) printJson({ schema: MIGRATIONS.length });
  else print([`The database has schema version ${MIGRATIONS.length}.`]);
  return 0;
}

/** Whoever else uses the database. Only what an operator runs as a service, or this command, may do that. */
export async function migrate(stack: StackOptions): Promise<void> {
  await (await Store.open(await ensureDatabase(stack))).close();
}
