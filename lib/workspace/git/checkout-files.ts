import { closeSync, constants, lstatSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Lists a checkout as it is on disk, as relative paths: each folder with a trailing slash, before what it holds.
 * Links are listed and never followed, since a repository's commands may have pointed them anywhere.
 */
export function listCheckout(dir: string, enters: (folder: string) => boolean, under = ''): string[] {
  return readdirSync(join(dir, under), { withFileTypes: true })
    .filter(({ name }) => name !== '.git')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      if (!entry.isDirectory()) return [`${under}${entry.name}`];
      const folder = `${under}${entry.name}/`;
      return enters(folder) ? [folder, ...listCheckout(dir, enters, folder)] : [folder];
    });
}

/** Whether `path` is a folder below `dir` that is reached through no link and no `..`. */
export function isRealFolder(dir: string, path: string): boolean {
  let at = dir;
  return path.split('/').every((step) => {
    at = join(at, step);
    return step !== '..' && !!lstatSync(at, { throwIfNoEntry: false })?.isDirectory();
  });
}

/** Reads a regular file, and neither a link nor a pipe that a repository's commands left in its place. */
export function readPlainFile(path: string): Buffer | undefined {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  // A job may have put one there since.
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}
