import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  makeContinueAsNewFunc,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import type { HostActivities, ActivityCall } from '../activities';
import type { GreenBuild } from '../domain/gate/green-build';
import type { Topic } from '../domain/questions/questions';
import type { RunInput } from '../domain/questions/signals';
import { sameCause } from '../domain/run/assignment';
import type { Marked, Memo } from '../domain/run/hold';
import type { Ending } from '../domain/run/journal';
import type { LastTurn, Progress } from '../domain/run/progress';
import { Display } from './display';
import { Holder } from './holder';
import { Inbox } from './inbox';
import { Place } from './place';
import { journal, onHost } from './proxies';

type Work<T> = (host: HostActivities, call: ActivityCall) => Promise<Marked<T>>;
type Task<T> = { key: string; summary: string; work: Work<T> };

/** Far below Temporal's own limits, which keeps a replay after a restart quick. */
const HISTORY_EVENTS = 1000;
const MAX_FAULTS = 3;

/**
 * What the workflow's steps stand on. It remembers no result: the journal says where the run stands. So an execution
 * may end at any moment, and the next, of this version or a later one, starts at the top and finds its place.
 */
export class Run {
  private readonly holder: Holder;
  private readonly inbox: Inbox;
  private readonly place: Place;
  /** The steps under way, with their summaries. */
  private readonly working = new Map<CancellationScope, string>();
  private readonly display = new Display(() => [...this.working.values()]);
  private steps = 0;
  private cancelled = false;
  private signalsAtRest = 0;

  constructor(readonly input: RunInput) {
    this.holder = new Holder(input.runId);
    this.place = new Place(this.holder, this.display, {
      idle: () => this.working.size === 0,
      interrupt: () => this.working.forEach((_, scope) => scope.cancel()),
    });
    this.inbox = new Inbox(this.holder, this.display, () => this.place.leaveLostHost());
  }

  /** Takes the run over from the execution before, and does `work` on it. That is given the ending, if there is one. */
  async open<T>(work: (ending: Ending | undefined) => Promise<T>): Promise<T> {
    const { host, questions, topic, paused, ending, ...about } = await CancellationScope.nonCancellable(() =>
      this.holder.call((hold) => journal.open(hold, this.input.previous ?? null)),
    );
    this.place.host = host;
    this.display.show({ ...about, ended: ending?.status });
    this.inbox.inherit(questions, topic, paused);
    return Promise.race([
      CancellationScope.nonCancellable(() => this.inbox.writeForever()),
      CancellationScope.nonCancellable(() => this.place.leaveWhenever(() => this.inbox.open !== undefined)),
      work(ending),
    ]);
  }

  /**
   * Runs an activity on the run's host. A fault that retries cannot mend parks the run, and `resume` tries again.
   * The step's events are stored under `key`, which by default no other step has had.
   */
  async activity<T>(summary: string, work: Work<T>, key = this.newKey(summary)): Promise<T> {
    for (;;) {
      const done = await this.tryActivity(summary, work, key);
      if (done) return done.result;
    }
  }

  /** As `activity`, but after a parking it returns nothing, and the caller chooses again. */
  async tryActivity<T>(summary: string, work: Work<T>, key = this.newKey(summary)): Promise<{ result: T } | undefined> {
    await this.until(() => !this.inbox.paused);
    const attempt = await this.attempt({ key, summary, work });
    if ('result' in attempt) return attempt;
    await this.ask(attempt.topic ?? { kind: 'parked', reason: attempt.fault });
    return undefined;
  }

  /**
   * Runs `main`, and beside it an activity that only saves a later step time. That one is stopped if `main` gives false,
   * and its faults are left for the later step to meet. It is not one of `steps`, since it moves the run no further.
   */
  async beside(summary: string, work: Work<void>, main: () => Promise<boolean>): Promise<boolean> {
    await this.takePlace();
    const scope = new CancellationScope();
    const task = { key: this.newKey(summary), summary, work };
    // The next step must not wait for a lost host all over again.
    const ahead = this.step(scope, task).catch((error: unknown) => this.place.isLostBy(error));
    const isNeeded = await main();
    if (isNeeded) await ahead;
    else scope.cancel();
    return isNeeded;
  }

  /** Asks the person, and waits for as long as it takes. What they said is in the journal, and so in the progress. */
  async ask(topic: Topic): Promise<void> {
    const { inbox } = this;
    // Seats that wait for the same mending share one question.
    while (inbox.open && !sameCause(inbox.open.topic, topic)) await this.answered();
    if (!inbox.open) inbox.offer(topic);
    await this.answered();
  }

  /** Asks, unless a question is open, and does not wait for the answer. */
  offer(topic: Topic): void {
    if (!this.inbox.open) this.inbox.offer(topic);
  }

  /** Sleeps, but not past a signal that has come since the last rest. */
  async rest(ms: number): Promise<void> {
    if (ms > 0) await condition(() => this.inbox.signals > this.signalsAtRest, ms);
    this.signalsAtRest = this.inbox.signals;
  }

  /** Asks, and returns where the answer leaves the run. */
  async decide(topic: Topic): Promise<Progress> {
    await this.ask(topic);
    return this.progress();
  }

  /** Returns once the question that is open now, if any, has its answer. */
  answered(): Promise<void> {
    const { open } = this.inbox;
    return this.until(() => !open || this.inbox.open !== open);
  }

  /** A paused run decides nothing, so what the person says meanwhile is never too late. */
  async progress(): Promise<Progress> {
    await condition(() => this.inbox.written);
    if (this.inbox.paused) await this.until(() => !this.inbox.paused);
    return this.holder.call(journal.progress);
  }

  lastTurn(assignment: string): Promise<LastTurn> {
    return this.holder.call((hold) => journal.lastTurn(hold, assignment));
  }

  /** Puts on record what kind of run was asked for, and by whom. */
  async begin(): Promise<void> {
    const { kind, approvedBy = '' } = this.input;
    if (kind) await this.holder.call((hold) => journal.begin(hold, kind, approvedBy));
  }

  approveInAdvance(by: string): Promise<void> {
    return this.holder.call((hold) => journal.approveInAdvance(hold, by));
  }

  /** False if the person has just said something that Code must answer first. */
  passStage(stage: number, { commit }: GreenBuild): Promise<boolean> {
    return this.inbox.betweenSignals(() => this.holder.call((hold) => journal.passStage(hold, stage, commit)));
  }

  /** Does nothing if the person has just said something that the answer's author must meet first. */
  passAnswer(): Promise<void> {
    return this.inbox.betweenSignals(() => this.holder.call(journal.passAnswer));
  }

  end(ending: Ending): Promise<Ending> {
    return CancellationScope.nonCancellable(async () => {
      this.inbox.shut();
      await condition(() => this.inbox.written);
      await this.holder.call((hold) => journal.end(hold, ending));
      this.display.show({ ended: ending.status });
      await condition(() => this.inbox.written);
      return ending;
    });
  }

  /** Waits for the seats to stop, then keeps their work so far on a branch. */
  endCancelled(): Promise<Ending> {
    this.cancelled = true;
    return CancellationScope.nonCancellable(async () => {
      this.inbox.shut();
      await condition(() => this.working.size === 0);
      await this.place.leaveLostHost();
      let kept = false;
      const keeping = this.attempt({
        key: 'cancel',
        summary: 'Keep unfinished work',
        work: (host, call) => (this.input.kind === 'follow' ? host.stopFollowing(call) : host.keepUnfinished(call)),
      }).finally(() => (kept = true));
      // A host that died a moment ago does not count as lost yet, and nobody is left to say `resume`.
      while (!(await Promise.race([condition(() => kept, '10 seconds'), keeping]))) await this.place.leaveLostHost();
      const attempt = await keeping;
      const ending =
        'result' in attempt ? attempt.result : { failure: `The unfinished work is on no branch: ${attempt.fault}` };
      return this.end({ status: 'cancelled', ...ending });
    });
  }

  private newKey(summary: string): string {
    return `${summary.toLowerCase()}.${workflowInfo().historyLength}.${this.steps}.${workflowInfo().runId}`;
  }

  /** Faults are counted here, in the history, where no crash and no load can lose the count. */
  private async attempt<T>(task: Task<T>): Promise<{ result: T } | { fault: string; topic?: Topic }> {
    for (let faults = 0; ;) {
      // To keep a cancelled run's files, or to look at a pull request, takes no model and little time, and so no turn.
      if (!this.cancelled && this.input.kind !== 'follow') await this.takePlace();
      const scope = new CancellationScope();
      this.steps++;
      try {
        return { result: await this.step(scope, task, faults > 0) };
      } catch (error) {
        if (CancellationScope.current().consideredCancelled) throw error;
        if (scope.consideredCancelled || this.place.isLostBy(error)) continue;
        const { message, type } = faultIn(error);
        if (type === 'LeaveNeeded')
          return { fault: message, topic: { kind: 'sandbox', host: this.place.host, reason: message } };
        if (type === 'UsageError' || ++faults === MAX_FAULTS) return { fault: message };
      }
    }
  }

  private async step<T>(scope: CancellationScope, { key, summary, work }: Task<T>, afterFault = false): Promise<T> {
    this.working.set(scope, summary);
    try {
      return await scope.run(async () => {
        if (afterFault) await sleep('1 second');
        return this.holder.call((hold) => work(onHost(this.place, summary), { runId: hold.runId, key, hold }));
      });
    } finally {
      this.working.delete(scope);
    }
  }

  /** A run that was paused in the queue takes no step when its turn comes. */
  private async takePlace(): Promise<void> {
    for (await this.place.take(); this.inbox.paused; await this.place.take()) await condition(() => !this.inbox.paused);
  }

  /** Waits, also for the journal to take in the signals so far, and meanwhile sheds a long history. */
  private async until(holds: () => boolean): Promise<void> {
    await condition(() => this.inbox.written && (holds() || this.timeToContinue));
    if (!this.timeToContinue) return;
    const { runId, memo } = workflowInfo();
    const { version } = (memo ?? {}) as Memo;
    const next = makeContinueAsNewFunc({ memo: { version, asked: this.inbox.questions } satisfies Memo });
    await next({ ...this.input, previous: runId } satisfies RunInput);
  }

  private get timeToContinue(): boolean {
    const { historyLength, continueAsNewSuggested } = workflowInfo();
    const long = continueAsNewSuggested || historyLength > (this.input.historyLimit ?? HISTORY_EVENTS);
    const hasMoved = this.steps + this.inbox.signals > 0;
    // A new execution would not know of a cancellation.
    return long && hasMoved && !this.cancelled && this.working.size === 0 && this.inbox.written;
  }
}

/** What trying the step again cannot mend is thrown on, and ends this execution. */
function faultIn(error: unknown): { message: string; type?: string | null } {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  if (!cause || (cause instanceof ApplicationFailure && cause.type === 'Mismatch')) throw error;
  return cause;
}
