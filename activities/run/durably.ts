import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf, UsageError } from '../../domain/errors';
import { Mismatch, type Hold, type Marked } from '../../domain/run/hold';
import type { Home } from '../../infra/home';
import { isFull } from '../../infra/stack/disk';
import { DatabaseDown } from '../../infra/store/database';
import type { Store } from '../../infra/store/store';
import { Superseded } from '../../infra/store/transcripts';
import { Hung, Watchdog } from '../../infra/watchdog';
import { ForgeDown } from '../../lib/forge/types';
import { GatewayError } from '../../lib/gateway/types';
import { OverDay } from '../seats/over-limit';
import { confined } from './confinement';
import {
  openRun,
  type Attempt,
  type configOf,
  type WorkerServices,
  type RunContext,
  type ActivityCall,
} from './context';
import { Stopwatch } from './stopwatch';

/** A cancellation arrives in the reply to a heartbeat, so this is also how quickly a run can be stopped. */
const HEARTBEAT_MS = 1000;
const BEATS_PER_SAVE = 3;
const BEATS_TO_STOP = 30;
const PATIENCE_MS = 3 * 60_000;
const JOURNAL_TRIES = 3;
const MAX_OUTAGE_DELAY_MS = 60_000;
const MAX_RETRY_AFTER_MS = 15 * 60_000;
const MAX_REASON_LENGTH = 2000;

type Activity<Args extends unknown[], Result> = (call: ActivityCall, ...args: Args) => Promise<Marked<Result>>;

/** Makes an activity of work on a run's files, whose time is counted. */
export function durably<Args extends unknown[], Result>(
  host: WorkerServices,
  work: (context: RunContext, ...args: Args) => Promise<Result>,
  configFor?: typeof configOf,
): Activity<Args, Result> {
  return beating(host, async ({ runId, key, hold, signal }, opened, ...args: Args) => {
    const stopwatch = (opened.stopwatch = new Stopwatch(host.store, runId, key));
    const context = await openRun(host, { runId, key, hold, signal, stopwatch }, configFor);
    opened.area = context.area;
    // A step with a configuration of its own only keeps a cancelled run's files, which nothing may hold up.
    return (configFor ? work : confined(work))(context, ...args);
  });
}

/**
 * Makes an activity that heartbeats, and that tells Temporal whether a failure is an outage, to be waited out.
 * What the work puts in `opened` is kept up and used even if the work hangs.
 */
export function beating<Args extends unknown[], Result>(
  host: WorkerServices,
  work: (attempt: Attempt, opened: Partial<Pick<RunContext, 'stopwatch' | 'area'>>, ...args: Args) => Promise<Result>,
): Activity<Args, Result> {
  // What seemed to hang may only be slow, as the clone of a huge repository is. So each time the run gets twice as long.
  const patience = new Map<string, number>();
  return async (call, ...args) => {
    const activity = Context.current();
    const cancellation = activity.cancellationSignal;
    const watchdog = new Watchdog(patience.get(call.runId) ?? PATIENCE_MS);
    const signal = AbortSignal.any([cancellation, watchdog.signal]);
    const opened: Parameters<typeof work>[1] = {};
    let [beats, beatsSinceCancel] = [0, 0];
    const timer = setInterval(() => {
      activity.heartbeat();
      if (++beats % BEATS_PER_SAVE === 0) void opened.stopwatch?.tick();
      watchdog.tick(HEARTBEAT_MS);
      if (cancellation.aborted && ++beatsSinceCancel > BEATS_TO_STOP) watchdog.giveUp('The step did not stop.');
    }, HEARTBEAT_MS);
    try {
      return await watchdog.watch(() =>
        held(host.store, call.hold, (hold) => work({ ...host, ...call, hold, signal }, opened, ...args)),
      );
    } catch (error) {
      if (cancellation.aborted) return await activity.cancelled;
      if (error instanceof Hung) patience.set(call.runId, 2 * watchdog.patienceMs);
      throw failureOf(
        error,
        opened.area?.redact(messageOf(error)) ?? messageOf(error),
        activity.info.attempt,
        host.home,
      );
    } finally {
      clearInterval(timer);
      await opened.stopwatch?.tick();
    }
  };
}

/** Makes an activity of work on the journal. It waits out an outage of Postgres, and gives any other fault three tries. */
export function onJournal<Args extends unknown[], Result>(
  { store }: WorkerServices,
  work: (hold: Hold, ...args: Args) => Promise<Result>,
  before?: (hold: Hold, ...args: Args) => Promise<void>,
): (hold: Hold, ...args: Args) => Promise<Marked<Result>> {
  return async (hold, ...args) => {
    try {
      await before?.(hold, ...args);
      return await held(store, hold, (now) => work(now, ...args));
    } catch (error) {
      if (error instanceof DatabaseDown) throw error;
      if (error instanceof Mismatch) throw ApplicationFailure.nonRetryable(error.message, error.name);
      const message = `The journal cannot be read or written: ${messageOf(error).slice(0, MAX_REASON_LENGTH)}`;
      throw ApplicationFailure.create({ message, nonRetryable: Context.current().info.attempt >= JOURNAL_TRIES });
    }
  };
}

/** The work counts only if the journal holds all that the workflow has seen, before it and after it. */
async function held<T>(store: Store, given: Hold, work: (hold: Hold) => Promise<T>): Promise<Marked<T>> {
  const hold = { ...given, mark: await store.journal.check(given) };
  const value = await work(hold);
  return { value, mark: await store.journal.check(hold) };
}

/** How long Temporal is told to wait after an attempt that met an outage. */
export function retryDelayMs({ retryAfterMs }: GatewayError | ForgeDown, attempt: number): number {
  const backoff = Math.min(1000 * 1.5 ** (attempt - 1), MAX_OUTAGE_DELAY_MS);
  return Math.round(Math.max(1000, Math.min(retryAfterMs ?? backoff, MAX_RETRY_AFTER_MS)));
}

function failureOf(error: unknown, text: string, attempt: number, home: Home): ApplicationFailure {
  const message = text.slice(0, MAX_REASON_LENGTH);
  const type = error instanceof Error ? error.name : 'Error';
  if (error instanceof GatewayError || error instanceof ForgeDown) {
    return ApplicationFailure.create({ message, type, nextRetryDelay: retryDelayMs(error, attempt) });
  }
  if (error instanceof DatabaseDown || error instanceof Superseded) return ApplicationFailure.create({ message, type });
  if (error instanceof Mismatch) return ApplicationFailure.nonRetryable(message, type);
  if (error instanceof OverDay) return ApplicationFailure.nonRetryable(message, type, error.usd);
  // A program that finds the disk full often cannot even write down why it failed.
  if (isFull(home) || /ENOSPC|EDQUOT|No space left on device|Out of diskspace|quota exceeded/i.test(message)) {
    const reason = `The disk is full. Free some space; septet gc helps. (${message})`;
    return ApplicationFailure.nonRetryable(reason, UsageError.name);
  }
  return ApplicationFailure.nonRetryable(message, type);
}
