import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson } from '../output';
import { endingLines } from '../terminal/notices';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const view = await septet.cancel(call.args[0] ?? '');
    const cancelled = view.status === 'cancelled';
    if (call.json) printJson(view);
    else print([...(cancelled ? [] : ['Nothing was cancelled: the run had ended.']), ...endingLines(view, lookOf())]);
    return cancelled && !view.failure ? 0 : 1;
  });
}
