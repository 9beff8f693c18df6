import { printable } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { print, printJson } from '../output';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const removed = await septet.remove(call.args[0] ?? '');
    const { runId, warning } = removed;
    if (call.json) printJson(removed);
    else
      print([`Run ${runId} is forgotten. Its branch, if it has one, stays.`, ...(warning ? [printable(warning)] : [])]);
    return 0;
  });
}
