// A part is something that setup or a build adds to a workspace, named by a path under `checkout/` or `scratch/`.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isRealFolder, readPlainFile } from '../git/checkout-files';

export interface Place {
  dir: string;
  scratchDir: string;
  stateDir: string;
}

export function pathIn(place: Place, part: string): string {
  return join(...split(place, part));
}

/** Neither a link nor under one, which a repository's commands could have pointed at any folder of the host. */
export function hasFolder(place: Place, part: string): boolean {
  return isRealFolder(...split(place, part));
}

function split({ dir, scratchDir }: Place, part: string): [root: string, path: string] {
  const [, root, path] = /^(?:\.\/)?(\w+)\/(.*)$/s.exec(part)!;
  return [root === 'checkout' ? dir : scratchDir, path!];
}

/** Empty for what is missing, or is no plain file. */
export function textAt(...path: string[]): string {
  return readPlainFile(join(...path))?.toString() ?? '';
}

/** The paths that a program prints with a NUL after each. */
export async function listing(program: 'find' | 'grep', args: string[], cwd: string): Promise<string[]> {
  const { stdout } = await promisify(execFile)(program, args, { cwd, maxBuffer: Infinity }).catch(
    (error: { code?: unknown; stdout: string }) => {
      const foundNothing = program === 'grep' && error.code === 1;
      if (!foundNothing) throw error;
      return error;
    },
  );
  return stdout.split('\0').slice(0, -1);
}
