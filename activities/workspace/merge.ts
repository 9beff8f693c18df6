import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { GitError } from '../../infra/git';
import type { Checkout } from './checkout';
import { readRecord, removeFolder, temporaryBeside } from './files';
import { splitAtNul } from './repository';
import { WorkTree } from './work-tree';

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

export async function mergeInto(checkout: Checkout, change: Change): Promise<string[]> {
  const file = join(checkout.root, 'merges', `${change.from}-${change.to}.json`);
  const merge = (await readRecord<Merge>(file)) ?? (await workOut(checkout, change));
  if (!merge.applied) {
    await checkout.fence.write(file, JSON.stringify(merge));
    await checkout.switchFiles(merge.before, merge.after);
    await checkout.fence.write(file, JSON.stringify({ ...merge, applied: true }));
  }
  return merge.conflicts;
}

async function workOut(checkout: Checkout, { from, to, label }: Change): Promise<Merge> {
  const { clone } = checkout;
  const before = await checkout.snapshot('Before a merge');
  const temporary = temporaryBeside(checkout.dir);
  const dir = join(temporary, 'files');
  const sides = { [`GITHEAD_${before}`]: 'yours', [`GITHEAD_${to}`]: label.replace(/[\s\0]+/g, ' ') };
  const files = new WorkTree(clone, dir, join(temporary, 'index'), sides);
  try {
    await mkdir(dir, { recursive: true });
    await files.git(['read-tree', '--reset', '-u', before]);
    await files
      .git(['-c', 'merge.directoryRenames=false', 'merge-recursive', from, '--', before, to])
      .catch((error: unknown) => {
        const conflicted = error instanceof GitError && error.exitCode === 1;
        if (!conflicted) throw error;
      });
    const unmerged = splitAtNul((await files.git(['ls-files', '-z', '--unmerged'])).toString());
    await files.git(['add', '--all', '--force']);
    const after = await files.line(['write-tree']);
    const conflicts = [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
    return { before, after, conflicts, applied: false };
  } finally {
    await removeFolder(temporary);
  }
}
