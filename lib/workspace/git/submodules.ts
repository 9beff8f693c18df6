// Each submodule gets a private clone of its own, inside its parent's and named after the commit that it holds.
import { existsSync, readdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { askGit, GitError, isGitUrl, withoutCredentials } from '../../../infra/git';
import { buildFolder } from '../files';
import { submoduleAccess, type Voucher } from './access';
import { isRealFolder } from './checkout-files';
import { asThePerson, personalSettings, resolveUrl, upstreamOf } from './origin';
import type { BareRepository } from './bare-repository';
import { Clone } from './repository';
import { globalAttributes, personalIgnores } from './work-tree';

const AT_ONCE = 4;

export interface Gitlink {
  path: string;
  commit: string;
}

interface Declared {
  name: string;
  url?: string;
  update?: string;
}

/** Fills a new clone with a commit of its source, and returns warnings. */
type Fill = (clone: Clone, commit: string, voucher?: Voucher) => Promise<string[]>;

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
  return [
    join(clone.gitDir, 'objects'),
    globalAttributes(clone),
    personalIgnores(clone),
    ...nested.flatMap(borrowedPaths),
  ];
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
export async function declaredSubmodules(clone: BareRepository, commit: string): Promise<Map<string, Declared>> {
  const settings = await clone.settingsIn(commit, '.gitmodules', '^submodule\\.');
  const names = [...settings.keys()].flatMap((key) => /^submodule\.(.+)\.path$/.exec(key)?.[1] ?? []);
  return new Map(
    names.map((name) => {
      const [path, url, update] = ['path', 'url', 'update'].map((key) => settings.get(`submodule.${name}.${key}`));
      return [path!.replace(/\/$/, ''), { name, url, update }];
    }),
  );
}

async function submodulesOf(clone: BareRepository, commit: string): Promise<(Gitlink & Declared)[]> {
  const gitlinks = await listGitlinks(clone, commit);
  const declared = gitlinks.length > 0 ? await declaredSubmodules(clone, commit) : undefined;
  return gitlinks.map((gitlink) => ({ ...gitlink, name: gitlink.path, ...declared?.get(gitlink.path) }));
}

/**
 * Takes each submodule from the person's own copy, or else from its URL. One that cannot be had is an error, unless
 * the person's checkout does without it too. Returns warnings.
 */
export async function fetchSubmodules(parent: Clone, commit: string, fill: Fill, voucher?: Voucher): Promise<string[]> {
  const gitlinks = await submodulesOf(parent, commit);
  if (gitlinks.length === 0) return [];
  await mkdir(modulesDir(parent), { recursive: true });
  const [vouched, own, upstream] = await Promise.all([
    voucher ? submodulesOf(voucher.clone, voucher.commit) : [],
    personalSettings(parent, '^submodule\\.'),
    upstreamOf(parent),
  ]);

  const fetchOne = async (given: Gitlink & Declared): Promise<string[]> => {
    const { path, commit: wanted } = given;
    if (submoduleClone(parent, wanted)) return [];
    // An outsider's name or path could pick another of the person's repositories, so the project's entry is used whole.
    const alike = vouched.filter(({ url }) => url === given.url);
    const twin = alike.find((each) => each.path === path) ?? alike.find(({ url }) => url);
    const entry = voucher === undefined ? given : twin;
    if (!entry) {
      return [`The submodule ${path} is empty: the base does not have its URL, and an outsider may not add one.`];
    }
    const before = voucher && submoduleClone(voucher.clone, entry.commit);
    const inner = voucher && (before ? { clone: before, commit: entry.commit } : null);
    const { name } = entry;
    const setting = (key: 'url' | 'update'): string | undefined => own.get(`submodule.${name}.${key}`) ?? entry[key];
    const copy = await ownCopy(parent, name, entry.path);
    const url = setting('update') === 'none' ? undefined : setting('url');
    const sources = [
      ...(copy ? [{ source: copy, access: { listed: parent.access.listed } }] : []),
      ...(url ? [submoduleAccess(resolveUrl(url, upstream?.url ?? parent.source), parent.access)] : []),
    ];
    let failure: string | undefined;
    for (const { source, access } of sources) {
      try {
        let warnings: string[] = [];
        await buildFolder(join(modulesDir(parent), wanted), async (draft) => {
          warnings = await fill(new Clone(draft, source, access), wanted, inner);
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
