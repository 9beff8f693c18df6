import type { Home } from '../../infra/home';
import type { Checkout } from './git/checkout';
import type { Markers } from './markers';
import type { RepoSettings } from './repo-settings';
import type { WorkArea, WorkspaceOptions } from './types';

export interface WorkspaceParts extends WorkspaceOptions {
  area: WorkArea;
  home: Home;
  repoSettings: RepoSettings;
  markers: Markers;
  checkout: Checkout;
  /** Outlives the checkout, with the jobs' logs. */
  jobsDir: string;
  endsWithCaller?: boolean;
  signal?: AbortSignal;
}
