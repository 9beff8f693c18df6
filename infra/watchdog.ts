import { AsyncLocalStorage } from 'node:async_hooks';

export class Hung extends Error {
  override readonly name = 'Hung';
}

const current = new AsyncLocalStorage<Watchdog>();

/**
 * Tells work that hangs from work that takes long. A heartbeat says only that the process lives. Here every long wait
 * says how long it may take, and work that outstays them all by `patienceMs` has hung.
 */
export class Watchdog {
  /** Counted in ticks, so that the time for which the machine slept is not held against the work. */
  private now = 0;
  private movedAt = 0;
  private readonly waits = new Set<{ what: string; until: number }>();
  private readonly barking = new AbortController();
  readonly signal: AbortSignal = this.barking.signal;

  constructor(readonly patienceMs: number) {}

  /** Fails with `Hung` without waiting for the work, which may never end. */
  watch<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.signal.addEventListener('abort', () => reject(this.signal.reason));
      current.run(this, work).then(resolve, reject);
    });
  }

  tick(ms: number): void {
    this.now += ms;
    const waits = [...this.waits];
    if (this.now <= Math.max(this.movedAt, ...waits.map(({ until }) => until)) + this.patienceMs) return;
    const what = waits.length > 0 ? `, waiting for ${waits.map((wait) => wait.what).join(' and ')}` : '';
    this.giveUp(`The step hung: nothing happened for ${Math.round(this.patienceMs / 60_000)} minutes${what}.`);
  }

  giveUp(reason: string): void {
    this.barking.abort(new Hung(reason));
  }

  async allow<T>(what: string, ms: number, waiting: Promise<T>): Promise<T> {
    const wait = { what, until: this.now + ms };
    this.waits.add(wait);
    try {
      return await waiting;
    } finally {
      this.waits.delete(wait);
      this.movedAt = this.now;
    }
  }
}

/** Marks a wait that ends by itself within `ms`. Its start and its end are signs of life. */
export function mayTake<T>(what: string, ms: number, waiting: Promise<T>): Promise<T> {
  return current.getStore()?.allow(what, ms, waiting) ?? waiting;
}

/** By when a program with no limit of its own has been given up, and should be ended. */
export function givenUpAfterMs(): number | undefined {
  const patienceMs = current.getStore()?.patienceMs;
  return patienceMs && patienceMs * 1.1;
}
