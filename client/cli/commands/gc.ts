import { forgetOldRuns, removeForgottenFolders } from '../../../activities/run/forget';
import { UsageError } from '../../../domain/errors';
import { Connections } from '../../connections';
import { count, printable } from '../../wording';
import { collectGarbage, freeCache } from '../collect-garbage';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';

export async function run(call: Invocation): Promise<number> {
  if (process.env.SEPTET_URL) {
    throw new UsageError("gc frees this machine's disk, and with SEPTET_URL no run is here. Use it on each worker.");
  }
  const connections = new Connections({ config: call.config, progress });
  try {
    const { home, env, configFile } = connections;
    const services = { store: await connections.store(), home, env, configFile };
    if (call.options.cache) await freeCache(home, services.store);
    await removeForgottenFolders(services);
    const forgotten = await forgetOldRuns({ ...services, withTemporal: (work) => connections.withTemporal(work) });
    const { freed, kept } = await collectGarbage(home, services.store);
    if (call.json) printJson({ freed, kept, forgotten });
    else {
      print([
        `Freed the workspaces and logs of ${count(freed.length, 'run')}${call.options.cache ? ', and the cache' : ''}.`,
        ...(forgotten.length > 0 ? [`Forgot ${count(forgotten.length, 'run')} past the retention.`] : []),
        ...kept.map(({ dir, why }) => printable(`Kept ${dir}: ${why}.`)),
      ]);
    }
    return 0;
  } finally {
    await connections.close();
  }
}
