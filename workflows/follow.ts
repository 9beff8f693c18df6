import type { Ending } from '../domain/run/journal';
import type { Run } from './steps';

/** Looks at a pull request until it is merged or closed. Between two looks there is only a timer, which outlives a reboot. */
export async function follow(run: Run): Promise<Ending> {
  for (;;) {
    const { ended, ask, restMs } = await run.activity('Look', (host, call) => host.look(call));
    if (ended) return run.end({ status: ended });
    // The looks go on under a question, since the pull request may end before anybody answers.
    if (ask) run.offer(ask);
    await run.rest(restMs);
  }
}
