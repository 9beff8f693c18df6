// Nothing of a run runs unconfined unless the person chose that: in the configuration, or for this run on this host.
import { keyed } from '../../infra/store/journal';
import { mayTake } from '../../infra/watchdog';
import { isConfined, NoSandbox } from '../../lib/sandbox/sandbox';
import { configOf, type RunContext } from './context';

const INSTALL_MS = 15 * 60_000;
const UNCONFINED = 'Commands run unconfined: they can read and write whatever you can, and reach the network.';

/** The workflow knows it by its name, and asks. */
class LeaveNeeded extends Error {
  override readonly name = 'LeaveNeeded';
}

/** Every step looks, before any code runs or any model is called: the run may have moved, or the sandbox have broken. */
export function confined<Args extends unknown[], Result>(
  work: (context: RunContext, ...args: Args) => Promise<Result>,
): typeof work {
  return async (context, ...args) => {
    const { config, home, record, store, runId, run, hold } = context;
    try {
      const hasSandbox = await mayTake(
        'a sandbox to be installed',
        INSTALL_MS,
        isConfined(config.sandbox.mode, { home }),
      );
      if (!hasSandbox && !record.warnings.has(UNCONFINED)) {
        await store.journal.append(runId, keyed('unconfined', [{ type: 'warned', warnings: [UNCONFINED] }]), hold);
      }
      return await work(context, ...args);
    } catch (error) {
      const mayAsk = error instanceof NoSandbox && configOf(context, run).sandbox.mode === 'auto';
      throw mayAsk ? new LeaveNeeded(error.problem) : error;
    }
  };
}
