import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { closeSandboxesUnder } from '../activities/workspace/sandboxes';
import type { Home } from '../infra/home';
import { stopStack } from '../infra/stack';

/** Ends every process of the home, and returns the names of the daemons that ran. */
export async function stopEverything(home: Home): Promise<string[]> {
  // Supervisors outlive a worker on purpose. They go last, so that no worker is left to start another.
  const stopped = await stopStack(home);
  const runsDir = home.runDir('');
  const runs = existsSync(runsDir) ? readdirSync(runsDir) : [];
  await Promise.all(runs.map((run) => closeSandboxesUnder(join(home.runDir(run), 'jobs'))));
  return stopped;
}
