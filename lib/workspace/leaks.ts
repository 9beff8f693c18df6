// A command can copy a secret into a file, as a snapshot test or a `mv` does. Every seat would see `[redacted]` there,
// so nobody but the program can keep it from the branch.
import { unlockedFiles } from './encrypted';
import { splitAtNul, type Clone } from './git/repository';
import type { RepoSettings } from './repo-settings';
import { textsIn } from './secrets';

interface Run {
  clone: Clone;
  base: string;
  repoSettings: RepoSettings;
}

/** The files that the second tree would store with a secret, or as the clear copy of an encrypted file. */
export async function leakingFiles(run: Run, from: string, to: string): Promise<string[]> {
  return [...new Set([...(await clearCopies(run, from, to)), ...(await withSecrets(run, from, to))])];
}

async function clearCopies({ clone, base }: Run, from: string, to: string): Promise<string[]> {
  const blobs = new Set((await unlockedFiles(clone, base)).blobs);
  if (blobs.size === 0) return [];
  const changes = await clone.git(['diff-tree', '-r', '-z', '--raw', from, to]);
  return [...changes.matchAll(/ (\w+) \w\0([^\0]+)\0/g)].flatMap(([, blob, path]) => (blobs.has(blob!) ? path! : []));
}

async function withSecrets(
  { clone, repoSettings: { neverCommitted } }: Run,
  from: string,
  to: string,
): Promise<string[]> {
  if (neverCommitted.length === 0) return [];
  const patch = await clone.git(['diff-tree', '--patch', '--unified=0', '--diff-filter=d', from, to]);
  const touched = neverCommitted.filter((secret) => patch.includes(secret));
  // One that the repository holds already is out of the bag, and code that has it must be free to move.
  const known = await textsIn(clone, from, touched);
  const added = touched.filter((secret) => !known.includes(secret));
  if (added.length === 0) return [];
  return splitAtNul(await clone.grep(to, ['-l', '-z', '-F'], added)).map((name) => name.slice(`${to}:`.length));
}
