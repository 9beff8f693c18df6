import { resolve } from 'node:path';
import { askGit, git, isGitUrl, type GitOptions } from '../../../infra/git';
import type { BareRepository } from './bare-repository';
import { readSettings, type Settings } from './git-config';

/** Where git has the settings that it would have for the person: in their repository, or for a URL in none. */
export function asThePerson({ source, gitDir }: BareRepository): GitOptions {
  return isGitUrl(source) ? { cwd: gitDir, env: { GIT_DIR: gitDir } } : { cwd: source };
}

export function personalSettings(clone: BareRepository, pattern: string): Promise<Settings> {
  return readSettings(pattern, asThePerson(clone));
}

/** The folder that the person's worktrees share. */
export async function personalGitDir({ source }: Pick<BareRepository, 'source'>): Promise<string | undefined> {
  if (isGitUrl(source)) return undefined;
  return resolve(source, (await git(['rev-parse', '--git-common-dir'], { cwd: source })).replace(/\n$/, ''));
}

/** The remote that git takes for a repository's own: that of its branch, or else origin. */
export async function upstreamOf(clone: BareRepository): Promise<{ name: string; url: string } | undefined> {
  if (isGitUrl(clone.source)) return { name: 'origin', url: clone.source };
  const settings = await personalSettings(clone, '^(branch\\..*\\.remote|remote\\..*\\.url)$');
  const branch = await askGit(['symbolic-ref', '--quiet', '--short', 'HEAD'], asThePerson(clone));
  const name = settings.get(`branch.${branch}.remote`) ?? 'origin';
  const url = settings.get(`remote.${name}.url`);
  return url === undefined ? undefined : { name, url };
}

/** Git's rule for a submodule's URL: each `../` takes a step off the parent's, which may be `host:path`. */
export function resolveUrl(url: string, parent: string): string {
  const steps = /^(\.\.?\/)+/.exec(url)?.[0];
  if (!steps) return url;
  let base = parent.replace(/\/*$/, '/');
  for (const step of steps.split('/')) if (step === '..') base = base.replace(/[^/:]+\/$/, '');
  return base + url.slice(steps.length);
}
