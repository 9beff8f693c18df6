// Dozens of builds at once starve each other's tests into timeouts, and the servers of their heartbeats.
import { once } from 'node:events';
import { availableParallelism, cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { mayTake } from '../../infra/watchdog';

const LOOK_MS = 200;

export interface Machine {
  cores: number;
  /** Summed over the cores, since some fixed time. */
  idleMs(): number;
  /** So that tests which never end cannot hold up all others. */
  longestWaitMs: number;
}

const THIS_MACHINE: Machine = {
  cores: availableParallelism(),
  idleMs: () => cpus().reduce((sum, { times }) => sum + times.idle, 0),
  longestWaitMs: 30_000,
};

/** Starts work in the order of its coming: two for each core at once, and more only while a core is idle. */
export class Crowding {
  private running = 0;
  private line = Promise.resolve();

  constructor(private readonly machine = THIS_MACHINE) {}

  async run<T>(work: () => Promise<T>, signal: AbortSignal = new AbortController().signal): Promise<T> {
    signal.throwIfAborted();
    const admitted = (this.line = this.line.then(() => this.admit(signal)));
    try {
      await mayTake('other gates to end', Infinity, Promise.race([admitted, once(signal, 'abort')]));
      signal.throwIfAborted();
      return await work();
    } finally {
      void admitted.then(() => this.running--);
    }
  }

  private async admit(signal: AbortSignal): Promise<void> {
    const { cores, idleMs, longestWaitMs } = this.machine;
    for (let waited = 0; this.running >= 2 * cores && waited < longestWaitMs && !signal.aborted; waited += LOOK_MS) {
      const before = idleMs();
      await sleep(LOOK_MS);
      if (idleMs() - before > LOOK_MS / 2) break;
    }
    this.running++;
  }
}
