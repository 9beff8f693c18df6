import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync } from 'node:fs';
import { mkdir, readdir, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { runProgram } from '../../infra/spawner';

/** A new name beside `path`. The leading dot keeps git from taking it for a ref. */
export function temporaryBeside(path: string): string {
  return join(dirname(path), `.tmp-${randomUUID()}`);
}

/** For a git folder. Unlike `saveFile` it follows no link, and git takes its draft for no ref. */
export async function writeAtomically(file: string, content: string | Buffer): Promise<void> {
  const draft = temporaryBeside(file);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(draft, content);
  await rename(draft, file);
}

/** The folder appears whole or not at all. Of two callers at once, the first to finish wins and both succeed. */
export async function buildFolder(dir: string, fill: (draft: string) => Promise<void>): Promise<void> {
  const draft = temporaryBeside(dir);
  await mkdir(draft, { recursive: true, mode: 0o700 });
  try {
    await fill(draft);
    await rename(draft, dir).catch((error: unknown) => {
      if (!existsSync(dir)) throw error;
    });
  } finally {
    await removeFolder(draft);
  }
}

/** `rm` is several times as fast as Node, which then removes what is left or says what is in the way. */
export async function removeLargeFolder(...dirs: string[]): Promise<void> {
  await runProgram({ command: ['rm', '-rf', '--', ...dirs], env: { PATH: process.env.PATH } }).catch(() => undefined);
  await Promise.all(dirs.map(removeFolder));
}

/**
 * Gives `dir` the entries of `draft` in place of its own. It stays the same folder, since sandboxes have mounted it.
 * Their jobs may be making links there meanwhile, which neither `rm` nor a rename follows.
 */
export async function replaceEntries(dir: string, draft: string): Promise<void> {
  await mkdir(dir, { recursive: true });
  const old = await readdir(dir);
  if (old.length > 0) await removeLargeFolder(...old.map((name) => join(dir, name)));
  await Promise.all((await readdir(draft)).map((name) => rename(join(draft, name), join(dir, name))));
  await rmdir(draft);
}

export async function removeFolder(dir: string): Promise<void> {
  const remove = (): Promise<void> => rm(dir, { recursive: true, force: true, maxRetries: 3 });
  try {
    await remove();
  } catch (error) {
    // Some tools, such as Go with its module cache, leave read-only folders. But chmod would follow a link.
    if (lstatSync(dir, { throwIfNoEntry: false })?.isSymbolicLink()) throw error;
    await promisify(execFile)('chmod', ['-R', 'u+rwX', dir]).catch(() => undefined);
    await remove();
  }
}

/** The name goes first, so that half a folder never passes for a whole one. */
export async function discard(dir: string): Promise<void> {
  const doomed = temporaryBeside(dir);
  await rename(dir, doomed).catch((error: unknown) => (existsSync(dir) ? Promise.reject(error) : undefined));
  await removeLargeFolder(doomed);
}
