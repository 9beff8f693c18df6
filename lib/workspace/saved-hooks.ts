import { existsSync, statSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { askGit, isGitUrl } from '../../infra/git';
import { readRecord } from '../../infra/save-file';
import { removeFolder } from './files';
import type { Clone } from './git/repository';

const HOOKS = ['pre-commit', 'commit-msg'];
const HUSKY = '.husky';

/** The hooks that were saved with the clone, and the folder of the repository in which they expect to be. */
export interface SavedHooks {
  folder: string;
  names: string[];
}

export const savedFiles = (clone: Clone): string => join(clone.gitDir, 'saved-hooks');
export const hookRepositories = (clone: Clone): string => join(clone.gitDir, 'hook-repositories');
const savedRecord = (clone: Clone): string => join(clone.gitDir, 'saved-hooks.json');

export const savedHooks = (clone: Clone): SavedHooks | undefined => readRecord(savedRecord(clone));

/** Copies the hooks as the work starts, so that nothing done in a workspace changes them. */
export async function saveHooks(clone: Clone, base: string): Promise<void> {
  const installed = isGitUrl(clone.source) ? undefined : await installedHooks(clone.source);
  const configured = installed && relative(clone.source, installed).replace(/(?<=\.husky)\/_$/, '');
  const inCheckout = configured && !/^(\.\.|\.git)(\/|$)/.test(configured) ? configured : undefined;
  const target = savedFiles(clone);
  const save = async (folder: string): Promise<boolean> => {
    const names = HOOKS.filter((name) => isHook(join(target, name), isHusky(folder)));
    if (names.length > 0) await writeFile(savedRecord(clone), JSON.stringify({ folder, names } satisfies SavedHooks));
    else await removeFolder(target);
    return names.length > 0;
  };

  if (inCheckout && (await copyFromCommit(clone, base, inCheckout)) && (await save(inCheckout))) return;
  if (installed && HOOKS.some((name) => isHook(join(installed, name), false)) && !isHusky(inCheckout ?? '')) {
    await cp(installed, target, { recursive: true, dereference: true, filter: (path) => existsSync(path) });
    if (await save(inCheckout ?? '.git/hooks')) return;
  }
  if (await copyFromCommit(clone, base, HUSKY)) await save(HUSKY);
}

async function installedHooks(source: string): Promise<string | undefined> {
  // The runner sets core.hooksPath itself, last, so the person's own is the value before that one.
  const paths = await askGit(['-C', source, 'config', '--type=path', '--get-all', 'core.hooksPath']);
  const configured = paths?.split('\n').at(-2);
  if (configured) return resolve(source, configured);
  const gitDir = await askGit(['-C', source, 'rev-parse', '--git-common-dir']);
  return gitDir && resolve(source, gitDir, 'hooks');
}

export function isHusky(folder: string): boolean {
  return posix.basename(folder) === HUSKY;
}

/** Husky hands its files to `sh`; git runs only executable ones. */
function isHook(file: string, husky: boolean): boolean {
  const stats = existsSync(file) ? statSync(file) : undefined;
  return !!stats?.isFile() && (husky || (stats.mode & 0o111) !== 0);
}

async function copyFromCommit(clone: Clone, commit: string, folder: string): Promise<boolean> {
  const listing = await clone.git(['--literal-pathspecs', 'ls-tree', '-r', '-z', commit, '--', `${folder}/`]);
  for (const [, mode, path] of listing.matchAll(/(\d+) blob \w+\t([^\0]+)\0/g)) {
    let content = await clone.readFile(commit, path!);
    if (mode === '120000') content = await clone.readFile(commit, posix.join(posix.dirname(path!), String(content)));
    const file = join(savedFiles(clone), relative(folder, path!));
    if (!content || !file.startsWith(`${savedFiles(clone)}/`)) continue;
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content, { mode: mode === '100644' ? 0o644 : 0o755 });
  }
  return listing !== '';
}
