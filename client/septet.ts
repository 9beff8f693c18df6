import { UsageError } from '../domain/errors';
import type { Receipt } from '../domain/questions/questions';
import type { RunSummary, RunView } from '../domain/run/run-view';
import { ensureServers } from '../infra/stack/servers';
import { readImage } from '../infra/store/images';
import { runUrl } from '../infra/temporal';
import { Connections } from './connections';
import { cancelRun, sendSignal } from './control';
import { readLogs } from './logs';
import { reportOf } from './report/report';
import { findRun, poll, revive, viewOf } from './runs';
import type {
  Attachment,
  ContinuedRun,
  ContinueOptions,
  LogEntry,
  LogOptions,
  PullRequestOptions,
  PullRequestResult,
  SeptetOptions,
  StartedRun,
  StartOptions,
} from './types';

/**
 * Starts, reads and answers runs. Servers and the worker are started when first needed, and outlive this client.
 *
 * `run` is a run's id or the start of it; where it may be left out, the latest run of the current folder's
 * repository is meant.
 * What the caller can mend is thrown as a `UsageError`.
 */
export class Septet {
  private readonly connections: Connections;

  constructor(options: SeptetOptions = {}) {
    this.connections = new Connections(options);
  }

  /** Returns once the run has started. It goes on without this process. */
  async start(options: StartOptions): Promise<StartedRun> {
    // Starting needs the configuration's schema, which would slow every command that only reads.
    const { startRun } = await import('./start');
    return startRun(this.connections, options);
  }

  /** Starts a follow-up of an ended run: a run of its own, on the same branch, that knows what that one knew. */
  async continue(run: string, options: ContinueOptions): Promise<ContinuedRun> {
    const { continueRun } = await import('./continue');
    return continueRun(this.connections, await this.find(run ?? ''), options);
  }

  /** Newest first. */
  async list(): Promise<RunSummary[]> {
    await revive(this.connections);
    return this.connections.read((store) => store.runs.list());
  }

  async status(run?: string): Promise<RunView> {
    const runId = await this.find(run);
    await revive(this.connections);
    return viewOf(this.connections, runId);
  }

  /** The run now, and after each change but the passing of time, until it has ended or `signal` aborts. */
  async *watch(run?: string, { signal }: { signal?: AbortSignal } = {}): AsyncIterable<RunView> {
    let before: string | undefined;
    for await (const view of poll(this.connections.following(), await this.find(run), signal)) {
      const now = JSON.stringify({ ...view, time: undefined });
      if (now !== before) yield view;
      before = now;
    }
  }

  /** The patch from the base commit to the latest that Code handed off. Empty before the first. */
  async diff(run?: string): Promise<string> {
    const { runId } = await this.status(run);
    return (await this.connections.read((store) => store.blobs.text(runId, 'diff'))) ?? '';
  }

  /** An image that was attached, or that a seat looked at. `id` is that of its tag, `[image ID: NAME]`. */
  async image(run: string, id: string): Promise<Buffer | undefined> {
    const runId = await this.find(run);
    return this.connections.read((store) => readImage(store.blobs, runId, id));
  }

  /** The seats' transcripts, or the output of their commands. */
  async *logs(run?: string, options: LogOptions = {}): AsyncIterable<LogEntry> {
    const { runId } = await this.status(run);
    yield* readLogs(this.connections.following(), runId, options);
  }

  /** What was asked, built, tested and left open, as Markdown. */
  async report(run?: string): Promise<string> {
    return reportOf(await this.status(run));
  }

  /** Pushes a delivered run's branch and opens a pull request, or brings up to date the one that it has. */
  async pullRequest(run?: string, options: PullRequestOptions = {}): Promise<PullRequestResult> {
    const { openPullRequest } = await import('./pull-request');
    return openPullRequest(this.connections, run, options);
  }

  /** `question` is the id of the one that the person read. Check the receipt: a late answer is `ignored`. */
  async approve(run: string, { question, text }: { question: string; text?: string }): Promise<Receipt> {
    if (!question) throw new UsageError('An approval must name its question. Take the id from the status.');
    return sendSignal(this.connections, await this.find(run ?? ''), 'approve', { question, text });
  }

  /** Amends the plan or answers the question. While none is open, it is a note. */
  async reply(
    run: string,
    { question, text, attach }: { question?: string; text: string; attach?: Attachment[] },
  ): Promise<Receipt> {
    return sendSignal(this.connections, await this.find(run ?? ''), 'reply', { question, text, attach });
  }

  /** Leaves a note, which a seat must answer. It answers no question, not even one that opens while it is on its way. */
  async note(run: string, text: string, { attach }: { attach?: Attachment[] } = {}): Promise<Receipt> {
    return sendSignal(this.connections, await this.find(run ?? ''), 'reply', { text, attach, note: true });
  }

  /** Carries on with a parked run, with the configuration and the keys as they are now. */
  async resume(run: string, { question }: { question?: string } = {}): Promise<Receipt> {
    return sendSignal(this.connections, await this.find(run ?? ''), 'resume', { question });
  }

  /** Returns once the run has ended. One that had ended before is left as it is, so check the status. */
  async cancel(run: string): Promise<RunView> {
    return cancelRun(this.connections, await this.find(run ?? ''));
  }

  /** The run's page in Temporal's web UI, where the UI's address is known. */
  async temporalUrl(run?: string): Promise<string | undefined> {
    const runId = await this.find(run);
    return runUrl(await ensureServers(this.connections), runId);
  }

  /** Closes this client's connections. Runs go on. */
  async close(): Promise<void> {
    await this.connections.close();
  }

  private find(run: string | undefined): Promise<string> {
    return findRun(this.connections, run);
  }
}
