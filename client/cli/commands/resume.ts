import { showReceipt } from '../answer';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => showReceipt(await septet.resume(call.args[0]), call));
}
