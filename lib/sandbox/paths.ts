import { closeSync, constants, existsSync, lstatSync, mkdirSync, openSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { ToolError } from '../../domain/errors';

const TIDY = /^(\/(?!\.\.?(\/|$))[^/]+)+$/;

/** Where commands may see a workspace's checkout and its scratch folder, wherever those are on the host. */
export const FIXED_CHECKOUT = '/run/septet-workspace/checkout';
export const FIXED_SCRATCH = '/run/septet-workspace/scratch';

/** The host's name for a path that a command has printed. */
export function onHost(workspace: string, path: string): string {
  return `${path}/`.startsWith(`${FIXED_CHECKOUT}/`) ? workspace + path.slice(FIXED_CHECKOUT.length) : path;
}

export function isWithin(folder: string, path: string): boolean {
  // Each start of a sandbox asks this thousands of times, mostly of paths that need no tidying.
  if (TIDY.test(folder) && TIDY.test(path)) return path === folder || path.startsWith(`${folder}/`);
  return relative(folder, path).split('/')[0] !== '..';
}

/** Where `path` really is, once links are followed. It need not exist, but it must be inside the workspace. */
export function resolveInside(workspace: string, path: string): string {
  if (path.includes('\0')) throw new ToolError('A path cannot hold a NUL character.');
  const root = realpathSync.native(workspace);
  const real = follow(resolve(root, onHost(root, path)));
  if (!isWithin(root, real)) {
    throw new ToolError(`${path} is outside the workspace. Use a path inside it, relative to its root.`);
  }
  return real;
}

function follow(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== 'ENOENT') throw new ToolError(`That path cannot be followed (${code}). Check its folders and links.`);
    if (lstatSync(path, { throwIfNoEntry: false })) {
      throw new ToolError(`${basename(path)} is a link to nothing. Remove it, or use the path that it points to.`);
    }
    return join(follow(dirname(path)), basename(path));
  }
}

/**
 * Calls `use` with a name for the file's folder that cannot change its meaning. Septet works outside the sandbox,
 * where a folder that a job swaps for a link after the check would lead anywhere.
 */
export function inFolder<T>(file: string, { create = false }, use: (folder: string, name: string) => T): T {
  const folder = dirname(file);
  if (create && !existsSync(folder)) {
    inFolder(folder, { create }, (parent, name) => mkdirSync(join(parent, name), { recursive: true }));
  }
  if (process.platform !== 'linux') return use(folder, basename(file));
  const held = openSync(folder, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const pinned = `/proc/self/fd/${held}`;
    if (readlinkSync(pinned) !== folder) throw new ToolError('A command moved that folder just now. Try again.');
    return use(pinned, basename(file));
  } finally {
    closeSync(held);
  }
}
