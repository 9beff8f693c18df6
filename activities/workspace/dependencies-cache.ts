// Installed dependencies, kept under Septet's home, where no sandbox sees them. Workspaces get copies, never links.
import { execFile } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { mkdir, readdir, readFile, readlink, rename, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { PACKAGES } from './dependencies-installs';
import { buildFolder, readRecord, removeFolder, temporaryBeside } from './files';

const ENTRIES_KEPT = 8;
const COPY = process.platform === 'linux' ? ['-a', '--reflink=auto'] : ['-a'];

export interface Place {
  dir: string;
  scratchDir: string;
}

interface Entry {
  /** What the install added to the checkout. */
  outputs: string[];
  /** The folders of the workspace that installed it. */
  folders: string[];
  /** The entry's files and links that name those folders, as a virtual environment's do. */
  files: string[];
  links: string[];
}

export async function storeEntry(entryDir: string, place: Place, outputs: string[]): Promise<void> {
  await buildFolder(entryDir, async (draft) => {
    const kept = placeIn(draft);
    await copy(place, kept, outputs);
    const folders = foldersOf(place);
    const anyFolder = (flag: string[], suffix = ''): string[] =>
      folders.flatMap((folder) => [...flag, `${folder}${suffix}`]);
    const [files, links] = await Promise.all([
      listing('grep', ['-rlIF', '--null', ...anyFolder(['-e']), '.'], draft),
      listing('find', ['.', '-type', 'l', '(', ...anyFolder(['-o', '-lname'], '*').slice(1), ')', '-print0'], draft),
    ]);
    const entry: Entry = { outputs, folders, files, links };
    await writeFile(join(draft, 'entry.json'), JSON.stringify(entry));
  });
  await removeLeastUsed(dirname(entryDir));
}

/** `paths` is what the checkout holds now. Returns whether the entry was there, and fitted it. */
export async function restoreEntry(entryDir: string, place: Place, paths: Set<string>): Promise<boolean> {
  const entry = await readRecord<Entry>(join(entryDir, 'entry.json'));
  // A parent that is a link in this commit would send the copy out of the workspace.
  const fits = (path: string): boolean =>
    !paths.has(path) &&
    !paths.has(path.replace(/\/$/, '')) &&
    (dirname(path) === '.' || paths.has(`${dirname(path)}/`));
  if (!entry?.outputs.every(fits)) return false;
  try {
    await utimes(entryDir, new Date(), new Date());
    await removeFolder(join(place.scratchDir, PACKAGES));
    await copy(placeIn(entryDir), place, entry.outputs);
    await relocate(entry, place);
    return true;
  } catch {
    // The entry was removed under the copy, which costs an install and no more.
    await Promise.all(partsOf(place, entry.outputs).map(removeFolder));
    return false;
  }
}

function placeIn(entryDir: string): Place {
  return { dir: join(entryDir, 'checkout'), scratchDir: join(entryDir, 'scratch') };
}

function partsOf({ dir, scratchDir }: Place, outputs: string[]): string[] {
  return [join(scratchDir, PACKAGES), ...outputs.map((path) => join(dir, path.replace(/\/$/, '')))];
}

function foldersOf({ dir, scratchDir }: Place): string[] {
  return [realpathSync(dir), realpathSync(scratchDir), dir, scratchDir];
}

async function copy(from: Place, to: Place, outputs: string[]): Promise<void> {
  const targets = partsOf(to, outputs);
  for (const [index, source] of partsOf(from, outputs).entries()) {
    if (index === 0 && !existsSync(source)) continue;
    await mkdir(dirname(targets[index]!), { recursive: true });
    await promisify(execFile)('cp', [...COPY, source, targets[index]!]);
  }
}

async function relocate({ folders, files, links }: Entry, place: Place): Promise<void> {
  const newFolders = foldersOf(place);
  const moved = (text: string): string =>
    folders.reduce((rest, folder, index) => rest.replaceAll(folder, () => newFolders[index]!), text);
  const pathOf = (path: string): string =>
    path.startsWith('./checkout/')
      ? join(place.dir, relative('checkout', path))
      : join(place.scratchDir, relative('scratch', path));
  for (const file of files.map(pathOf)) {
    const [{ mode }, text] = await Promise.all([stat(file), readFile(file, 'utf8')]);
    await rm(file);
    await writeFile(file, moved(text), { mode });
  }
  for (const link of links.map(pathOf)) {
    const target = moved(await readlink(link));
    await rm(link);
    await symlink(target, link);
  }
}

async function listing(program: string, args: string[], cwd: string): Promise<string[]> {
  const { stdout } = await promisify(execFile)(program, args, { cwd, maxBuffer: Infinity }).catch(
    (error: { code?: unknown; stdout: string }) => {
      const foundNothing = program === 'grep' && error.code === 1;
      if (!foundNothing) throw error;
      return error;
    },
  );
  return stdout.split('\0').slice(0, -1);
}

async function removeLeastUsed(repositoryDir: string): Promise<void> {
  const entries = (await readdir(repositoryDir))
    .filter((name) => !name.startsWith('.'))
    .map((name) => join(repositoryDir, name));
  const used = await Promise.all(
    entries.map(async (dir) => ({ dir, at: (await stat(dir).catch(() => undefined))?.mtimeMs ?? 0 })),
  );
  for (const { dir } of used.sort((a, b) => b.at - a.at).slice(ENTRIES_KEPT)) {
    // Renamed first, so that nobody copies half an entry.
    const doomed = temporaryBeside(dir);
    await rename(dir, doomed).catch(() => undefined);
    await removeFolder(doomed);
  }
}
