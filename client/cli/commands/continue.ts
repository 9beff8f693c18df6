import type { ContinueOptions } from '../../types';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { showStarted } from '../started';

export function run(call: Invocation): Promise<number> {
  // A lone argument of several words can be no run's id.
  const [name, text] = call.args.length === 1 && /\S\s+\S/.test(call.args[0]!) ? [undefined, ...call.args] : call.args;
  const { attach, catchUp, from, approvePlan, quick } = call.options as ContinueOptions;
  return withSeptet(call, async (septet) =>
    showStarted(septet, await septet.continue(name, { text, attach, catchUp, from, approvePlan, quick }), call),
  );
}
