import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GitError } from '../../../infra/git';
import { readRecord } from '../../../infra/save-file';
import { removeFolder, temporaryBeside } from '../files';
import type { BareRepository } from './bare-repository';
import type { Checkout } from './checkout';
import { filtersOf } from './filters';
import { LFS } from './lfs';
import { splitAtNul } from './repository';
import { forGit, WorkTree } from './work-tree';

const GITLINK = '160000';

interface Change {
  from: string;
  to: string;
  label: string;
}

/** A merge is worked out and recorded before any file changes, so a retry finishes it and never merges twice. */
interface Merge {
  before: string;
  after: string;
  conflicts: string[];
  applied: boolean;
}

/** A file in the common ancestor, on our side and on theirs. */
type Versions = ({ mode: string; blob: string } | undefined)[];

export async function mergeInto(checkout: Checkout, change: Change): Promise<string[]> {
  const file = join(checkout.root, 'merges', `${change.from}-${change.to}.json`);
  const merge = readRecord<Merge>(file) ?? (await workOut(checkout, change));
  if (!merge.applied) {
    await checkout.fence.write(file, JSON.stringify(merge));
    checkout.leftovers.claim((await checkout.clone.changedFiles(merge.before, merge.after)).map(({ path }) => path));
    await checkout.switchFiles(merge.before, merge.after);
    await checkout.fence.write(file, JSON.stringify({ ...merge, applied: true }));
  }
  return merge.conflicts;
}

async function workOut(checkout: Checkout, { from, to, label }: Change): Promise<Merge> {
  const before = await checkout.snapshot('Before a merge');
  const { tree, conflicts } = await mergeTrees(checkout.clone, { ancestors: [from], ours: before, theirs: to, label });
  return { before, after: tree, conflicts, applied: false };
}

/** The paths at which a merge of two commits would stop. Undefined if they share no history. */
export async function conflictsBetween(
  clone: BareRepository,
  ours: string,
  theirs: string,
): Promise<string[] | undefined> {
  const ancestors = await clone.mergeBases(ours, theirs);
  if (ancestors.length === 0) return undefined;
  if (ancestors.includes(ours) || ancestors.includes(theirs)) return [];
  return (await mergeTrees(clone, { ancestors, ours, theirs, label: 'theirs' })).conflicts;
}

/** Lines that conflict are left in the tree with both sides marked, unless `favour` says whose to take. */
export async function mergeTrees(
  clone: BareRepository,
  request: { ancestors: string[]; ours: string; theirs: string; label: string; favour?: 'ours' | 'theirs' },
): Promise<{ tree: string; conflicts: string[] }> {
  const { ancestors, ours, theirs, label, favour } = request;
  const temporary = temporaryBeside(join(clone.gitDir, 'merging'));
  const dir = join(temporary, 'files');
  const sides = { [`GITHEAD_${ours}`]: 'yours', [`GITHEAD_${theirs}`]: label.replace(/[\s\0]+/g, ' ') };
  // Stored forms are merged, so that no marker is ever put through a filter as if it were stored.
  const files = new WorkTree(clone, dir, join(temporary, 'index'), { ...sides, GIT_DIR: clone.gitDir });
  try {
    await mkdir(dir, { recursive: true });
    await files.git(['read-tree', '--reset', '-u', ours]);
    const merge = ['merge-recursive', ...(favour ? [`--${favour}`] : []), ...ancestors, '--', ours, theirs];
    await files.git(['-c', 'merge.directoryRenames=false', ...merge]).catch((error: unknown) => {
      const conflicted = error instanceof GitError && error.exitCode === 1;
      if (!conflicted) throw error;
    });
    const unmerged = await unmergedPaths(files);
    // No seat can move a submodule, so one that both sides moved goes where the other side has it.
    for (const [path, [, own, other = own]] of unmerged) {
      if (other?.mode === GITLINK) await files.git(['update-index', '--add', '--cacheinfo', GITLINK, other.blob, path]);
    }
    await files.git(['add', '--all', '--force']);
    const resolved = await mergeFiltered(new WorkTree(clone, dir, files.index), unmerged, Object.values(sides));
    const conflicts = [...unmerged.keys()].filter((path) => !resolved.includes(path));
    return { tree: await files.line(['write-tree']), conflicts };
  } finally {
    await removeFolder(temporary);
  }
}

async function unmergedPaths(files: WorkTree): Promise<Map<string, Versions>> {
  const unmerged = new Map<string, Versions>();
  for (const entry of splitAtNul((await files.git(['ls-files', '-z', '--unmerged'])).toString())) {
    const [, mode, blob, stage, path] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(entry)!;
    unmerged.set(path!, Object.assign(unmerged.get(path!) ?? [], { [Number(stage) - 1]: { mode, blob } }));
  }
  return unmerged;
}

/** Merges again, as people read them, the filtered files that both sides changed. Returns those with no conflict left. */
async function mergeFiltered(files: WorkTree, unmerged: Map<string, Versions>, labels: string[]): Promise<string[]> {
  const attributes = await files.attributes([...unmerged.keys()].map(forGit));
  const filters = [LFS, ...(await filtersOf(files.clone)).defined];
  const resolved: string[] = [];
  for (const [path, [ancestor, ours, theirs]] of unmerged) {
    const bothAreFiles = ours?.mode.startsWith('100') && theirs?.mode.startsWith('100');
    if (!ours || !bothAreFiles || !filters.includes(attributes.get(forGit(path))?.filter ?? '')) continue;
    const texts = ['ours', 'ancestor', 'theirs'].map((name) => `${files.index}.${name}`);
    for (const [n, version] of [ours, ancestor, theirs].entries()) {
      await writeFile(
        texts[n]!,
        version ? await files.git(['cat-file', '--filters', `--path=${path}`, version.blob]) : '',
      );
    }
    // This leaves our side as it is if the file is binary.
    await files.git(['merge-file', '-L', labels[0]!, '-L', 'base', '-L', labels[1]!, ...texts]).then(
      () => resolved.push(path),
      (error: unknown) => (error instanceof GitError ? undefined : Promise.reject(error)),
    );
    const blob = await files.line(['hash-object', '-w', `--path=${path}`, texts[0]!]);
    await files.git(['update-index', '--add', '--cacheinfo', ours.mode, blob, path]);
  }
  return resolved;
}
