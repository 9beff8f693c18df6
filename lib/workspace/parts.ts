import type { Home } from '../../infra/home';
import type { Layers } from './dependencies/layers';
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
  layers: Layers;
  /** As its sandboxes take it. */
  moved: Record<string, string>;
  /** Whether large folders may come as layers. */
  mayLayer: boolean;
  /** Outlives the checkout, with the jobs' logs. */
  jobsDir: string;
  endsWithCaller?: boolean;
  signal?: AbortSignal;
}
