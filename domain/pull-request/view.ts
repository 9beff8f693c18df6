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
