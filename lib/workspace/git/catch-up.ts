// Merges of whole commits, in the private clone: to catch up with a branch, and to see what that would take.
import { UsageError } from '../../../domain/errors';
import { fetchHistory } from './clone';
import { branchTip } from './deliver';
import { conflictsBetween, mergeTrees } from './merge';
import type { Clone } from './repository';

/** What the other side is called in conflict markers. */
export const INCOMING = 'incoming';

/** Commits that only the gate sees are made of constants, so that every attempt arrives at the same hash. */
const FIXED = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Septet'],
    [`GIT_${role}_EMAIL`, 'septet@localhost'],
    [`GIT_${role}_DATE`, '946684800 +0000'],
  ]),
);

/**
 * With conflicts, the commit is a draft that has both sides marked, and that the resolution replaces.
 * Undefined if `ours` already holds `theirs`.
 */
export async function mergeCommits(
  clone: Clone,
  { ours, theirs, name }: { ours: string; theirs: string; name: string },
): Promise<{ commit: string; conflicts: string[]; message: string } | undefined> {
  const ancestors = await commonAncestors(clone, ours, theirs);
  if (ancestors.includes(theirs)) return undefined;
  const message = `Merge ${name}`;
  if (ancestors.includes(ours)) return { commit: theirs, conflicts: [], message };
  const { tree, conflicts } = await mergeTrees(clone, { ancestors, ours, theirs, label: INCOMING });
  const deliverable = conflicts.length === 0;
  const text = deliverable ? message : `${message}, with its conflicts unresolved`;
  return { commit: await clone.commitTree(tree, [ours, theirs], text, { deliverable }), conflicts, message };
}

/** The merge as each side would have it: with all of the other's changes, but its own version where they conflict. */
export async function mergeForEachSide(
  clone: Clone,
  ours: string,
  theirs: string,
): Promise<Record<'ancestor' | 'ours' | 'theirs', string>> {
  const ancestors = await commonAncestors(clone, ours, theirs);
  const favouring = async (favour: 'ours' | 'theirs'): Promise<string> => {
    const { tree } = await mergeTrees(clone, { ancestors, ours, theirs, label: INCOMING, favour });
    const commit = await clone.line(['commit-tree', tree, '-p', ours, '-m', 'Both sides merged'], { env: FIXED });
    await clone.keep(commit);
    return commit;
  };
  return { ancestor: ancestors[0]!, ours: await favouring('ours'), theirs: await favouring('theirs') };
}

/** How far a branch of the person's repository has gone on without `commit`. Undefined if it has not, or is gone. */
export async function behindBranch(
  clone: Clone,
  ref: string,
  commit: string,
): Promise<{ commits: number; conflicts?: string[] } | undefined> {
  const tip = await branchTip(clone, ref);
  if (!tip) return undefined;
  if (!(await clone.has(tip))) await fetchHistory(clone, tip);
  const commits = Number(await clone.line(['rev-list', '--count', tip, `^${commit}`]));
  return commits > 0 ? { commits, conflicts: await conflictsBetween(clone, commit, tip) } : undefined;
}

async function commonAncestors(clone: Clone, ours: string, theirs: string): Promise<string[]> {
  const ancestors = await clone.mergeBases(ours, theirs);
  if (ancestors.length > 0) return ancestors;
  throw new UsageError(
    `${theirs.slice(0, 12)} shares no history with the run's branch, as far as the repository can give it. ` +
      'Fetch the rest of a shallow or partial clone, then cancel this run and catch up again.',
  );
}
