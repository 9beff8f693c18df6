// A seat's git may hold work that its files do not, and Septet's commits are made of the files. All that is read here
// was written by commands, so it gives no more than a yes, a no or a hash.
import { join } from 'node:path';
import { GitError } from '../../../infra/git';
import { removeFolder } from '../files';
import { isRealFolder, readPlainFile } from './checkout-files';
import { BRANCH } from './git-view';
import type { WorkTree } from './work-tree';

/** Why the files may not be the work that their seat means to hand in, and how to mend that. */
export function putAside(viewDir: string, head: string): string | undefined {
  const visited = detachedAt(viewDir) ?? head;
  const problems = [
    visited !== head &&
      `Git's HEAD is detached at ${visited.slice(0, 12)}, so your files may be that commit's. ` +
        `Go back with \`git switch ${BRANCH}\`, or keep them with \`git switch -C ${BRANCH}\`.`,
    lastStash(viewDir) &&
      "Git's stash would be thrown away. Take it back with `git stash pop`, or run `git stash clear`.",
  ];
  return problems.filter(Boolean).join('\n') || undefined;
}

/** Comes back from an earlier commit and applies the last stash, each if it fits the files. Commands must have ended. */
export async function takeBack(viewDir: string, head: string, files: WorkTree): Promise<void> {
  const apply = (changes: string[], env = {}): Promise<unknown> =>
    files.clone
      .bytes(['diff-tree', '--patch', '--binary', '--no-commit-id', ...changes], { env })
      .then((patch) => files.git(['apply', '--whitespace=nowarn'], patch))
      .catch((error: unknown) => (error instanceof GitError ? undefined : Promise.reject(error)));
  const [visited, stash] = [detachedAt(viewDir), lastStash(viewDir)];
  if (visited && (await files.clone.contains(head, visited))) await apply([visited, head]);
  if (!stash || !isRealFolder(viewDir, 'objects')) return;
  // Its list of borrowed objects could name any repository of the host.
  await removeFolder(join(viewDir, 'objects', 'info'));
  // In quotes, since a colon would part the path in two.
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(viewDir, 'objects')) };
  await apply([`${stash}^`, stash], env);
  // The new files of `git stash -u`.
  await apply(['--root', `${stash}^3`], env);
}

function detachedAt(viewDir: string): string | undefined {
  return /^[\da-f]{40,64}$/m.exec(String(readPlainFile(join(viewDir, 'HEAD'))))?.[0];
}

function lastStash(viewDir: string): string | undefined {
  const log = isRealFolder(viewDir, 'logs/refs') && readPlainFile(join(viewDir, 'logs/refs/stash'));
  return [...String(log).matchAll(/^[\da-f]+ ([\da-f]{40,64}) /gm)].at(-1)?.[1];
}
