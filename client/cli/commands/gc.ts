import { Connections } from '../../connections';
import { count, printable } from '../../wording';
import { collectGarbage } from '../collect-garbage';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';

export async function run(call: Invocation): Promise<number> {
  const connections = new Connections({ progress });
  try {
    const { freed, kept } = await collectGarbage(connections.home, await connections.store());
    if (call.json) printJson({ freed, kept });
    else {
      const keptLines = kept.map(({ dir, why }) => printable(`Kept ${dir}: ${why}.`));
      print([`Freed the workspaces and logs of ${count(freed.length, 'run')}.`, ...keptLines]);
    }
    return 0;
  } finally {
    await connections.close();
  }
}
