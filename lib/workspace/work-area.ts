import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Config, Env } from '../../domain/config';
import { digest } from '../../infra/hash';
import type { Author } from '../../infra/git';
import type { Home } from '../../infra/home';
import { fixedPaths } from './dependencies/builds';
import { Layers, MINDS_LAYERS } from './dependencies/layers';
import { removeLargeFolder } from './files';
import { Checkout } from './git/checkout';
import { addCommit, cloneWarnings, emptyRoot, openClone } from './git/clone';
import { Markers } from './markers';
import { refusedWarnings } from './refused-hosts';
import { findRepoSettings } from './repo-settings';
import { closeSandboxesUnder } from './sandboxes';
import { redact } from './secrets';
import type { WorkArea } from './types';
import { openWorkspace } from './workspace';

export interface WorkAreaOptions {
  dir: string;
  /** As `inspectSource` returns it, like `commit`. */
  source: string;
  commit: string | undefined;
  /** Further commits of the source that are needed, such as the one that `septet gate` compares with. */
  otherCommits?: string[];
  /** Whether those hold an outsider's work. Only the addresses that `commit` names are then fetched from. */
  byOutsider?: boolean;
  /** The commit whose build the others may start from, if any. Default: `commit`. */
  trusted?: string | null;
  /** A task that speaks of one of Septet's markers makes that text the project's own. */
  task?: string;
  /** Of its commits. Default: the git identity of this machine, which always commits them. */
  author?: Author;
  config: Config;
  env: Env;
  home: Home;
  /** Ends all commands when this process ends, for a caller that no retry follows. */
  endsWithCaller?: boolean;
  /** False where no model is shown anything, so that encrypted files need not be hidden. */
  forModels?: boolean;
  /** Interrupts the setup of any of the work area's workspaces, whichever call is waiting for it. */
  signal?: AbortSignal;
}

/** Makes the private clone if it is not there. When it is, this costs next to nothing. */
export async function openWorkArea(options: WorkAreaOptions): Promise<WorkArea> {
  const { source, commit, otherCommits = [], config, env, home, endsWithCaller, signal, task } = options;
  const dir = resolve(options.dir);
  const repoSettingsFor = findRepoSettings(source, config, env, { forModels: options.forModels });
  const clone = await openClone(join(dir, 'repo.git'), source, commit, options);
  const base = commit ?? (await emptyRoot(clone));
  if (commit) await addCommit(clone, commit);
  for (const other of otherCommits)
    await addCommit(clone, other, options.byOutsider ? { clone, commit: base } : undefined);
  const repoSettings = await repoSettingsFor(clone, base, otherCommits);
  const markers = new Markers({ clone, base, task, repoSettings });
  const checkoutOf = (name: string, epoch?: number): Checkout =>
    new Checkout(clone, join(dir, 'workspaces', folderName(name)), repoSettings.files, epoch);

  const noLayers = join(dir, 'no-layers');

  const area: WorkArea = {
    dir,
    source,
    person: options.author?.name,
    base,
    trusted: options.trusted === undefined ? base : options.trusted,
    repository: clone,
    config,
    env,
    cacheDir: home.cacheDir,
    runsHooks: repoSettings.hooks,
    warnings: () => cloneWarnings(clone),
    refusedHosts: () => refusedWarnings(dir, repoSettings.hosts),
    redact: (text) => redact(text, repoSettings.secrets),
    async openWorkspace(workspace) {
      const checkout = checkoutOf(workspace.name, workspace.epoch);
      const jobsDir = join(dir, 'jobs', `of-${folderName(workspace.name)}`);
      const shared = { area, home, endsWithCaller, signal, repoSettings, markers };
      const own = {
        checkout,
        jobsDir,
        layers: new Layers(checkout),
        moved: await fixedPaths(area, workspace, checkout),
      };
      return openWorkspace({ ...workspace, ...shared, ...own, mayLayer: !workspace.copies && !existsSync(noLayers) });
    },
    blamesLayers({ layers }, complaint = '') {
      const isBlamed = layers.list().length > 0 && MINDS_LAYERS.test(complaint);
      if (isBlamed) area.stopLayers();
      return isBlamed;
    },
    stopLayers: () => writeFileSync(noLayers, ''),
    hasWorkspace: (name) => checkoutOf(name).exists(),
    listWorkspaces: () => (existsSync(join(dir, 'workspaces')) ? readdirSync(join(dir, 'workspaces')) : []),
    stopCommands: () => closeSandboxesUnder(join(dir, 'jobs')),
  };
  return area;
}

/** Ends the work area's commands, then removes all of it: the clone, the workspaces and the logs. */
export async function removeWorkArea(dir: string): Promise<void> {
  await closeSandboxesUnder(join(dir, 'jobs'));
  await removeLargeFolder(dir);
}

/** Names may come from a model, and two that differ only in case must not meet on a disk that ignores it. */
function folderName(name: string): string {
  if (/^[a-z0-9][a-z0-9._-]{0,79}$/.test(name)) return name;
  const hash = digest(name, 12);
  return `${name.replace(/[^\w-]+/g, '-').slice(0, 40)}-${hash}`;
}
