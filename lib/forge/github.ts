import { setTimeout as sleep } from 'node:timers/promises';
import type { Octokit } from 'octokit';
import { Headers, type RequestInit } from 'undici';
import { z } from 'zod';
import { UsageError } from '../../domain/errors';
import type { Comment, FailedCheck, Issue, NewReview, PullRequest, Thread } from '../../domain/forge/types';
import { failure, parsed, send, unreachable } from './http';
import { jobLog } from './job-log';
import { loadOctokit } from './load-octokit.cjs';
import * as shapes from './shapes';
import { ifRefused, type Access, type Forge, type Head, type NewPullRequest } from './types';

const Review = shapes.Written.extend({ state: z.string() });
const LineComment = shapes.Written.extend({
  pull_request_review_id: z.number().nullish(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  side: z.string().nullish(),
  original_commit_id: z.string(),
  diff_hunk: shapes.Text,
});
const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullish(),
  app: z.object({ slug: z.string().optional() }).nullish(),
  output: z.object({ title: shapes.Text, summary: shapes.Text, text: shapes.Text }),
});
const Status = shapes.Status.extend({ state: z.string() });

/** Only GraphQL knows which threads are resolved. */
const RESOLVED = `query ($owner: String!, $repo: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $cursor) {
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}`;
const nodes = <T>(node: z.ZodType<T>): z.ZodType<T[]> =>
  z.object({ nodes: z.array(node) }).transform((list) => list.nodes);
const ReviewThreads = nodes(
  z.object({ isResolved: z.boolean(), comments: nodes(z.object({ fullDatabaseId: z.string().nullable() })) }),
);
const Resolved = z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: ReviewThreads }) }) });

const PAGE = { per_page: 100 };
/** GitHub asks for this much time between two writes. */
const WRITE_GAP_MS = 1000;

/** GitHub, and GitHub Enterprise. */
export class GitHub implements Forge {
  private readonly repo: { owner: string; repo: string };
  private wroteAt = 0;

  private constructor(
    private readonly access: Access,
    private readonly octokit: Octokit,
  ) {
    this.repo = { owner: access.address.owner, repo: access.address.name };
  }

  static async open(access: Access): Promise<GitHub> {
    const { Octokit } = await loadOctokit();
    const quiet = (): void => undefined;
    const octokit = new Octokit({
      baseUrl: access.address.apiUrl,
      userAgent: 'septet',
      request: {
        fetch: (url: string, init: RequestInit) => send(access, url, init, { stream: url.endsWith('/logs') }),
      },
      // Its retries would post twice, and its waits for a rate limit would not outlive the process.
      retry: { enabled: false },
      throttle: { enabled: false },
      log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    });
    return new GitHub(access, octokit);
  }

  async defaultBranch(): Promise<string> {
    return (await this.one(shapes.Repository, this.octokit.rest.repos.get(this.repo))).default_branch;
  }

  async issue(number: number): Promise<Issue> {
    const issue = this.octokit.rest.issues.get({ ...this.repo, issue_number: number });
    return shapes.issueFrom(await this.one(shapes.IssueAlone, issue), await this.comments(number));
  }

  /** A comment's `author_association` would not do: a member or a collaborator may have only the right to read. */
  async mayWrite(username: string): Promise<boolean> {
    if (username.toLowerCase() === this.repo.owner.toLowerCase()) return true;
    const asked = this.octokit.rest.repos.getCollaboratorPermissionLevel({ ...this.repo, username });
    return this.one(shapes.Permission, asked).catch(ifRefused([401, 403, 404], false));
  }

  whoAmI(): Promise<string | undefined> {
    return this.one(shapes.Login, this.octokit.rest.users.getAuthenticated()).catch(ifRefused([401, 403], undefined));
  }

  async findPullRequest({ owner, branch }: Head): Promise<PullRequest | undefined> {
    const open = this.octokit.rest.pulls.list({ ...this.repo, state: 'open', head: `${owner}:${branch}` });
    return (await this.one(z.array(shapes.Pull), open))[0];
  }

  openPullRequest({ head: { owner, branch }, ...rest }: NewPullRequest): Promise<PullRequest> {
    const head = `${owner}:${branch}`;
    return this.write(shapes.Pull, () => this.octokit.rest.pulls.create({ ...this.repo, ...rest, head }));
  }

  pullRequest(number: number): Promise<PullRequest> {
    return this.one(shapes.Pull, this.octokit.rest.pulls.get({ ...this.repo, pull_number: number }));
  }

  async setBody(number: number, body: string): Promise<void> {
    await this.write(shapes.Pull, () => this.octokit.rest.pulls.update({ ...this.repo, pull_number: number, body }));
  }

  async threads(number: number): Promise<Thread[]> {
    const { octokit } = this;
    const pull = { ...this.repo, ...PAGE, pull_number: number };
    // Reviews come after their comments, so that a draft which is begun in between is known for one.
    const onLines = await this.all(LineComment, octokit.paginate(octokit.rest.pulls.listReviewComments, pull));
    const reviews = await this.all(Review, octokit.paginate(octokit.rest.pulls.listReviews, pull));
    const drafts = reviews.filter(({ state }) => state === 'PENDING').map(({ id }) => id);
    const resolved = onLines.length > 0 ? await this.resolvedThreads(number) : [];

    const threads = new Map<number, Thread>();
    for (const one of onLines.sort((a, b) => a.id - b.id)) {
      if (drafts.includes(one.pull_request_review_id ?? NaN)) continue;
      const first = one.in_reply_to_id ?? one.id;
      const comment = { ...shapes.commentOf('l', one), resolved: resolved.includes(String(first)) };
      const { path, original_commit_id: commit, diff_hunk: hunk } = one;
      const place = { path, commit, hunk, line: one.line ?? one.original_line ?? undefined };
      const known = threads.get(first);
      if (known) known.comments.push(comment);
      else threads.set(first, { place: { ...place, side: one.side === 'LEFT' ? 'old' : 'new' }, comments: [comment] });
    }
    const whole = reviews
      .filter(({ id }) => !drafts.includes(id))
      .map((review): Comment => ({ ...shapes.commentOf('r', review), resolved: review.state === 'DISMISSED' }))
      .concat(await this.comments(number));
    return [...threads.values(), ...whole.map((comment): Thread => ({ comments: [comment] }))];
  }

  async comment(number: number, body: string): Promise<void> {
    const comment = { ...this.repo, issue_number: number, body };
    await this.write(shapes.Created, () => this.octokit.rest.issues.createComment(comment));
  }

  /** GitHub refuses it while the token's owner has a draft of a review. */
  reply({ number }: PullRequest, { comments: [first] }: Required<Thread>, body: string): Promise<boolean> {
    const reply = { ...this.repo, pull_number: number, comment_id: Number(first.id.slice(1)), body };
    const posted = this.write(shapes.Created, () => this.octokit.rest.pulls.createReplyForReviewComment(reply));
    return posted.then(() => true, ifRefused([404, 422], false));
  }

  postReview(number: number, { commit, body, comments }: NewReview): Promise<string> {
    const review = { ...this.repo, pull_number: number, commit_id: commit, event: 'COMMENT' as const, body };
    const onLines = comments.map((comment) => ({ ...comment, side: 'RIGHT' }));
    return this.write(shapes.Posted, () => this.octokit.rest.pulls.createReview({ ...review, comments: onLines }));
  }

  /** A fine-grained token may be allowed to read one kind of check and not the other. */
  async failedChecks(ref: string): Promise<FailedCheck[]> {
    const { octokit } = this;
    const commit = { ...this.repo, ...PAGE, ref };
    const runs = await this.all(CheckRun, octokit.paginate(octokit.rest.checks.listForRef, commit)).catch(
      ifRefused([403], undefined),
    );
    const statuses = await this.all(
      Status,
      octokit.paginate(octokit.rest.repos.listCommitStatusesForRef, commit),
    ).catch(ifRefused(runs ? [403] : [], []));
    // Newest first, with every earlier state of each.
    const latest = new Map(statuses.reverse().map((status) => [status.context, status]));
    return [
      ...(runs ?? [])
        .filter(({ conclusion }) => conclusion === 'failure' || conclusion === 'timed_out')
        .map(({ id, name, app, output }) => ({
          name,
          summary: [output.title, output.summary, output.text].filter(Boolean).join('\n'),
          log: app?.slug === 'github-actions' ? () => this.log(id) : undefined,
        })),
      ...[...latest.values()].filter(({ state }) => state === 'failure' || state === 'error').map(shapes.checkOf),
    ];
  }

  /** A job has the id of its check. Its log may have expired, or be closed to the token. */
  private async log(job: number): Promise<string> {
    const asked = { ...this.repo, job_id: job, request: { parseSuccessResponseBody: false } };
    const read = this.octokit.rest.actions
      .downloadJobLogsForWorkflowRun(asked)
      .then(({ data }) => jobLog(data as AsyncIterable<Uint8Array>));
    return this.settled(read).catch(ifRefused([403, 404, 410], ''));
  }

  private comments(number: number): Promise<Comment[]> {
    const issue = { ...this.repo, ...PAGE, issue_number: number };
    return this.all(shapes.IssueComment, this.octokit.paginate(this.octokit.rest.issues.listComments, issue));
  }

  /** The id of each one's first comment. */
  private async resolvedThreads(number: number): Promise<(string | null | undefined)[]> {
    const answer = await this.settled(this.octokit.graphql.paginate(RESOLVED, { ...this.repo, number }));
    const threads = parsed(this.access, Resolved, answer).repository.pullRequest.reviewThreads;
    return threads.filter(({ isResolved }) => isResolved).map(({ comments }) => comments[0]?.fullDatabaseId);
  }

  private async one<T>(shape: z.ZodType<T>, request: Promise<{ data: unknown }>): Promise<T> {
    return parsed(this.access, shape, (await this.settled(request)).data);
  }

  private async all<T>(shape: z.ZodType<T>, pages: Promise<unknown[]>): Promise<T[]> {
    return parsed(this.access, z.array(shape), await this.settled(pages));
  }

  private async write<T>(shape: z.ZodType<T>, request: () => Promise<{ data: unknown }>): Promise<T> {
    await sleep(Math.max(0, this.wroteAt + WRITE_GAP_MS - Date.now()), undefined, { signal: this.access.signal });
    return this.one(shape, request()).finally(() => (this.wroteAt = Date.now()));
  }

  /** Octokit wraps what `send` throws. GraphQL tells of a failure in an answer with the status 200. */
  private settled<T>(request: Promise<T>): Promise<T> {
    return request.catch((error: Error & { errors?: { type?: string }[]; headers?: Record<string, string> }) => {
      if (error.cause instanceof UsageError) throw error.cause;
      if (error.name !== 'GraphqlResponseError') throw unreachable(this.access, error);
      const status = { RATE_LIMITED: 429, RATE_LIMIT: 429, FORBIDDEN: 403, NOT_FOUND: 404 }[
        error.errors?.[0]?.type ?? ''
      ];
      throw failure(this.access, { status: status ?? 502, headers: new Headers(error.headers) }, error.message);
    });
  }
}
