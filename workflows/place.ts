import { ActivityFailure, ApplicationFailure, condition, TimeoutFailure, workflowInfo } from '@temporalio/workflow';
import type { Need } from '../domain/run/queue';
import type { Display } from './display';
import type { Holder } from './holder';
import { journal, waitForPlace } from './proxies';

interface Steps {
  /** None of the run's steps is under way. */
  idle(): boolean;
  /** Stops those that are, and they start again. */
  interrupt(): void;
}

/** A run's leave to work, within the limits over all runs, and the host on which it does. */
export class Place {
  host = '';
  /** How long a step waits for its host before the run asks for another. */
  moveAfterMs?: number;
  /** A new execution does not know what the one before had. */
  private state: 'unknown' | 'held' | 'left' = 'unknown';
  private need: Need = {};
  private changing = false;

  constructor(
    private readonly holder: Holder,
    private readonly display: Display,
    private readonly steps: Steps,
  ) {}

  /** Returns once the run has a place, which may take any time. */
  async take(): Promise<void> {
    while (this.changing) await condition(() => !this.changing);
    if (this.state !== 'held') await this.change('held', () => this.queue());
  }

  /** True if a step failed only for want of money or of a host. The next `take` then waits for that. */
  isLostBy(error: unknown): boolean {
    const cause = error instanceof ActivityFailure ? error.cause : undefined;
    if (cause instanceof TimeoutFailure && cause.timeoutType === 'SCHEDULE_TO_START') this.need.stalled = true;
    else if (cause instanceof ApplicationFailure && cause.type === 'OverDay')
      this.need.usd = Number(cause.details?.[0]);
    else return false;
    this.state = 'unknown';
    return true;
  }

  /** Lets another run have the place whenever this one only waits for its person. */
  async leaveWhenever(asks: () => boolean): Promise<never> {
    const unused = (): boolean => this.state !== 'left' && !this.changing && this.steps.idle() && asks();
    for (;;) {
      await condition(unused);
      if (unused()) await this.change('left', () => this.holder.call(journal.leavePlace));
    }
  }

  /** Returns a sentence if the run moved. */
  async leaveLostHost(): Promise<string | undefined> {
    const { id, name, hosted } = await this.holder.call((hold) => journal.livingHost(hold, this.host));
    if (id === this.host) return undefined;
    this.host = id;
    this.steps.interrupt();
    return hosted ? `The run's host was lost. It carries on at ${name}, from the last hand-off.` : undefined;
  }

  private async queue(): Promise<void> {
    // The other seats finish what they have paid for.
    if (this.need.usd) await condition(this.steps.idle);
    const { taskQueue } = workflowInfo();
    let turn = await this.holder.call((hold) => journal.askForPlace(hold, taskQueue, this.need));
    if ('waits' in turn || turn.host !== this.host) this.steps.interrupt();
    while ('waits' in turn) {
      const { waits } = turn;
      this.display.show({ queued: waits });
      turn = await this.holder.call((hold) => waitForPlace(hold, taskQueue, this.need, waits));
    }
    [this.host, this.moveAfterMs, this.need] = [turn.host, turn.moveAfterMs, {}];
  }

  private async change(to: 'held' | 'left', work: () => Promise<void>): Promise<void> {
    this.changing = true;
    try {
      await work();
      this.state = to;
    } finally {
      this.changing = false;
      this.display.show({ queued: undefined });
    }
  }
}
