import { accessSync, constants } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Env } from '../domain/config';

/** A relative entry would find programs among a workspace's files. */
export function searchPath(path = ''): string[] {
  return path.split(':').filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string, env: Env = process.env): string | undefined {
  return searchPath(env.PATH)
    .map((folder) => join(folder, name))
    .find((path) => canAccess(path));
}

export function canAccess(path: string, mode = constants.X_OK): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
