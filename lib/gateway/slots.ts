import { after } from './timer';

interface Waiter {
  since: number;
  granted(): void;
}

/** Limits how many requests one model has at once. The request that has waited longest goes next. */
export class Slots {
  private limit = Infinity;
  private busy = 0;
  private queue: Waiter[] = [];

  resize(limit = Infinity): void {
    this.limit = limit;
    this.grant();
  }

  tryTake(): boolean {
    if (this.busy >= this.limit) return false;
    this.busy++;
    return true;
  }

  release(): void {
    this.busy--;
    this.grant();
  }

  /** Grants at once if a slot is free. */
  join(waiter: Waiter): void {
    this.queue.splice(this.queue.findLastIndex(({ since }) => since <= waiter.since) + 1, 0, waiter);
    this.grant();
  }

  leave(waiter: Waiter): void {
    this.queue = this.queue.filter((other) => other !== waiter);
  }

  private grant(): void {
    while (this.queue.length > 0 && this.tryTake()) this.queue.shift()?.granted();
  }
}

interface Wait<T> {
  first: T;
  standbys: T[];
  /** When the request arrived, on `performance.now()`'s clock. */
  since: number;
  /** How long only the first choice will do. */
  patienceMs: number;
  signal: AbortSignal;
}

/** Resolves with the choice whose slot is now taken. Out of patience, the request stands in every queue at once. */
export function waitForSlot<T extends { slots: Slots }>(wait: Wait<T>): Promise<T> {
  const { first, standbys, since, patienceMs, signal } = wait;
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const places = new Map<Slots, Waiter>();
    let waiting = true;
    const stop = (): void => {
      waiting = false;
      clearTimeout(patience);
      signal.removeEventListener('abort', abort);
      for (const [slots, waiter] of places) slots.leave(waiter);
    };
    const abort = (): void => {
      stop();
      reject(signal.reason);
    };
    const join = (choice: T): void => {
      if (!waiting) return;
      const granted = (): void => {
        stop();
        resolve(choice);
      };
      const waiter = { since, granted };
      places.set(choice.slots, waiter);
      choice.slots.join(waiter);
    };
    const patience = after(since + patienceMs - performance.now(), () => standbys.forEach(join));
    signal.addEventListener('abort', abort);
    join(first);
  });
}
