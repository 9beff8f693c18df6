import { closeSync, constants, existsSync, fstatSync, lstatSync, openSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ToolError, unlessFails } from '../../domain/errors';
import { inFolder, onHost, resolveInside } from '../sandbox/paths';

const MAX_FILE_MB = 20;
export const MAX_FILE_BYTES = MAX_FILE_MB * 2 ** 20;
/** Failures of the file system that the model's choice of path explains. */
const PATH_PROBLEMS = ['EACCES', 'EPERM', 'ENOENT', 'ENOTDIR', 'EISDIR', 'EEXIST', 'ELOOP', 'ENXIO', 'ENAMETOOLONG'];
const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;

/** The real path of something in the workspace that file tools may touch. */
export function resolveFile(workspace: string, path: string): string {
  return outsideGit(workspace, resolveInside(workspace, withoutScheme(path)), path);
}

/** The same, but where the path itself is a link, that is not followed. */
export function resolveEntry(workspace: string, path: string): string {
  const full = resolve(realpathSync.native(workspace), onHost(workspace, withoutScheme(path)));
  if (!isSymbolicLink(full)) return resolveFile(workspace, path);
  return outsideGit(workspace, join(resolveFile(workspace, dirname(full)), basename(full)), path);
}

export function explainingPaths<T>(work: Promise<T>): Promise<T> {
  return work.catch((error: NodeJS.ErrnoException) => {
    if (!error.path || !PATH_PROBLEMS.includes(error.code ?? '')) throw error;
    throw new ToolError(`${error.message.split(',')[0]}. Check the path and its permissions.`);
  });
}

function isSymbolicLink(path: string): boolean {
  return unlessFails(() => lstatSync(path).isSymbolicLink()) ?? false;
}

function withoutScheme(path: string): string {
  try {
    return path.startsWith('file:///') ? fileURLToPath(path) : path;
  } catch {
    throw new ToolError(`${path} is not a valid address of a file. Use a plain path.`);
  }
}

function outsideGit(workspace: string, real: string, path: string): string {
  const names = relative(realpathSync.native(workspace), real).split('/');
  if (names.some((name) => name.toLowerCase() === '.git')) {
    throw new ToolError(`${path} is git's own metadata, which file tools do not touch.`);
  }
  return real;
}

/** Gives nothing for a file that does not exist. `shown` is the path as the model wrote it. */
export function readBytes(file: string, shown: string): { bytes: Buffer; mode: number } | undefined {
  if (!existsSync(file)) return undefined;
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const opened = inFolder(file, {}, (folder, name) => openSync(join(folder, name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  try {
    const stats = fstatSync(opened);
    if (stats.isDirectory()) throw new ToolError(`${shown} is a folder. list_files shows what is in it.`);
    if (!stats.isFile()) throw new ToolError(`${shown} is not a regular file.`);
    if (stats.size > MAX_FILE_BYTES) {
      throw new ToolError(`${shown} is over ${MAX_FILE_MB} MB. Use search, or a shell command such as head or sed.`);
    }
    return { bytes: readFileSync(opened), mode: stats.mode & 0o7777 };
  } finally {
    closeSync(opened);
  }
}

export function requireText(bytes: Buffer | undefined, shown: string): Buffer {
  if (!bytes) throw new ToolError(`There is no file ${shown}. list_files shows what exists; write_file creates one.`);
  if (bytes.subarray(0, 8_000).includes(0)) {
    throw new ToolError(`${shown} is binary, or text in UTF-16. Use a shell command such as file, od or iconv.`);
  }
  return bytes;
}
