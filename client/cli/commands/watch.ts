import { withSeptet } from '../client';
import { exitCodeOf, follow } from '../follow';
import type { Invocation } from '../invocation';
import { interruptibly, printJson } from '../output';
import { rememberShown } from '../shown';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    let view = await septet.status(call.args[0]);
    if (!call.json) return exitCodeOf(await follow(septet, view.runId, { json: false, joining: true }));
    return interruptibly(async (signal) => {
      for await (view of septet.watch(view.runId, { signal })) {
        rememberShown(view);
        printJson(view);
      }
      return exitCodeOf(view);
    });
  });
}
