import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { ToolError } from '../../domain/errors';

export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split('/')[0] !== '..';
}

/** Where `path` really is, once links are followed. It need not exist, but it must be inside the workspace. */
export function resolveInside(workspace: string, path: string): string {
  if (path.includes('\0')) throw new ToolError('A path cannot hold a NUL character.');
  const root = realpathSync.native(workspace);
  const real = follow(resolve(root, path));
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
