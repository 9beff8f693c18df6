import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSite, removeSite, type SiteOptions } from '../../../activities/workspace/site';
import type { Site, Workspace, WorkspaceOptions } from '../../../activities/workspace/types';
import { Config } from '../../../domain/config';
import { inspectSource } from '../../../infra/git';
import { Home } from '../../../infra/home';
import { makeRepo, type Files, type TestRepo } from '../../support/repo';

const folders: string[] = [];
const sites: string[] = [];

afterAll(async () => {
  for (const dir of [...sites, ...folders]) await removeSite(dir);
});

export function folder(): string {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), 'septet 작업-'))));
  return folders.at(-1)!;
}

export function repoWith(files?: Files): TestRepo {
  return makeRepo(files, folder());
}

export async function optionsFor(source: string, config: object = {}, env = {}): Promise<SiteOptions> {
  const home = new Home(folder());
  const { dirty, ...found } = await inspectSource(source);
  sites.push(home.runDir('run'));
  return { ...found, dir: home.runDir('run'), config: Config.parse(config), env, home };
}

export async function siteOf(source: string, config?: object, env?: object): Promise<Site> {
  return openSite(await optionsFor(source, config, env));
}

export function workspaceOf(site: Site, options: Partial<WorkspaceOptions> = {}): Promise<Workspace> {
  return site.openWorkspace({ name: 'code', commit: site.base, commands: {}, epoch: 1, ...options });
}

export async function commitOf(workspace: Workspace, message = 'Work', hooks = false): Promise<string> {
  const outcome = await workspace.commit({ message, hooks });
  if ('rejected' in outcome) throw new Error(outcome.rejected);
  return outcome.commit;
}

export async function shell(workspace: Workspace, command: string): Promise<string> {
  const { output } = await (await workspace.sandbox()).run({ command, timeoutMs: 120_000 });
  return output.trim();
}
