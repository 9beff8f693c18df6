import { workflowInfo } from '@temporalio/workflow';
import type { Hold, Marked } from '../domain/run/hold';
import { decoded } from './payloads';

/** Every activity is called through this, so none runs on a journal that lacks what this execution has seen. */
export class Holder {
  hold: Hold;

  constructor(runId: string) {
    this.hold = { runId, execution: workflowInfo().runId, mark: { events: 0 } };
  }

  async call<T>(activity: (hold: Hold) => Promise<Marked<T>>): Promise<T> {
    const { value, mark } = decoded(await activity(this.hold), 'mark', "An activity's result");
    if (mark.events > this.hold.mark.events) this.hold = { ...this.hold, mark };
    return value;
  }
}
