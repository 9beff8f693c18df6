// What setups and builds made, kept under Septet's home, where no sandbox can write. An entry is whole or absent.
import { execFile } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, realpathSync, type Stats } from 'node:fs';
import { copyFile, mkdir, readFile, readlink, rename, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { unlessFails } from '../../../domain/errors';
import { readRecord } from '../../../infra/save-file';
import { buildFolder, discard, removeFolder, temporaryBeside } from '../files';
import { PACKAGES } from './installs';
import type { Layers } from './layers';
import { hasFolder, listing, pathIn, type Place } from './place';
import { recordLoan, SPARE } from './spare';

const ENTRY = 'entry.json';
const ENTRIES_KEPT = 8;
/** A folder with fewer files is copied about as fast as it is mounted. */
const LARGE = 500;
/** Not a build's folder, in which the gate looks for reports. */
const ONLY_PACKAGES = /^scratch\/|\/(node_modules|\.?venv)$/;
const COPY = process.platform === 'linux' ? ['-a', '--reflink=auto'] : ['-a'];

/** A workspace, with its layers if it may have them. */
export interface Borrower extends Place {
  layers(): Promise<Layers | undefined>;
}

const Paths = z.array(z.string());
const Entry = z.object({
  parts: Paths,
  /** Those that a workspace gets as layers, if it can. */
  large: Paths,
  /** The folders of the workspace that it came from. */
  folders: Paths,
  /** The entry's files and links that name those folders, as a virtual environment's do. */
  files: Paths,
  links: Paths,
});
type Entry = z.infer<typeof Entry>;

/**
 * Keeps an install. `outputs` are the paths that it added to the checkout. Returns true if that took them out of the
 * workspace, which must then get them back with `restoreEntry`.
 */
export async function storeInstall(entryDir: string, place: Borrower, outputs: string[]): Promise<boolean> {
  const packages = `scratch/${PACKAGES}`;
  const parts = [
    ...outputs.map((path) => `checkout/${path.replace(/\/$/, '')}`),
    ...(hasFolder(place, packages) ? readdirSync(pathIn(place, packages)) : []).map((name) => `${packages}/${name}`),
  ];
  const worthLayers: string[] = [];
  for (const part of parts.filter((each) => ONLY_PACKAGES.test(each) && hasFolder(place, each))) {
    if ((await listing('find', ['.', '-print0'], pathIn(place, part))).length >= LARGE) worthLayers.push(part);
  }
  const takes = worthLayers.length > 0 && !!(await place.layers());
  const large = takes ? worthLayers : [];
  await storeEntry(entryDir, async (draft) => {
    await (takes
      ? take(place, parts, draft)
      : Promise.all(parts.map((part) => copy(pathIn(place, part), join(draft, part)))));
    const folders = foldersOf(place);
    const targets = folders.flatMap((folder) => ['-o', '-lname', `${folder}*`]).slice(1);
    const [files, links] = await Promise.all([
      listing('grep', ['-rlIF', '--null', ...folders.flatMap((folder) => ['-e', folder]), '.'], draft),
      listing('find', ['.', '-type', 'l', '(', ...targets, ')', '-print0'], draft),
    ]);
    return { parts, large, folders, files, links };
  });
  if (!takes) await recordLoan(entryDir, place, parts);
  return takes;
}

/** Takes a build's folders out of a workspace whose commands have ended. They must not name the workspace's own path. */
export function storeBuild(entryDir: string, place: Place, parts: string[]): Promise<void> {
  return storeEntry(entryDir, async (draft) => {
    await take(place, parts, draft);
    return { parts, large: parts, folders: [], files: [], links: [] };
  });
}

async function storeEntry(entryDir: string, fill: (draft: string) => Promise<Entry>): Promise<void> {
  if (existsSync(entryDir) && !wholeEntry(entryDir)) await discard(entryDir);
  await buildFolder(entryDir, async (draft) => writeFile(join(draft, ENTRY), JSON.stringify(await fill(draft))));
  await removeLeastUsed(dirname(entryDir));
}

/**
 * `paths` is what the checkout holds now. Returns whether the entry was there, and fitted it.
 * The parts of a build that is there too take the place of the entry's own.
 */
export async function restoreEntry(
  entryDir: string,
  place: Borrower,
  paths: Set<string>,
  buildDir?: string,
): Promise<boolean> {
  const entry = fittingEntry(entryDir, paths);
  if (!entry) return false;
  const build = buildDir ? fittingEntry(buildDir, paths) : undefined;
  const sources = new Map([
    ...entry.parts.map((part) => [part, entryDir] as const),
    ...(build?.parts ?? []).map((part) => [part, buildDir!] as const),
  ]);
  const large = [...entry.large, ...(build?.large ?? [])];
  const layers = large.length > 0 ? await place.layers() : undefined;
  const spare = temporaryBeside(join(place.stateDir, SPARE));
  try {
    for (const dir of new Set(sources.values())) await utimes(dir, new Date(), new Date());
    await rename(join(entryDir, SPARE), spare).catch(() => undefined);
    await mkdir(join(place.scratchDir, PACKAGES), { recursive: true });
    const copies: string[] = [];
    for (const [part, dir] of sources) {
      const [from, at] = [join(dir, part), pathIn(place, part)];
      let written = at;
      if (layers && large.includes(part)) written = await layers.add(at, from, join(dir, ENTRY));
      else if (dir === buildDir) await copy(from, at);
      else {
        await rename(join(spare, part), at).catch(() => copy(from, at));
        copies.push(part);
      }
      if (dir === entryDir) await relocate(entry, place, { part, from, written });
    }
    // An entry is renamed before it is removed, so this one was whole all the while.
    for (const [part, dir] of sources) lstatSync(join(dir, part));
    await recordLoan(entryDir, place, copies);
    return true;
  } catch {
    // The entry was removed under the copy, which costs an install and no more.
    await layers?.drop();
    await Promise.all([...sources.keys()].map((part) => removeFolder(pathIn(place, part))));
    return false;
  } finally {
    await removeFolder(spare);
  }
}

/** Whether any entry in a repository's folder of the cache would be given as layers. */
export function hasLargeEntry(repositoryDir: string): boolean {
  return entriesIn(repositoryDir).some((dir) => wholeEntry(dir)?.large.length);
}

/** Nothing for one that somebody began to delete, or that a power cut spoilt. */
export function wholeEntry(entryDir: string): Entry | undefined {
  return unlessFails(() => {
    const entry = Entry.parse(readRecord(join(entryDir, ENTRY)));
    for (const part of entry.parts) lstatSync(join(entryDir, part));
    return entry;
  });
}

function fittingEntry(entryDir: string, paths: Set<string>): Entry | undefined {
  // A parent that is a link in this commit would send the copy out of the workspace.
  const fits = (path: string): boolean =>
    !paths.has(path) && !paths.has(`${path}/`) && (dirname(path) === '.' || paths.has(`${dirname(path)}/`));
  const entry = wholeEntry(entryDir);
  const isFit = entry?.parts.every((part) => part.startsWith('scratch/') || fits(part.slice('checkout/'.length)));
  return isFit ? entry : undefined;
}

function foldersOf({ dir, scratchDir }: Place): string[] {
  return [realpathSync(dir), realpathSync(scratchDir), dir, scratchDir];
}

async function copy(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await promisify(execFile)('cp', [...COPY, from, to]);
}

/** Moves the parts. A file with a hard link that stays behind is copied, since commands could write it through that. */
async function take(place: Place, parts: string[], draft: string): Promise<void> {
  for (const part of parts) {
    await mkdir(dirname(join(draft, part)), { recursive: true });
    await rename(pathIn(place, part), join(draft, part));
  }
  const linked = (await listing('find', [draft, '-type', 'f', '-links', '+1', '-print0'], draft)).map((file) => ({
    file,
    stats: lstatSync(file),
  }));
  const taken = new Map<number, number>();
  for (const { stats } of linked) taken.set(stats.ino, (taken.get(stats.ino) ?? 0) + 1);
  for (const { file, stats } of linked.filter((each) => taken.get(each.stats.ino)! < each.stats.nlink)) {
    const own = temporaryBeside(file);
    await copyFile(file, own);
    await utimes(own, stats.atime, stats.mtime);
    await rename(own, file);
  }
}

/** Writes those files and links of a part anew that name the workspace which the entry came from. */
async function relocate(
  entry: Entry,
  place: Place,
  { part, from, written }: { part: string; from: string; written: string },
): Promise<void> {
  const folders = foldersOf(place);
  const moved = (text: string): string =>
    entry.folders.reduce((rest, folder, index) => rest.replaceAll(folder, () => folders[index]!), text);
  const rewrite = async (paths: string[], write: (source: string, target: string) => Promise<void>): Promise<void> => {
    for (const path of paths.filter((each) => `${each}/`.startsWith(`./${part}/`))) {
      const inside = path.slice(`./${part}`.length);
      await mkdir(dirname(written + inside), { recursive: true });
      await rm(written + inside, { force: true });
      await write(from + inside, written + inside);
    }
  };
  await rewrite(entry.files, async (source, target) =>
    writeFile(target, moved(await readFile(source, 'utf8')), { mode: (await stat(source)).mode }),
  );
  await rewrite(entry.links, async (source, target) => symlink(moved(await readlink(source)), target));
}

function entriesIn(repositoryDir: string): string[] {
  const names = existsSync(repositoryDir) ? readdirSync(repositoryDir) : [];
  return names.filter((name) => !name.startsWith('.')).map((name) => join(repositoryDir, name));
}

/** An entry that a workspace has as a layer stays. */
async function removeLeastUsed(repositoryDir: string): Promise<void> {
  const statsOf = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });
  const entries = entriesIn(repositoryDir).map((dir) => ({ dir, usedAt: statsOf(dir)?.mtimeMs ?? 0 }));
  for (const { dir } of entries.sort((a, b) => b.usedAt - a.usedAt).slice(ENTRIES_KEPT)) {
    if ((statsOf(join(dir, ENTRY))?.nlink ?? 1) === 1) await discard(dir);
  }
}
