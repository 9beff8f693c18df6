import { ApplicationFailure, Context } from '@temporalio/activity';
import { z } from 'zod';
import { messageOf, UsageError } from '../../domain/errors';
import { DatabaseDown } from '../../infra/store/database';
import { Superseded } from '../../infra/store/transcripts';
import { GatewayError } from '../gateway/types';
import { openRun, type Host, type RunContext, type Step } from './context';
import { Stopwatch } from './stopwatch';

/** A cancellation arrives in the reply to a heartbeat, so this is also how quickly a run can be stopped. */
const HEARTBEAT_MS = 1000;
const BEATS_PER_SAVE = 3;
const MAX_FAULTS = 3;
const MAX_OUTAGE_DELAY_MS = 60_000;
const MAX_RETRY_AFTER_MS = 15 * 60_000;
const MAX_REASON_LENGTH = 2000;

/** Temporal counts attempts whatever ended them. These tell outages, which may go on for ever, from faults. */
const Tally = z.object({ outages: z.number(), faults: z.number() }).catch(() => ({ outages: 0, faults: 0 }));

/** Makes an activity that heartbeats, and that tells Temporal whether a failure is worth another attempt. */
export function durably<Args extends unknown[], Result>(
  host: Host,
  work: (context: RunContext, ...args: Args) => Promise<Result>,
): (step: Step, ...args: Args) => Promise<Result> {
  return async (step, ...args) => {
    const activity = Context.current();
    const signal = activity.cancellationSignal;
    const tally = Tally.parse(activity.info.heartbeatDetails);
    const stopwatch = new Stopwatch(host.store, step.runId, step.key);
    let beats = 0;
    const timer = setInterval(() => {
      activity.heartbeat(tally);
      if (++beats % BEATS_PER_SAVE === 0) void stopwatch.tick();
    }, HEARTBEAT_MS);
    let context: RunContext | undefined;
    try {
      context = await openRun(host, { ...step, signal, stopwatch });
      return await work(context, ...args);
    } catch (error) {
      if (signal.aborted) return await activity.cancelled;
      const failure = failureOf(error, context?.site.redact(messageOf(error)) ?? messageOf(error), tally);
      activity.heartbeat(tally);
      throw failure;
    } finally {
      clearInterval(timer);
      await stopwatch.tick();
    }
  };
}

function failureOf(error: unknown, text: string, tally: z.infer<typeof Tally>): ApplicationFailure {
  const message = text.slice(0, MAX_REASON_LENGTH);
  const type = error instanceof Error ? error.name : 'Error';
  if (error instanceof GatewayError) {
    const backoff = Math.min(1000 * 1.5 ** tally.outages++, MAX_OUTAGE_DELAY_MS);
    const nextRetryDelay = Math.round(Math.max(1000, Math.min(error.retryAfterMs ?? backoff, MAX_RETRY_AFTER_MS)));
    return ApplicationFailure.create({ message, type, nextRetryDelay });
  }
  if (error instanceof DatabaseDown || error instanceof Superseded) return ApplicationFailure.create({ message, type });
  if (/ENOSPC|No space left on device/.test(message)) {
    return ApplicationFailure.nonRetryable(`The disk is full. Free some space; septet gc helps. (${message})`, type);
  }
  const nonRetryable = error instanceof UsageError || ++tally.faults >= MAX_FAULTS;
  return ApplicationFailure.create({ message, type, nonRetryable });
}
