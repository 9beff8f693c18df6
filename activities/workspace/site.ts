import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Config, Env } from '../../domain/config';
import type { Home } from '../../infra/home';
import { Checkout } from './checkout';
import { cloneWarnings, emptyRoot, fetchCommit, openClone } from './clone';
import { removeLargeFolder } from './files';
import { Markers } from './markers';
import { closeSandboxesUnder } from './sandboxes';
import { redact } from './secrets';
import { findSupplies } from './supplies';
import type { Site } from './types';
import { openWorkspace } from './workspace';

export interface SiteOptions {
  dir: string;
  /** As `inspectSource` returns it, like `commit`. */
  source: string;
  commit: string | undefined;
  /** Further commits of the source that are needed, such as the one that `septet gate` compares with. */
  otherCommits?: string[];
  /** A task that speaks of one of Septet's markers makes that text the project's own. */
  task?: string;
  config: Config;
  env: Env;
  home: Home;
  /** Ends all commands when this process ends, for a caller that no retry follows. */
  tied?: boolean;
  /** Interrupts the setup of any of the site's workspaces, whichever call is waiting for it. */
  signal?: AbortSignal;
}

/** Makes the private clone if it is not there. When it is, this costs next to nothing. */
export async function openSite(options: SiteOptions): Promise<Site> {
  const { source, commit, otherCommits = [], config, env, home, tied, signal, task } = options;
  const dir = resolve(options.dir);
  const suppliesFor = findSupplies(source, config, env);
  const clone = await openClone(join(dir, 'repo.git'), source, commit);
  for (const wanted of commit ? [commit, ...otherCommits] : otherCommits) {
    if (!clone.keeps(wanted)) await fetchCommit(clone, wanted);
  }
  const base = commit ?? (await emptyRoot(clone));
  const supplies = await suppliesFor(clone, base);
  const markers = new Markers({ clone, base, task, supplies });
  const checkoutOf = (name: string, epoch?: number): Checkout =>
    new Checkout(clone, join(dir, 'workspaces', folderName(name)), supplies.files, epoch);

  const site: Site = {
    dir,
    source,
    base,
    repository: clone,
    config,
    env,
    cacheDir: home.cacheDir,
    runsHooks: supplies.hooks,
    warnings: () => cloneWarnings(clone),
    redact: (text) => redact(text, supplies.secrets),
    openWorkspace: (workspace) =>
      openWorkspace({
        ...workspace,
        site,
        home,
        tied,
        signal,
        supplies,
        markers,
        checkout: checkoutOf(workspace.name, workspace.epoch),
        jobsDir: join(dir, 'jobs', `of-${folderName(workspace.name)}`),
      }),
    hasWorkspace: (name) => checkoutOf(name).exists(),
    listWorkspaces: () => (existsSync(join(dir, 'workspaces')) ? readdirSync(join(dir, 'workspaces')) : []),
    stopCommands: () => closeSandboxesUnder(join(dir, 'jobs')),
  };
  return site;
}

/** Ends the site's commands, then removes all of it: the clone, the workspaces and the logs. */
export async function removeSite(dir: string): Promise<void> {
  await closeSandboxesUnder(join(dir, 'jobs'));
  await removeLargeFolder(dir);
}

/** Names may come from a model, and two that differ only in case must not meet on a disk that ignores it. */
function folderName(name: string): string {
  if (/^[a-z0-9][a-z0-9._-]{0,79}$/.test(name)) return name;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 12);
  return `${name.replace(/[^\w-]+/g, '-').slice(0, 40)}-${hash}`;
}
