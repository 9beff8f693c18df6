import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeFolder, temporaryBeside } from '../files';
import type { BareRepository } from './bare-repository';

const CONVERSIONS = ['filter', 'text', 'eol', 'crlf', 'ident', 'working-tree-encoding'];

/** Those of a path's attributes that make its stored form differ from its file. */
export type Attributes = Record<string, string | undefined>;

/** See conversions.ts. A clone that an earlier version made has none, and goes on keeping bytes as they are. */
export const convertingDir = (clone: BareRepository): string => join(clone.gitDir, 'converting');
export const globalAttributes = (clone: BareRepository): string => join(convertingDir(clone), 'attributes');
export const personalIgnores = (clone: BareRepository): string => join(convertingDir(clone), 'ignore');

/** File names are bytes. Latin-1 carries them from one git command to the next unchanged. */
export const fromGit = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);
export const forGit = (path: string): string => Buffer.from(path).toString('latin1');
export const toGit = (lines: string[]): Buffer => Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
export const readable = (path: string): string => Buffer.from(path, 'latin1').toString();
export const onDisk = (dir: string, path: string): Buffer =>
  Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(path, 'latin1')]);

/** Git for the files in `dir`. It is always told where its metadata is, so it never reads a `.git` among them. */
export class WorkTree {
  constructor(
    readonly clone: BareRepository,
    readonly dir: string,
    readonly index: string,
    private readonly env: Record<string, string> = {},
  ) {}

  git(args: string[], input?: Buffer): Promise<Buffer> {
    const { clone, dir, index, env } = this;
    const converting = convertingDir(clone);
    const conversions = existsSync(converting) && { GIT_DIR: converting, SEPTET_CONVERTING: converting };
    const rules = [
      '-c',
      `core.attributesFile=${globalAttributes(clone)}`,
      '-c',
      `core.excludesFile=${personalIgnores(clone)}`,
    ];
    return clone.bytes([...rules, ...args], {
      cwd: dir,
      input,
      env: { ...conversions, GIT_WORK_TREE: dir, GIT_INDEX_FILE: index, ...env },
    });
  }

  /** Runs a command that reads paths from its input. */
  async onPaths(args: string[], paths: string[]): Promise<void> {
    if (paths.length > 0) await this.git([...args, '-z', '--stdin'], toGit(paths));
  }

  /** Those of regular files, which are all that git converts. */
  async paths(): Promise<string[]> {
    const entries = fromGit(await this.git(['ls-files', '-z', '--stage']));
    return entries.flatMap((entry) => (entry.startsWith('100') ? entry.slice(entry.indexOf('\t') + 1) : []));
  }

  /** Has no entry for a path that is stored as it is. */
  async attributes(paths: string[]): Promise<Map<string, Attributes>> {
    const found = new Map<string, Attributes>();
    const fields =
      paths.length > 0 ? fromGit(await this.git(['check-attr', '-z', '--stdin', ...CONVERSIONS], toGit(paths))) : [];
    for (let n = 0; n < fields.length; n += 3) {
      const [path, name, value] = fields.slice(n, n + 3) as [string, string, string];
      if (value !== 'unspecified' && value !== 'unset') found.set(path, { ...found.get(path), [name]: value });
    }
    return found;
  }

  async line(args: string[], input?: Buffer): Promise<string> {
    return (await this.git(args, input)).toString().trim();
  }

  async checkOut(tree: string): Promise<void> {
    await this.git(['-c', 'checkout.workers=0', 'read-tree', '--reset', '-u', tree]);
  }
}

/** Gives `use` an empty folder, and an index that holds the commit. */
export async function withTree<T>(
  clone: BareRepository,
  commit: string,
  use: (files: WorkTree) => Promise<T>,
): Promise<T> {
  const temporary = temporaryBeside(convertingDir(clone));
  const files = new WorkTree(clone, join(temporary, 'files'), join(temporary, 'index'));
  try {
    await mkdir(files.dir, { recursive: true });
    await files.git(['read-tree', commit]);
    return await use(files);
  } finally {
    await removeFolder(temporary);
  }
}

/** Of these paths of the index, those whose files differ from what a new checkout would give. */
export async function notAsCheckedOut(files: WorkTree, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const fresh = temporaryBeside(files.index);
  try {
    await files.onPaths(['checkout-index', `--prefix=${fresh}/`], paths);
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
