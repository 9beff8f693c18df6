import { UsageError } from '../domain/errors';
import type { Receipt } from '../domain/questions/questions';
import type { OwnerSpend, RunFilter } from '../domain/run/filter';
import type { RunSummary, RunView } from '../domain/run/run-view';
import type { Caller, Person } from '../domain/serving/member';
import { namesOfRepository } from '../infra/history';
import { backendFor } from './backend';
import type { Backend } from './operations';
import type {
  Attachment,
  ContinuedRun,
  ContinueOptions,
  ListOptions,
  LogEntry,
  LogOptions,
  NewPerson,
  PullRequestOptions,
  PullRequestResult,
  ReviewOptions,
  SeptetOptions,
  StartedReview,
  StartedRun,
  StartOptions,
} from './types';

/**
 * Starts, reads and answers runs. Servers and the worker are started when first needed, and outlive this client.
 * With `SEPTET_URL` in the environment, that server does it all instead.
 *
 * `run` is a run's id or the start of it; where it may be left out, the latest run of the current folder's
 * repository is meant.
 * What the caller can mend is thrown as a `UsageError`.
 */
export class Septet {
  private readonly backend: Backend;

  constructor(private readonly options: SeptetOptions = {}) {
    this.backend = backendFor(options);
  }

  /** Returns once the run has started. It goes on without this process. */
  start(options: StartOptions): Promise<StartedRun> {
    return this.backend.call('start', options);
  }

  /** Starts a run that judges a branch or a pull request, and changes nothing. */
  review(options: ReviewOptions = {}): Promise<StartedReview> {
    return this.backend.call('review', options);
  }

  /** Starts a follow-up of an ended run: a run of its own, on the same branch, that knows what that one knew. */
  async continue(run: string | undefined, options: ContinueOptions): Promise<ContinuedRun> {
    return this.backend.call('continue', { ...options, run: run ?? (await this.latest({ onlyHere: true })) });
  }

  /** Newest first. */
  list(options: ListOptions = {}): Promise<RunSummary[]> {
    return this.backend.call('list', options);
  }

  /** What all the runs that pass the filter have cost, for each owner, dearest first. */
  spend(filter: RunFilter = {}): Promise<OwnerSpend[]> {
    return this.backend.call('spend', filter);
  }

  async status(run?: string): Promise<RunView> {
    return this.backend.call('status', { run: run ?? (await this.latest()) });
  }

  /** The run now, and after each change but the passing of time, until it has ended or `signal` aborts. */
  async *watch(run?: string, { signal }: { signal?: AbortSignal } = {}): AsyncIterable<RunView> {
    let before: string | undefined;
    for await (const view of this.backend.views(run ?? (await this.latest()), signal)) {
      const now = JSON.stringify({ ...view, time: undefined });
      if (now !== before) yield view;
      before = now;
    }
  }

  /** The patch from the base commit to Code's files as they are now, or to the branch of a run that has ended. */
  async diff(run?: string): Promise<string> {
    return (await this.backend.call('diff', { run: run ?? (await this.latest()) })).diff;
  }

  /** An image that was attached, or that a seat looked at. `id` is that of its tag, `[image ID: NAME]`. */
  image(run: string, id: string): Promise<Uint8Array | undefined> {
    return this.backend.call('image', { run, id });
  }

  /** The seats' transcripts, or the output of their commands. */
  async *logs(run?: string, options: LogOptions = {}): AsyncIterable<LogEntry> {
    yield* await this.backend.call('logs', { ...options, run: run ?? (await this.latest()) });
  }

  /** What was asked, built, tested and left open, as Markdown. */
  async report(run?: string): Promise<string> {
    return (await this.backend.call('report', { run: run ?? (await this.latest()) })).markdown;
  }

  /** Pushes a delivered run's branch and opens a pull request, or brings up to date the one that it has. */
  async pullRequest(run?: string, options: PullRequestOptions = {}): Promise<PullRequestResult> {
    return this.backend.call('pullRequest', { ...options, run: run ?? (await this.latest({ onlyHere: true })) });
  }

  /** `question` is the id of the one that the person read. Check the receipt: a late answer is `ignored`. */
  async approve(run: string, { question, text }: { question: string; text?: string }): Promise<Receipt> {
    if (!question) throw new UsageError('An approval must name its question. Take the id from the status.');
    return this.backend.call('approve', { run, question, text });
  }

  /** Amends the plan or answers the question. While none is open, it is a note. */
  reply(
    run: string,
    { question, text, attach }: { question?: string; text: string; attach?: Attachment[] },
  ): Promise<Receipt> {
    return this.backend.call('reply', { run, question, text, attach, note: false });
  }

  /** Leaves a note, which a seat must answer. It answers no question, not even one that opens while it is on its way. */
  note(run: string, text: string, { attach }: { attach?: Attachment[] } = {}): Promise<Receipt> {
    return this.backend.call('reply', { run, text, attach });
  }

  /** Holds the run at its next step. From there it spends nothing until `resume`. */
  async pause(run?: string): Promise<Receipt> {
    return this.backend.call('pause', { run: run ?? (await this.latest({ onlyHere: true })) });
  }

  /** Carries on with a paused or parked run, with the configuration and the keys as they are now. */
  async resume(run?: string, { question }: { question?: string } = {}): Promise<Receipt> {
    return this.backend.call('resume', { run: run ?? (await this.latest({ onlyHere: true })), question });
  }

  /** Returns once the run has ended. One that had ended before is left as it is, so check the status. */
  cancel(run: string): Promise<RunView> {
    return this.backend.call('cancel', { run });
  }

  /** The run's page in Temporal's web UI, where the UI's address is known. */
  async temporalUrl(run?: string): Promise<string | undefined> {
    return this.backend.call('temporalUrl', { run: run ?? (await this.latest()) });
  }

  /** Forgets an ended run whole: its record, transcripts, files and history in Temporal. Its branch stays. */
  remove(run: string): Promise<{ runId: string; warning?: string }> {
    return this.backend.call('remove', { run });
  }

  /** Whom this client acts as. */
  me(): Promise<Caller> {
    return this.backend.call('me', {});
  }

  /** Those who may use `septet serve`. */
  people(): Promise<Person[]> {
    return this.backend.call('people', {});
  }

  /** Makes a person's token, which replaces any earlier one and is shown only here. */
  addPerson(person: NewPerson): Promise<Person & { token: string }> {
    return this.backend.call('addPerson', person);
  }

  revoke(name: string): Promise<{ name: string }> {
    return this.backend.call('revoke', { name });
  }

  /** Closes this client's connections. Runs go on. */
  close(): Promise<void> {
    return this.backend.close();
  }

  /** Only a call that reads may fall back on another repository's run. */
  private async latest({ onlyHere = false } = {}): Promise<string> {
    const repos = await namesOfRepository('.').catch(() => []);
    const { runId, elsewhere } = await this.backend.call('latest', { repos });
    if (onlyHere && (elsewhere || !runId)) {
      throw new UsageError('This folder is in no repository that has a run. Name one from septet list.');
    }
    if (!runId) throw new UsageError('There are no runs yet. Start one with septet run "TASK", or try septet demo.');
    if (elsewhere && repos.length > 0) {
      this.options.progress?.(`This repository has no run, so this is the latest of all, ${runId}.`);
    }
    return runId;
  }
}
