import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Home } from '../../../infra/home';
import { stopStack } from '../../../infra/stack';
import { recordDown } from '../../../infra/stack/choices';
import { closeSandboxesUnder } from '../../../lib/workspace/sandboxes';
import type { Invocation } from '../invocation';
import { print, printJson } from '../output';

export async function run(call: Invocation): Promise<number> {
  const home = new Home();
  recordDown(home);
  // Supervisors outlive a worker on purpose. They go last, so that no worker is left to start another.
  const stopped = await stopStack(home);
  // Runs and `septet gate` keep their work areas side by side; a gate that was killed has left its supervisors.
  const parents = ['runs', 'gates'].map((name) => join(home.dir, name)).filter(existsSync);
  const areas = parents.flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));
  await Promise.all(areas.map((area) => closeSandboxesUnder(join(area, 'jobs'))));
  if (call.json) printJson({ stopped });
  else if (stopped.length === 0) print(['Nothing was running.']);
  else print([`Stopped: ${stopped.join(', ')}. Unfinished runs go on after septet up.`]);
  return 0;
}
