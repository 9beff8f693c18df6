// Git LFS runs in a git folder of its own, with no files and no remote, so it never reads a workspace's `.lfsconfig`
// and never downloads anything by itself. Objects come and go only here and in lfs-transfer.ts.
import { constants, existsSync, lstatSync, readFileSync } from 'node:fs';
import { copyFile, link, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { askGit } from '../../../infra/git';
import { temporaryBeside, writeAtomically } from '../files';
import type { BareRepository } from './bare-repository';
import { settingsText } from './git-config';

export const LFS = 'lfs';
const LARGEST_POINTER = 1023;
const POINTER = /^version https:\/\/[\w./-]+\/spec\/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?$/gm;
const IN_BUNDLE = /^lfs ([0-9a-f]{64}) (\d+)\n/;

const lfsGitDir = (clone: BareRepository): string => join(clone.gitDir, 'lfs.git');
export const lfsStorage = (clone: BareRepository): string => join(lfsGitDir(clone), 'lfs');

export function objectFile(storage: string, oid: string): string {
  return join(storage, 'objects', oid.slice(0, 2), oid.slice(2, 4), oid);
}

export const hasObject = (clone: BareRepository, oid: string): boolean =>
  existsSync(objectFile(lfsStorage(clone), oid));
export const usesLfs = (clone: BareRepository): boolean => existsSync(join(lfsStorage(clone), 'objects'));

export async function isLfsInstalled(clone: BareRepository): Promise<boolean> {
  return (await askGit(['lfs', 'version'], { cwd: clone.gitDir })) !== undefined;
}

/** Makes the folder, and returns the settings that make git use it. */
export async function lfsDriver(clone: BareRepository): Promise<[string, string][]> {
  await makeGitFolder(lfsGitDir(clone), [['lfs.skipdownloaderrors', 'true']]);
  const alone = 'GIT_DIR="$PWD" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1';
  return [
    [
      'filter.lfs.process',
      `cd "$SEPTET_CONVERTING/../lfs.git" && exec env -i "PATH=$PATH" ${alone} git-lfs filter-process`,
    ],
    ['filter.lfs.required', 'true'],
  ];
}

/** An empty bare repository. */
export async function makeGitFolder(dir: string, settings: [string, string][]): Promise<void> {
  await Promise.all(['refs', 'objects'].map((name) => mkdir(join(dir, name), { recursive: true })));
  await writeFile(join(dir, 'HEAD'), 'ref: refs/heads/none\n');
  await writeFile(join(dir, 'config'), settingsText([['core.bare', 'true'], ...settings]));
}

export function pointersIn(text: Buffer): string[] {
  return [...new Set([...text.toString('latin1').matchAll(POINTER)].map(([, oid]) => oid!))];
}

/** The objects that these blobs point to. */
export async function pointedToBy(clone: BareRepository, blobs: string[]): Promise<string[]> {
  if (blobs.length === 0) return [];
  const listing = await clone.git(['cat-file', '--batch-check'], { input: blobs.join('\n') });
  const small = [...listing.matchAll(/^(\w+) blob (\d+)$/gm)].filter(([, , size]) => Number(size) <= LARGEST_POINTER);
  return pointersIn(await clone.bytes(['cat-file', '--batch'], { input: small.map(([, id]) => `${id}\n`).join('') }));
}

/** The objects that the commits after `since` up to `commit` brought. */
export async function objectsAdded(clone: BareRepository, since: string, commit: string): Promise<string[]> {
  if (!usesLfs(clone)) return [];
  const added = await clone.line(['rev-list', '--objects', '--no-object-names', commit, `^${since}`]);
  return (await pointedToBy(clone, added ? added.split('\n') : [])).filter((oid) => hasObject(clone, oid));
}

/** A blob's content, if it is a pointer and the object is here. */
export async function contentOf(clone: BareRepository, blob: Buffer): Promise<Buffer | undefined> {
  const [oid] = blob.length <= LARGEST_POINTER && blob.toString().startsWith('version ') ? pointersIn(blob) : [];
  return oid && hasObject(clone, oid) ? readFile(objectFile(lfsStorage(clone), oid)) : undefined;
}

/** Notes that the person lacks this object too, so a pointer to it is no seat's invention. */
export function markAbsent(clone: BareRepository, oid: string): Promise<void> {
  return writeAtomically(join(lfsGitDir(clone), 'absent', oid), '');
}

/** Git LFS stores a file that already is a pointer as it is, whether or not anybody has its content. */
export function pointsToNothing(clone: BareRepository, file: Buffer): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > LARGEST_POINTER) return false;
  const isKnown = (oid: string): boolean => hasObject(clone, oid) || existsSync(join(lfsGitDir(clone), 'absent', oid));
  return !pointersIn(readFileSync(file)).every(isKnown);
}

/** An object never changes, so two stores can share one file. It appears whole or not at all. */
export async function copyObject(oid: string, from: string, to: string): Promise<void> {
  const [source, target] = [objectFile(from, oid), objectFile(to, oid)];
  if (existsSync(target) || !existsSync(source)) return;
  const draft = temporaryBeside(target);
  await mkdir(dirname(target), { recursive: true });
  await link(source, draft).catch(() => copyFile(source, draft, constants.COPYFILE_FICLONE));
  await rename(draft, target);
}

/** Puts the objects in front of a git bundle, each after a line with its name and size. */
export async function withObjects(clone: BareRepository, oids: string[], bundle: Buffer): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (const oid of oids) {
    const content = await readFile(objectFile(lfsStorage(clone), oid));
    parts.push(Buffer.from(`lfs ${oid} ${content.length}\n`), content);
  }
  return Buffer.concat([...parts, bundle]);
}

/** Stores the objects in front of a git bundle, and returns the bundle. */
export async function takeObjects(clone: BareRepository, bundle: Buffer): Promise<Buffer> {
  for (let rest = bundle; ;) {
    const [line, oid, size] = IN_BUNDLE.exec(rest.toString('latin1', 0, 100)) ?? [];
    if (!line) return rest;
    const end = line.length + Number(size);
    await writeAtomically(objectFile(lfsStorage(clone), oid!), rest.subarray(line.length, end));
    rest = rest.subarray(end);
  }
}
