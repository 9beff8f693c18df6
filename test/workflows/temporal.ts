// As much of @temporalio/workflow as the workflow uses, with the order of all events in the hands of a test.
// A real server cannot be seeded, and takes a second for each continue-as-new.
import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';
import { ActivityFailure, ApplicationFailure, CancelledFailure, TemporalFailure } from '@temporalio/common';

export {
  ActivityFailure,
  ApplicationFailure,
  defaultPayloadConverter,
  rootCause,
  TimeoutFailure,
} from '@temporalio/common';

const scopes = new AsyncLocalStorage<CancellationScope>();
const stored = <T>(value: T): T => value && JSON.parse(JSON.stringify(value));
let current: Execution;

export class Execution {
  /** What may happen next, in any order: a timer fires, an activity goes on, or its result arrives. */
  readonly ready: (() => void)[] = [];
  readonly conditions = new Set<() => boolean>();
  readonly handlers = new Map<string, (...args: unknown[]) => void>();
  readonly root = new CancellationScope(true, null);
  historyLength = 0;
  ended?: { result?: unknown; error?: unknown };

  constructor(
    readonly runId: string,
    readonly activities: Record<string, (...args: any[]) => Promise<unknown>>,
  ) {}

  start(workflow: () => Promise<unknown>): void {
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    current = this;
    scopes.run(this.root, workflow).then(
      (result) => (this.ended = { result }),
      (error) => (this.ended = { error }),
    );
  }

  /** Runs the workflow until it waits. */
  async settle(): Promise<void> {
    do await setImmediate();
    while (!this.ended && [...this.conditions].some((unblock) => unblock()));
  }
}

/** Lets anything else happen first. What an execution leaves paused when it ends never goes on. */
export const pause = (): Promise<void> => new Promise((resolve) => current.ready.push(resolve));

export class CancellationScope {
  readonly onCancel = new Set<() => void>();
  consideredCancelled = false;

  constructor(cancellable = true, parent: CancellationScope | null = CancellationScope.current()) {
    if (!cancellable || !parent) return;
    this.consideredCancelled = parent.consideredCancelled;
    parent.onCancel.add(() => this.cancel());
  }

  static current = (): CancellationScope => scopes.getStore()!;
  static nonCancellable = <T>(work: () => Promise<T>) => new CancellationScope(false).run(work);
  run = <T>(work: () => Promise<T>): Promise<T> => scopes.run(this, work);

  cancel(): void {
    this.consideredCancelled = true;
    for (const cancel of this.onCancel) cancel();
  }
}

function cancellable<T>(work: () => Promise<T>): Promise<T> {
  const scope = CancellationScope.current();
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new CancelledFailure('Cancelled'));
    if (scope.consideredCancelled) return cancel();
    scope.onCancel.add(cancel);
    work().then(resolve, reject);
  });
}

export const sleep = (): Promise<void> => cancellable(pause);

export function condition(holds: () => boolean, timeout?: string): Promise<boolean> {
  const { conditions, ready } = current;
  return cancellable(
    () =>
      new Promise((resolve) => {
        const unblock = () => holds() && (conditions.delete(unblock), resolve(true), true);
        conditions.add(unblock);
        if (timeout) ready.push(() => resolve(false));
      }),
  );
}

function proxy({ cancellationType }: { cancellationType?: string }): object {
  const call = async (name: string, args: unknown[]) => {
    current.historyLength += 3;
    await pause();
    try {
      return stored(await current.activities[name]!(...stored(args)));
    } catch (error) {
      const cause = error instanceof TemporalFailure ? error : ApplicationFailure.fromError(error);
      throw new ActivityFailure('Activity task failed', name, name, undefined, undefined, cause);
    } finally {
      await pause();
    }
  };
  const waits = () => cancellationType && !CancellationScope.current().consideredCancelled;
  const activity =
    (name: string) =>
    (...args: unknown[]) =>
      waits() ? call(name, args) : cancellable(() => call(name, args));
  return new Proxy({}, { get: (_, name: string) => activity(name) });
}

export { proxy as proxyActivities, proxy as proxyLocalActivities };
export const ActivityCancellationType = { WAIT_CANCELLATION_COMPLETED: 'wait' };

export class ContinueAsNew extends Error {
  constructor(readonly input: unknown) {
    super();
  }
}

export const makeContinueAsNewFunc = () => (input: unknown) => Promise.reject(new ContinueAsNew(stored(input)));
export const isCancellation = (error: any): boolean => [error, error?.cause].some((e) => e instanceof CancelledFailure);
export const workflowInfo = () => ({ taskQueue: 'fleet', runId: current.runId, historyLength: current.historyLength });
export const defineSignal = (name: string) => name;
export const setHandler = (name: string, handler: () => void) => void current.handlers.set(name, handler);
export const setDefaultSignalHandler = () => undefined;
export { defineSignal as defineQuery, defineSignal as defineUpdate };
export const setCurrentDetails = () => undefined;
export const upsertMemo = () => undefined;
