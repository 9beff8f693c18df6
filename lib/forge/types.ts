import type { Dispatcher } from 'undici';
import { UsageError } from '../../domain/errors';
import type { RepoAddress } from '../../domain/forge/address';
import type { FailedCheck, Issue, NewReview, PullRequest, Thread } from '../../domain/forge/types';

/** One repository on a forge. No call is tried twice, since a write that seemed to fail may have been made. */
export interface Forge {
  defaultBranch(): Promise<string>;
  issue(number: number): Promise<Issue>;
  /** False also when the token may not find out. */
  mayWrite(user: string): Promise<boolean>;
  /** Undefined for a token that may not ask, as CI's own may not. */
  whoAmI(): Promise<string | undefined>;
  /** The one that is open for this branch. */
  findPullRequest(head: Head): Promise<PullRequest | undefined>;
  openPullRequest(wanted: NewPullRequest): Promise<PullRequest>;
  pullRequest(number: number): Promise<PullRequest>;
  setBody(number: number, body: string): Promise<void>;
  threads(number: number): Promise<Thread[]>;
  /** On the pull request as a whole. */
  comment(number: number, body: string): Promise<void>;
  /** In a thread that has a place. False if the forge takes no reply there, and nothing was posted. */
  reply(pull: PullRequest, thread: Required<Thread>, body: string): Promise<boolean>;
  /** Returns its URL. It is refused while the token's owner has a draft of a review. */
  postReview(number: number, review: NewReview): Promise<string>;
  failedChecks(commit: string): Promise<FailedCheck[]>;
}

/** `owner` differs from the repository's for a fork. */
export interface Head {
  owner: string;
  branch: string;
}

export interface NewPullRequest {
  head: Head;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

export interface Access {
  address: RepoAddress;
  /** Without one, only what is public can be read. */
  token: string | undefined;
  /** The way to a URL, where that is through a proxy. */
  route?: (url: string) => Dispatcher | undefined;
  signal?: AbortSignal;
}

/** An outage or a rate limit, which is worth waiting for. */
export class ForgeDown extends UsageError {
  constructor(
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** The forge said no, and would again. */
export class ForgeRefusal extends UsageError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** For `catch`: gives `value` in place of a refusal with one of these statuses. */
export function ifRefused<T>(statuses: number[], value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof ForgeRefusal && statuses.includes(error.status)) return value;
    throw error;
  };
}
