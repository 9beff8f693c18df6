import type { PullRequestState } from '../forge/types';
import type { Topic } from '../questions/questions';
import type { RunStatus } from '../run/run-view';
import type { RoundOutcome } from './following';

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

export interface FollowingView {
  /** Oldest first. */
  rounds: RoundView[];
  /** Both are for the whole pull request. */
  used: { rounds: number; usd: number };
  limits: { rounds: number; usd: number };
  lookedAt?: string;
  /** Why the last look found the forge out of reach. */
  trouble?: string;
  /** People whose comments started nothing, since they may not write to the repository. */
  outsiders: string[];
}

export interface RoundView {
  runId: string;
  title: string;
  at: string;
  status: RunStatus;
  usd: number;
  /** Missing also where the follow-up changed nothing. */
  pushed?: string;
  /** Missing until it is over. */
  outcome?: RoundOutcome;
}

/** What the workflow learns from one look at the pull request. */
export interface Look {
  ended?: Exclude<PullRequestState, 'open'>;
  ask?: Topic;
  /** Until the next look. */
  restMs: number;
}
