import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { printJson } from '../output';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const { runId } = await septet.status(call.args[0]);
    const markdown = await septet.report(runId);
    if (call.json) printJson({ runId, markdown });
    else process.stdout.write(markdown);
    return 0;
  });
}
