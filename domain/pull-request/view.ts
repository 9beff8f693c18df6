import type { PullRequestState } from '../forge/types';

export interface PullRequestView {
  number: number;
  url: string;
  /** As Septet last saw it. */
  state: PullRequestState;
  branch: string;
  base: string;
  /** The run whose commit was pushed last. */
  runId: string;
  commit: string;
  /** The run that follows it now. */
  followedBy?: string;
}

/** After `joined` and `outdated` the round's asks are another's. Only after `pushed` is its work on the forge. */
export type RoundOutcome = 'pushed' | 'stopped' | 'joined' | 'outdated';

export interface PublishOptions {
  draft?: boolean;
  /** The branch to merge into. Default: the one that the run started from, or else the repository's default. */
  base?: string;
  /** The name to push under. Default: one made of the title. */
  branch?: string;
}

export interface Published extends PullRequestView {
  /** False if the pull request was there before. */
  opened: boolean;
  /** How many commits the run started from that the base branch lacks. The pull request holds them too. */
  earlierCommits: number;
}
