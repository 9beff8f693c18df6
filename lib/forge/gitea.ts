import { z } from 'zod';
import type { Comment, FailedCheck, Issue, NewReview, PullRequest, Thread } from '../../domain/forge/types';
import { parsed, send } from './http';
import * as shapes from './shapes';
import { ForgeRefusal, ifRefused, type Access, type Forge, type Head, type NewPullRequest } from './types';

const Review = shapes.Written.extend({ state: z.string(), dismissed: z.boolean(), comments_count: z.number() });
const LineComment = shapes.Written.extend({
  resolver: z.object({}).nullish(),
  path: z.string(),
  commit_id: z.string(),
  diff_hunk: shapes.Text,
  position: z.number(),
  original_position: z.number(),
});
const Branch = z.looseObject({
  head: z.looseObject({ ref: z.string(), repo: z.object({ owner: shapes.Login }).nullish() }),
});
const Statuses = z
  .object({ statuses: z.array(shapes.Status.extend({ status: z.string() })).nullish() })
  .transform(({ statuses }) => statuses ?? []);
const Team = z.object({ permission: z.string(), units_map: z.record(z.string(), z.string()).nullish() });

const PAGE_SIZE = 50;
const MAX_PAGES = 1000;

/** Gitea, and Forgejo, which has the same API. */
export class Gitea implements Forge {
  constructor(private readonly access: Access) {}

  async defaultBranch(): Promise<string> {
    return (await this.call(shapes.Repository, '')).default_branch;
  }

  async issue(number: number): Promise<Issue> {
    return shapes.issueFrom(await this.call(shapes.IssueAlone, `/issues/${number}`), await this.comments(number));
  }

  async mayWrite(user: string): Promise<boolean> {
    const asked = this.call(shapes.Permission, `/collaborators/${encodeURIComponent(user)}/permission`);
    const known = await asked.catch(ifRefused([404], false)).catch(ifRefused([401, 403], undefined));
    return known ?? this.mustBeWriter(user).catch(ifRefused([401, 403], false));
  }

  /** Only an administrator may ask for another's rights. Assignees are the writers, and the members of teams that read. */
  private async mustBeWriter(user: string): Promise<boolean> {
    if (!(await this.call(z.array(shapes.Login), '/assignees')).includes(user)) return false;
    const teams = await this.call(z.array(Team), '/teams').catch(ifRefused([405], []));
    return teams.every(({ permission, units_map: units }) =>
      ['write', 'admin', 'owner'].includes(units?.['repo.code'] ?? permission),
    );
  }

  whoAmI(): Promise<string | undefined> {
    return this.request(shapes.Login, '/user').catch(ifRefused([401, 403], undefined));
  }

  async findPullRequest({ owner, branch }: Head): Promise<PullRequest | undefined> {
    const open = await this.pages(z.array(Branch), '/pulls?state=open&');
    const found = open.find(
      ({ head }) => head.ref === branch && head.repo?.owner.toLowerCase() === owner.toLowerCase(),
    );
    return found && parsed(this.access, shapes.Pull, found);
  }

  openPullRequest({ head, base, title, body, draft }: NewPullRequest): Promise<PullRequest> {
    const from = head.owner === this.access.address.owner ? head.branch : `${head.owner}:${head.branch}`;
    return this.call(shapes.Pull, '/pulls', 'POST', { head: from, base, title: draft ? `WIP: ${title}` : title, body });
  }

  pullRequest(number: number): Promise<PullRequest> {
    return this.call(shapes.Pull, `/pulls/${number}`);
  }

  async setBody(number: number, body: string): Promise<void> {
    await this.call(shapes.Pull, `/pulls/${number}`, 'PATCH', { body });
  }

  /** The API has no threads. As on Gitea's own pages, the comments on one line are one. */
  async threads(number: number): Promise<Thread[]> {
    const reviews = (await this.reviews(number)).filter(({ state }) => state !== 'PENDING');
    const onLines: (z.infer<typeof LineComment> & { key: string; resolved: boolean })[] = [];
    for (const { id } of reviews.filter((review) => review.comments_count > 0)) {
      const comments = await this.call(z.array(LineComment), `/pulls/${number}/reviews/${id}/comments`);
      const keyed = comments.map((one) => ({ ...one, key: `${one.position} ${one.original_position} ${one.path}` }));
      const resolved = keyed.filter(({ resolver }) => resolver).map(({ key }) => key);
      onLines.push(...keyed.map((one) => ({ ...one, resolved: resolved.includes(one.key) })));
    }
    const threads = new Map<string, Thread>();
    for (const one of onLines.sort((a, b) => a.id - b.id)) {
      const { key, resolved, path, position, commit_id: commit, diff_hunk: hunk } = one;
      const comment = { ...shapes.commentOf('l', one), resolved };
      const place = { path, commit, hunk, line: position || one.original_position };
      const known = threads.get(key);
      if (known) known.comments.push(comment);
      else threads.set(key, { place: { ...place, side: position ? 'new' : 'old' }, comments: [comment] });
    }
    const whole = [
      ...reviews.map((review) => ({ ...shapes.commentOf('r', review), resolved: review.dismissed })),
      ...(await this.comments(number)),
    ];
    return [...threads.values(), ...whole.map((comment): Thread => ({ comments: [comment] }))];
  }

  async comment(number: number, body: string): Promise<void> {
    await this.call(shapes.Created, `/issues/${number}/comments`, 'POST', { body });
  }

  /** A reply is a review with one comment on the same line. That would also publish a draft of the token's owner. */
  async reply({ number, author }: PullRequest, { place }: Required<Thread>, body: string): Promise<boolean> {
    if ((await this.reviews(number)).some(({ state, user }) => state === 'PENDING' && user === author)) return false;
    const comment = { path: place.path, body, [`${place.side}_position`]: place.line };
    await this.call(shapes.Created, `/pulls/${number}/reviews`, 'POST', { event: 'COMMENT', comments: [comment] });
    return true;
  }

  /** Gitea puts the comments in a draft one by one, and then publishes all that the draft holds. */
  async postReview(number: number, { commit, body, comments }: NewReview): Promise<string> {
    const path = `/pulls/${number}/reviews`;
    const drafts = (await this.reviews(number)).filter(({ state }) => state === 'PENDING');
    // Only an administrator sees the drafts of others.
    const me = drafts.length > 0 ? await this.whoAmI() : undefined;
    for (const draft of drafts.filter(({ user }) => user === (me ?? user))) {
      const held = await this.call(z.array(LineComment), `${path}/${draft.id}/comments`);
      const isLeftOver = !draft.body && held.every((one) => comments.some((comment) => comment.body === one.body));
      if (!isLeftOver)
        throw new ForgeRefusal(`${draft.user} has a draft of a review there. Submit or discard it.`, 422);
      await this.call(z.unknown(), `${path}/${draft.id}`, 'DELETE');
    }
    const onLines = comments.map(({ line, ...comment }) => ({ ...comment, new_position: line }));
    return this.call(shapes.Posted, path, 'POST', { event: 'COMMENT', commit_id: commit, body, comments: onLines });
  }

  async failedChecks(commit: string): Promise<FailedCheck[]> {
    const latest = await this.pages(Statuses, `/commits/${commit}/status?`);
    return latest.filter(({ status }) => status === 'failure' || status === 'error').map(shapes.checkOf);
  }

  /** This list comes whole. */
  private comments(number: number): Promise<Comment[]> {
    return this.call(z.array(shapes.IssueComment), `/issues/${number}/comments`);
  }

  private reviews(number: number): Promise<z.infer<typeof Review>[]> {
    return this.pages(z.array(Review), `/pulls/${number}/reviews?`);
  }

  /** A short page need not be the last: a server may have a lower limit, and it leaves out others' drafts. */
  private async pages<T>(shape: z.ZodType<T[]>, path: string): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const items = await this.call(shape, `${path}limit=${PAGE_SIZE}&page=${page}`);
      if (items.length === 0) break;
      all.push(...items);
    }
    return all;
  }

  private call<T>(shape: z.ZodType<T>, path: string, method?: string, body?: object): Promise<T> {
    const { owner, name } = this.access.address;
    return this.request(shape, `/repos/${owner}/${name}${path}`, method, body);
  }

  private async request<T>(shape: z.ZodType<T>, path: string, method = 'GET', body?: object): Promise<T> {
    const response = await send(this.access, this.access.address.apiUrl + path, {
      method,
      headers: { accept: 'application/json', 'content-type': 'application/json', 'user-agent': 'septet' },
      body: body && JSON.stringify(body),
    });
    return parsed(this.access, shape, await response.json().catch(() => undefined));
  }
}
