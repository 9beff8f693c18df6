import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { removeFolder, temporaryBeside } from './files';
import { splitAtNul, type Clone } from './repository';

/** File names are bytes. Latin-1 carries them from one git command to the next unchanged. */
export const fromGit = (output: Buffer): string[] => splitAtNul(output.toString('latin1'));
export const toGit = (lines: string[]): Buffer => Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
export const readable = (path: string): string => Buffer.from(path, 'latin1').toString();
export const onDisk = (dir: string, path: string): Buffer =>
  Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(path, 'latin1')]);

/** Git for the files in `dir`. It is always told where its metadata is, so it never reads a `.git` among them. */
export class WorkTree {
  constructor(
    readonly clone: Clone,
    readonly dir: string,
    readonly index: string,
    private readonly env: Record<string, string> = {},
  ) {}

  git(args: string[], input?: Buffer): Promise<Buffer> {
    const { clone, dir, index, env } = this;
    return clone.bytes(args, { cwd: dir, input, env: { GIT_WORK_TREE: dir, GIT_INDEX_FILE: index, ...env } });
  }

  async line(args: string[], input?: Buffer): Promise<string> {
    return (await this.git(args, input)).toString().trim();
  }

  async checkOut(tree: string): Promise<void> {
    await this.git(['-c', 'checkout.workers=0', 'read-tree', '--reset', '-u', tree]);
  }
}

/** Of these paths of the index, those whose files differ from what a new checkout would give. */
export async function notAsCheckedOut(files: WorkTree, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const fresh = temporaryBeside(files.index);
  try {
    await files.git(['checkout-index', `--prefix=${fresh}/`, '-z', '--stdin'], toGit(paths));
    return paths.filter((path) => !isSameFile(onDisk(files.dir, path), onDisk(fresh, path)));
  } finally {
    await removeFolder(fresh);
  }
}

function isSameFile(one: Buffer, other: Buffer): boolean {
  try {
    const [a, b] = [lstatSync(one), lstatSync(other)];
    if (a.isSymbolicLink()) return readlinkSync(one) === readlinkSync(other);
    const alike = a.isFile() && b.isFile() && a.size === b.size && (a.mode & 0o100) === (b.mode & 0o100);
    return alike && readFileSync(one).equals(readFileSync(other));
  } catch {
    return false;
  }
}
