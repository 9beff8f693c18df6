import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { closeSandboxesUnder } from '../activities/workspace/sandboxes';
import type { Home } from '../infra/home';
import { stopStack } from '../infra/stack';
import { recordDown } from '../infra/stack/choices';

/** Ends every process of the home, and returns the names of the daemons that ran. */
export async function stopEverything(home: Home): Promise<string[]> {
  recordDown(home);
  // Supervisors outlive a worker on purpose. They go last, so that no worker is left to start another.
  const stopped = await stopStack(home);
  // Runs and `septet gate` keep their sites side by side; a gate that was killed has left its supervisors.
  const parents = ['runs', 'gates'].map((name) => join(home.dir, name)).filter(existsSync);
  const sites = parents.flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));
  await Promise.all(sites.map((site) => closeSandboxesUnder(join(site, 'jobs'))));
  return stopped;
}
