import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../infra/home';
import { stopStack } from '../../infra/stack';
import { recordDown } from '../../infra/stack/choices';
import { closeSandboxesUnder } from '../../lib/workspace/sandboxes';

/** Ends every process of the home, and returns the names of the daemons that ran. */
export async function stopEverything(home: Home): Promise<string[]> {
  recordDown(home);
  // Supervisors outlive a worker on purpose. They go last, so that no worker is left to start another.
  const stopped = await stopStack(home);
  // Runs and `septet gate` keep their work areas side by side; a gate that was killed has left its supervisors.
  const parents = ['runs', 'gates'].map((name) => join(home.dir, name)).filter(existsSync);
  const areas = parents.flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));
  await Promise.all(areas.map((area) => closeSandboxesUnder(join(area, 'jobs'))));
  return stopped;
}
