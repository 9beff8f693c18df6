import { Home } from '../../../infra/home';
import type { Invocation } from '../invocation';
import { print, printJson } from '../output';
import { stopEverything } from '../stop-everything';

export async function run(call: Invocation): Promise<number> {
  const stopped = await stopEverything(new Home());
  if (call.json) printJson({ stopped });
  else if (stopped.length === 0) print(['Nothing was running.']);
  else print([`Stopped: ${stopped.join(', ')}. Unfinished runs go on after septet up.`]);
  return 0;
}
