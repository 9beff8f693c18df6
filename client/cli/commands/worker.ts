import { resolve } from 'node:path';
import { loadConfig } from '../../../infra/config';
import { Home } from '../../../infra/home';
import { registerForegroundWorker } from '../../../infra/stack/worker';
import { runWorker } from '../../../workers/worker';
import type { Invocation } from '../invocation';
import { migrate } from './migrate';

export async function run(call: Invocation): Promise<number> {
  const home = new Home();
  // A mistake in the file should stop the worker now, not its first run.
  loadConfig({ file: call.config, home, env: process.env });
  await registerForegroundWorker(home, process.env);
  if (process.env.SEPTET_DATABASE_URL) await migrate({ home, env: process.env });
  await runWorker({ home, env: process.env, configFile: call.config && resolve(call.config) });
  return 0;
}
