// What Septet reads of a forge, in terms that GitHub, Gitea and GitLab all have.

export interface Comment {
  /** Unique in its pull request or issue, and made of letters and digits. An edit does not change it. */
  id: string;
  author: string;
  body: string;
  url: string;
  /** Somebody has marked the conversation that holds it as resolved. */
  resolved?: boolean;
}

export interface Issue {
  title: string;
  url: string;
  author: string;
  body: string;
  comments: Comment[];
}

/** A conversation on a line or a file. A review's own text, or a comment on the whole, is a thread of one, with no place. */
export interface Thread {
  place?: { path: string; line?: number; side: 'old' | 'new'; commit: string; hunk: string };
  /** Oldest first. Drafts are left out. */
  comments: [Comment, ...Comment[]];
}

export type PullRequestState = 'open' | 'merged' | 'closed';

export interface PullRequest {
  number: number;
  url: string;
  state: PullRequestState;
  author: string;
  title: string;
  body: string;
  /** The branch that it is to be merged into. */
  base: string;
  /** `base` is a commit of that branch from before any merge of it. */
  commits: { head: string; base: string };
  /** False also while the forge has not worked it out, so git has the last word. */
  mergesCleanly: boolean;
}

/** It neither approves nor asks for changes. Lines are those of `commit`. */
export interface NewReview {
  commit: string;
  body: string;
  comments: { path: string; line: number; body: string }[];
}

export interface FailedCheck {
  name: string;
  summary: string;
  /** Fetches the telling part of its log, where the forge gives one. */
  log?: () => Promise<string>;
}
