import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  workflowInfo,
} from '@temporalio/workflow';
import type { HostActivities, Step } from '../activities';
import type { Standing } from '../domain/assignment';
import type { GreenBuild } from '../domain/green-build';
import type { Decision, Topic } from '../domain/questions';
import type { RunInput } from '../domain/signals';
import { Inbox, type InboxState } from './inbox';
import { journal, onHost } from './proxies';

export interface Carried {
  host: string;
  inbox: InboxState;
  results: Record<string, { value: unknown }>;
}

/** Far below Temporal's own limits, which keeps a replay after a restart quick. */
const HISTORY_EVENTS = 1000;

/**
 * What the workflow's steps stand on. Each step has a key, and its result is remembered under it. So the run can
 * continue as new at any quiet moment, even at an open question: the new execution runs the same code from the top,
 * and passes at once through the steps that are done.
 */
export class Run {
  private host: string;
  private readonly results: Carried['results'];
  private readonly inbox: Inbox;
  private readonly working = new Set<CancellationScope>();
  private cancelled = false;

  constructor(
    readonly input: RunInput,
    carried: Carried | undefined,
  ) {
    this.host = carried?.host ?? input.host;
    this.results = carried?.results ?? {};
    const answered = (askers: string[], value: Decision): void => {
      for (const asker of askers) this.results[asker] = { value };
    };
    this.inbox = new Inbox({ runId: input.runId, answered, leaveLostHost: () => this.leaveLostHost() }, carried?.inbox);
  }

  /** A part of the run whose steps' keys all start with `key`. Once it is done, only its own result is remembered. */
  async chapter<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = await this.once(key, work);
    for (const known of Object.keys(this.results)) if (known.startsWith(`${key}.`)) delete this.results[known];
    return result;
  }

  /** Runs an activity on the run's host. A fault that retries cannot mend parks the run, and `resume` tries again. */
  step<T>(key: string, summary: string, work: (host: HostActivities, step: Step) => Promise<T>): Promise<T> {
    return this.once(key, async () => {
      for (let faults = 1; ; faults++) {
        const attempt = await this.once(`${key}.try${faults}`, () => this.attempt({ key, summary, work }));
        if ('result' in attempt) {
          delete this.results[`${key}.try${faults}`];
          return attempt.result;
        }
        await this.ask(`${key}.try${faults}`, { kind: 'parked', reason: attempt.fault });
      }
    });
  }

  /** Asks the person and waits, for as long as it takes. The journal has the answer by the time this returns. */
  async ask(key: string, topic: Topic): Promise<Decision> {
    const asker = `${key}.answer`;
    const { inbox, results } = this;
    for (;;) {
      const answer = results[asker];
      await this.catchUp();
      if (answer) return answer.value as Decision;
      if (!(asker in results)) inbox.offer(asker, topic);
      await condition(() => asker in results || !inbox.state.open || this.timeToContinue);
    }
  }

  standing(after: string): Promise<Standing> {
    return this.once(`${after}.standing`, async () => {
      await condition(() => this.inbox.written);
      return journal.standing(this.input.runId);
    });
  }

  approveInAdvance(by: string): Promise<void> {
    return journal.approveInAdvance(this.input.runId, by);
  }

  passStage(stage: number, { commit }: GreenBuild): Promise<void> {
    return journal.passStage(this.input.runId, stage, commit);
  }

  end(ending: {
    status: 'delivered' | 'cancelled';
    branch?: string;
    commit?: string;
    failure?: string;
  }): Promise<void> {
    return CancellationScope.nonCancellable(async () => {
      this.inbox.close();
      await condition(() => this.inbox.written);
      await journal.end(this.input.runId, ending);
      await condition(() => this.inbox.written);
    });
  }

  /** Waits for the seats to stop, then keeps their work so far on a branch. */
  endCancelled(): Promise<void> {
    this.cancelled = true;
    return CancellationScope.nonCancellable(async () => {
      this.inbox.close();
      await condition(() => this.working.size === 0);
      await this.leaveLostHost();
      let kept = false;
      const keeping = this.attempt({
        key: 'cancel',
        summary: 'Keep unfinished work',
        work: (host, step) => host.keepUnfinished(step),
      }).finally(() => (kept = true));
      // A host that died a moment ago does not count as lost yet, and nobody is left to say `resume`.
      while (!(await condition(() => kept, '10 seconds'))) await this.leaveLostHost();
      const attempt = await keeping;
      const ending =
        'result' in attempt ? attempt.result : { failure: `The unfinished work is on no branch: ${attempt.fault}` };
      await this.end({ status: 'cancelled', ...ending });
    });
  }

  private async once<T>(key: string, work: () => Promise<T>): Promise<T> {
    this.results[key] ??= { value: await work() };
    return this.results[key].value as T;
  }

  private async attempt<T>(step: {
    key: string;
    summary: string;
    work: (host: HostActivities, step: Step) => Promise<T>;
  }): Promise<{ result: T } | { fault: string }> {
    for (;;) {
      await this.catchUp();
      const { host } = this;
      const scope = new CancellationScope();
      this.working.add(scope);
      try {
        const { key, summary, work } = step;
        return { result: await scope.run(() => work(onHost(host, summary), { runId: this.input.runId, key })) };
      } catch (error) {
        if (CancellationScope.current().consideredCancelled) throw error;
        if (host === this.host) return { fault: faultIn(error) };
      } finally {
        this.working.delete(scope);
      }
    }
  }

  /** Lets the journal take in the signals so far, so that the next step sees them, and sheds a long history. */
  private async catchUp(): Promise<void> {
    await condition(() => this.inbox.written);
    if (!this.timeToContinue) return;
    await continueAsNew(this.input, {
      host: this.host,
      inbox: this.inbox.state,
      results: this.results,
    } satisfies Carried);
  }

  private get timeToContinue(): boolean {
    // A new execution would not know of the cancellation.
    if (this.cancelled) return false;
    const { historyLength, continueAsNewSuggested } = workflowInfo();
    return (continueAsNewSuggested || historyLength > HISTORY_EVENTS) && this.working.size === 0 && this.inbox.written;
  }

  private async leaveLostHost(): Promise<string | undefined> {
    const { id, name } = await journal.livingHost(this.input.runId, this.host);
    if (id === this.host) return undefined;
    this.host = id;
    for (const scope of this.working) scope.cancel();
    return `The run's host was lost. It carries on at ${name}, from the last hand-off.`;
  }
}

/** Anything but an activity's failure is a slip in this code, and must fail the workflow task so that a fix can mend it. */
function faultIn(error: unknown): string {
  if (!(error instanceof ActivityFailure)) throw error;
  return error.cause instanceof ApplicationFailure ? error.cause.message : String(error.cause?.message);
}
