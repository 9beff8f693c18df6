/** `rev` owns every repository, `ana` may write and has the token, and `eve` may only read. */
export type User = 'rev' | 'ana' | 'eve';

export interface Posted {
  id: number;
  user: string;
  body: string;
  /** PATH:LINE, for a comment on a line. */
  at?: string;
}

export interface ListedPull {
  title: string;
  body: string;
  branch: string;
  base: string;
  draft: boolean;
}

/** What people do on one repository's pages. Where it matters, that is on its latest pull request. */
export interface Pages {
  /** Resolves once the forge has taken in the first push, if it does that in the background. */
  filled?(): Promise<void>;
  /** Returns its URL. */
  openIssue(title: string, body: string, comments: [User, string][]): Promise<string>;
  pulls(): Promise<ListedPull[]>;
  setBody(body: string): Promise<void>;
  /** Returns its id. */
  comment(user: User, body: string): Promise<number>;
  edit(id: number, body: string): Promise<void>;
  remove(id: number): Promise<void>;
  review(user: User, review: { body?: string; lines?: Record<string, string>; draft?: boolean }): Promise<void>;
  /** All that is published, oldest first. */
  posted(): Promise<Posted[]>;
  setStatus(commit: string, name: string, state: 'success' | 'failure', description?: string): Promise<void>;
  protect(pattern: string): Promise<void>;
  merge(): Promise<void>;
  close(): Promise<void>;
}

export interface Server {
  port: number;
  apiPath: string;
  tokens: Record<User, string>;
  /** An empty repository of rev's. */
  create(name: string): Promise<Pages>;
  stop(): Promise<void>;
}
