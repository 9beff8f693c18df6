// Each submodule gets a private clone of its own, inside its parent's and named after the commit that it holds.
import { existsSync, readdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { askGit, GitError, isGitUrl, withoutCredentials } from '../../../infra/git';
import { buildFolder } from '../files';
import { isRealFolder } from './checkout-files';
import { asThePerson, personalSettings, resolveUrl, upstreamOf } from './origin';
import type { BareRepository } from './bare-repository';
import { Clone } from './repository';
import { globalAttributes } from './work-tree';

const AT_ONCE = 4;

export interface Gitlink {
  path: string;
  commit: string;
}

/** Fills a new clone with a commit of its source, and returns warnings. */
type Fill = (clone: Clone, commit: string) => Promise<string[]>;

const modulesDir = (clone: BareRepository): string => join(clone.gitDir, 'submodules');

/** The clone that holds a submodule's commit. There is none if the submodule is left empty. */
export function submoduleClone(parent: BareRepository, commit: string): Clone | undefined {
  const gitDir = join(modulesDir(parent), commit);
  return existsSync(gitDir) ? new Clone(gitDir, parent.source) : undefined;
}

/** What `git` must be able to read in a checkout of this clone. */
export function borrowedPaths(clone: BareRepository): string[] {
  const commits = existsSync(modulesDir(clone)) ? readdirSync(modulesDir(clone)) : [];
  const nested = commits.flatMap((commit) => submoduleClone(clone, commit) ?? []);
  return [join(clone.gitDir, 'objects'), globalAttributes(clone), ...nested.flatMap(borrowedPaths)];
}

/** Septet never commits a new submodule, so a clone that was made without one need not look. */
export async function gitlinksOf(clone: BareRepository, tree: string): Promise<Gitlink[]> {
  return existsSync(modulesDir(clone)) ? listGitlinks(clone, tree) : [];
}

async function listGitlinks(clone: BareRepository, tree: string): Promise<Gitlink[]> {
  const listing = await clone.git(['ls-tree', '-r', '-d', '-z', tree]);
  return [...listing.matchAll(/(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g)].map(([, commit, path]) => ({
    path: path!,
    commit: commit!,
  }));
}

/** What the commit's `.gitmodules` says of each path. */
export async function declaredSubmodules(
  clone: BareRepository,
  commit: string,
): Promise<Map<string, { name: string; url?: string; update?: string }>> {
  const settings = await clone.settingsIn(commit, '.gitmodules', '^submodule\\.');
  const names = [...settings.keys()].flatMap((key) => /^submodule\.(.+)\.path$/.exec(key)?.[1] ?? []);
  return new Map(
    names.map((name) => {
      const [path, url, update] = ['path', 'url', 'update'].map((key) => settings.get(`submodule.${name}.${key}`));
      return [path!.replace(/\/$/, ''), { name, url, update }];
    }),
  );
}

/**
 * Takes each submodule from the person's own copy, or else from its URL. One that cannot be had is an error, unless
 * the person's checkout does without it too. Returns warnings.
 */
export async function fetchSubmodules(parent: Clone, commit: string, fill: Fill): Promise<string[]> {
  const gitlinks = await listGitlinks(parent, commit);
  if (gitlinks.length === 0) return [];
  await mkdir(modulesDir(parent), { recursive: true });
  const [declared, own, upstream] = await Promise.all([
    declaredSubmodules(parent, commit),
    personalSettings(parent, '^submodule\\.'),
    upstreamOf(parent),
  ]);

  const fetchOne = async ({ path, commit: wanted }: Gitlink): Promise<string[]> => {
    if (submoduleClone(parent, wanted)) return [];
    const entry = declared.get(path) ?? { name: path };
    const { name } = entry;
    const setting = (key: 'url' | 'update'): string | undefined => own.get(`submodule.${name}.${key}`) ?? entry[key];
    const copy = await ownCopy(parent, name, path);
    const url = setting('update') === 'none' ? undefined : setting('url');
    const sources = [
      ...(copy ? [{ source: copy, named: false }] : []),
      ...(url ? [{ source: resolveUrl(url, upstream?.url ?? parent.source), named: true }] : []),
    ];
    let failure: string | undefined;
    for (const { source, named } of sources) {
      try {
        let warnings: string[] = [];
        await buildFolder(join(modulesDir(parent), wanted), async (draft) => {
          warnings = await fill(new Clone(draft, source, named), wanted);
        });
        return warnings.map((warning) => `In ${path}: ${warning}`);
      } catch (error) {
        if (!(error instanceof UsageError || error instanceof GitError)) throw error;
        failure = error.message.replaceAll(source, withoutCredentials(source));
      }
    }
    if (!failure) return [];
    if (!copy && !isGitUrl(parent.source)) {
      return [`The submodule ${path} is empty, as in your repository. ${failure.split('\n').slice(0, 2).join(' ')}`];
    }
    const wayOut = copy
      ? 'Run `git submodule update --init --recursive` on that commit.'
      : `To leave it empty, set submodule.${name}.update to none in your global git settings.`;
    throw new UsageError(`Cannot get the submodule ${path}. ${wayOut}\n${failure}`);
  };

  const warnings: string[] = [];
  for (let n = 0; n < gitlinks.length; n += AT_ONCE) {
    for (const result of await Promise.allSettled(gitlinks.slice(n, n + AT_ONCE).map(fetchOne))) {
      if (result.status === 'rejected') throw result.reason;
      warnings.push(...result.value);
    }
  }
  return warnings;
}

/** The name and the path are the repository's words, so neither may lead out of it. */
async function ownCopy(parent: Clone, name: string, path: string): Promise<string | undefined> {
  const { source } = parent;
  if (isGitUrl(source)) return undefined;
  if (isRealFolder(source, path) && existsSync(join(source, path, '.git'))) return join(source, path);
  for (const option of ['--git-dir', '--git-common-dir']) {
    const gitDir = resolve(source, (await askGit(['rev-parse', option], asThePerson(parent))) ?? '.git');
    const kept = `modules/${name}`;
    if (isRealFolder(gitDir, kept) && existsSync(join(gitDir, kept, 'HEAD'))) return join(gitDir, kept);
  }
  return undefined;
}
