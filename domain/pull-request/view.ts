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
}
