import type { ReviewOptions } from '../../types';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { showStarted } from '../started';

export function run(call: Invocation): Promise<number> {
  const { repo, base, withChanges, description, excuse, post, authorLab } = call.options as ReviewOptions & {
    authorLab?: string[];
  };
  const options = { target: call.args[0], repo, base, withChanges, description, excuse, post, authorLabs: authorLab };
  return withSeptet(call, async (septet) => showStarted(septet, await septet.review(options), call));
}
