// Gitea's API took its form from GitHub's, so these read the answers of both.
import { z } from 'zod';
import { UsageError } from '../../domain/errors';
import type { Comment, FailedCheck, Issue, PullRequest } from '../../domain/forge/types';

/** A deleted account is null. */
export const Login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? 'ghost');
export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');
/** It becomes a link in the browser. */
export const Link = z.url({ protocol: /^https?$/ });

/** It becomes an argument of git's. Gitea gives none for a branch that is gone. */
const Hash = z.string().regex(/^[\da-f]*$/);

export const Posted = z.object({ html_url: Link }).transform((posted) => posted.html_url);
export const Created = z.object({ id: z.number() });
export const Repository = z.object({ default_branch: z.string() });
export const Permission = z
  .object({ permission: z.string() })
  .transform(({ permission }) => ['write', 'admin', 'owner'].includes(permission));

export const Written = z.object({ id: z.number(), user: Login, body: Text, html_url: Text });

/** `kind` keeps apart the ids of things that the forge numbers separately. */
export function commentOf(kind: string, { id, user, body, html_url: url }: z.infer<typeof Written>): Comment {
  return { id: `${kind}${id}`, author: user, body, url };
}

export const IssueComment = Written.transform((written) => commentOf('c', written));

export const IssueAlone = Written.extend({ title: z.string(), html_url: Link, pull_request: z.unknown().optional() });

export function issueFrom(issue: z.infer<typeof IssueAlone>, comments: Comment[]): Issue {
  if (issue.pull_request) throw new UsageError(`${issue.html_url} is a pull request, and a task must be an issue.`);
  return { title: issue.title, url: issue.html_url, author: issue.user, body: issue.body, comments };
}

export const Pull = z
  .object({
    number: z.number(),
    html_url: Link,
    state: z.string(),
    merged_at: z.string().nullish(),
    mergeable: z.boolean().nullish(),
    user: Login,
    title: z.string(),
    body: Text,
    base: z.object({ ref: z.string(), sha: Hash }),
    head: z.object({ sha: Hash }),
    merge_base: Hash.optional(),
  })
  .transform((pull): PullRequest => ({
    number: pull.number,
    url: pull.html_url,
    state: pull.state === 'open' ? 'open' : pull.merged_at ? 'merged' : 'closed',
    author: pull.user,
    title: pull.title,
    body: pull.body,
    base: pull.base.ref,
    commits: { head: pull.head.sha, base: pull.merge_base || pull.base.sha },
    mergesCleanly: pull.mergeable === true,
  }));

export const Status = z.object({ context: Text, description: Text, target_url: Text });

export function checkOf({ context, description, target_url: url }: z.infer<typeof Status>): FailedCheck {
  return { name: context || 'status', summary: [description, url].filter(Boolean).join('\n') };
}
