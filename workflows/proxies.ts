import {
  ActivityCancellationType,
  proxyActivities,
  proxyLocalActivities,
  type LocalActivityOptions,
} from '@temporalio/workflow';
import type { HostActivities, RecordActivities } from '../activities';
import { hostQueue } from '../domain/questions/signals';

/**
 * Work on the run's files. Temporal retries an outage or a crash for as long as it takes, since a retry resumes where
 * the last attempt stopped. Any other fault comes back to the workflow, which counts them.
 */
export function onHost({ host, moveAfterMs }: { host: string; moveAfterMs?: number }, summary: string): HostActivities {
  return proxyActivities<HostActivities>({
    taskQueue: hostQueue(host),
    summary,
    // This is how a run learns that its host is lost: no worker takes the step, or its retry, from the queue.
    scheduleToStartTimeout: moveAfterMs,
    startToCloseTimeout: '7 days',
    heartbeatTimeout: '10 seconds',
    // No backoff, so that a crash after a long outage is still over in seconds. An outage names its own delay.
    retry: { initialInterval: '1 second', backoffCoefficient: 1 },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}

/** Reads and writes of the journal. They need only Postgres, so questions and answers go on while a host is lost. */
export const journal = new Proxy({} as RecordActivities, {
  get(_, name: keyof RecordActivities) {
    const summary = `Journal: ${name.replace(/[A-Z]/g, ' $&').toLowerCase()}`;
    return proxyLocalActivities<RecordActivities>({ ...ON_JOURNAL, summary })[name];
  },
});

const ON_JOURNAL: LocalActivityOptions = {
  startToCloseTimeout: '30 seconds',
  // Each retry adds to the history, so they thin out: a short outage is soon over, and a week's does not fill it.
  retry: { initialInterval: '500 milliseconds', backoffCoefficient: 1.25, maximumInterval: '2 minutes' },
  localRetryThreshold: '1 second',
};

/**
 * A local activity runs before Temporal has stored the workflow's decision. A question shown that way could, after a
 * crash, be answered before the workflow had opened it again, and the answer would decide nothing.
 */
export const { openQuestion } = proxyActivities<Pick<RecordActivities, 'openQuestion'>>({
  summary: 'Ask the person',
  startToCloseTimeout: '10 seconds',
  retry: { initialInterval: '1 second', backoffCoefficient: 1 },
});

export const { waitForPlace } = proxyActivities<Pick<RecordActivities, 'waitForPlace'>>({
  summary: 'Wait in the queue',
  startToCloseTimeout: '10 seconds',
  retry: { initialInterval: '1 second', backoffCoefficient: 1 },
});
