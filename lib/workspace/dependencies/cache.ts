// Installed dependencies, kept under Septet's home, where no sandbox sees them. Workspaces get copies, never links.
// Copying a large install takes seconds, so a copy that the gate left untouched is kept as a spare for the next one.
import { execFile } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { mkdir, readFile, readlink, rename, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { readRecord } from '../../../infra/save-file';
import { buildFolder, removeFolder, temporaryBeside } from '../files';
import { PACKAGES } from './installs';

const ENTRIES_KEPT = 8;
const COPY = process.platform === 'linux' ? ['-a', '--reflink=auto'] : ['-a'];
/** What tools keep inside node_modules as they run. */
const TOOL_CACHE = /^\.(cache|vite.*|tmp)$/;

export interface Place {
  dir: string;
  scratchDir: string;
  stateDir: string;
}

interface Entry {
  /** What the install added, each under `checkout/` or `scratch/`. */
  parts: string[];
  /** The folders of the workspace that it came from. */
  folders: string[];
  /** The entry's files and links that name those folders, as a virtual environment's do. */
  files: string[];
  links: string[];
}

/** What a workspace was given. Anything in it that changed later than this record's file has been tampered with. */
interface Loan {
  entryDir: string;
  parts: { part: string; inode: number; names: string[] }[];
}

/** `outputs` are the paths that the install added to the checkout. */
export async function storeEntry(entryDir: string, place: Place, outputs: string[]): Promise<void> {
  const packagesDir = join(place.scratchDir, PACKAGES);
  const packages = isRealFolder(packagesDir, place) ? readdirSync(packagesDir) : [];
  const parts = [
    ...outputs.map((path) => `checkout/${path.replace(/\/$/, '')}`),
    ...packages.map((name) => `scratch/${PACKAGES}/${name}`),
  ];
  await buildFolder(entryDir, async (draft) => {
    for (const part of parts) await copy(pathIn(place, part), join(draft, part));
    const folders = foldersOf(place);
    const targets = folders.flatMap((folder) => ['-o', '-lname', `${folder}*`]).slice(1);
    const [files, links] = await Promise.all([
      listing('grep', ['-rlIF', '--null', ...folders.flatMap((folder) => ['-e', folder]), '.'], draft),
      listing('find', ['.', '-type', 'l', '(', ...targets, ')', '-print0'], draft),
    ]);
    await writeFile(join(draft, 'entry.json'), JSON.stringify({ parts, folders, files, links } satisfies Entry));
  });
  await recordLoan(entryDir, place, parts);
  await removeLeastUsed(dirname(entryDir));
}

/** `paths` is what the checkout holds now. Returns whether the entry was there, and fitted it. */
export async function restoreEntry(entryDir: string, place: Place, paths: Set<string>): Promise<boolean> {
  const entry = readRecord<Entry>(join(entryDir, 'entry.json'));
  // A parent that is a link in this commit would send the copy out of the workspace.
  const fits = (path: string): boolean =>
    !paths.has(path) && !paths.has(`${path}/`) && (dirname(path) === '.' || paths.has(`${dirname(path)}/`));
  if (!entry?.parts.every((part) => part.startsWith('scratch/') || fits(part.slice('checkout/'.length)))) return false;

  const spare = temporaryBeside(join(place.stateDir, 'spare'));
  try {
    await utimes(entryDir, new Date(), new Date());
    await rename(join(entryDir, 'spare'), spare).catch(() => undefined);
    await mkdir(join(place.scratchDir, PACKAGES), { recursive: true });
    for (const part of entry.parts) {
      await rename(join(spare, part), pathIn(place, part)).catch(() => copy(join(entryDir, part), pathIn(place, part)));
    }
    await relocate(entry, place, [entry.folders, readRecord<string[]>(join(spare, 'folders.json')) ?? []]);
    await recordLoan(entryDir, place, entry.parts);
    return true;
  } catch {
    // The entry was removed under the copy, which costs an install and no more.
    await Promise.all(entry.parts.map((part) => removeFolder(pathIn(place, part))));
    return false;
  } finally {
    await removeFolder(spare);
  }
}

/** For a workspace whose commands have ended and that is about to go: keeps the folders that nothing touched. */
export async function returnDependencies(place: Place): Promise<void> {
  const loanFile = join(place.stateDir, 'loan.json');
  const loan = readRecord<Loan>(loanFile);
  if (!loan || !existsSync(loan.entryDir) || existsSync(join(loan.entryDir, 'spare'))) return;
  await buildFolder(join(loan.entryDir, 'spare'), async (draft) => {
    for (const { part, inode, names } of loan.parts) {
      const path = pathIn(place, part);
      if (!isRealFolder(path, place) || lstatSync(path).ino !== inode) continue;
      const toolCaches = readdirSync(path).filter((name) => TOOL_CACHE.test(name) && !names.includes(name));
      await Promise.all(toolCaches.map((name) => removeFolder(join(path, name))));
      // No command can set a file's change time back, and writing, linking, moving and chmod all set it.
      const touched = await listing('find', ['.', '-mindepth', '1', '-cnewer', loanFile, '-print0', '-quit'], path);
      if (touched.length > 0 || readdirSync(path).join('/') !== names.join('/')) continue;
      await mkdir(dirname(join(draft, part)), { recursive: true });
      await rename(path, join(draft, part));
    }
    await writeFile(join(draft, 'folders.json'), JSON.stringify(foldersOf(place)));
  }).catch(() => undefined);
}

async function recordLoan(entryDir: string, place: Place, parts: string[]): Promise<void> {
  const lent = parts
    .filter((part) => isRealFolder(pathIn(place, part), place))
    .map((part) => ({ part, inode: lstatSync(pathIn(place, part)).ino, names: readdirSync(pathIn(place, part)) }));
  await writeFile(join(place.stateDir, 'loan.json'), JSON.stringify({ entryDir, parts: lent } satisfies Loan));
}

function pathIn({ dir, scratchDir }: Place, part: string): string {
  const [, root, path] = /^(?:\.\/)?(\w+)\/(.*)$/s.exec(part)!;
  return join(root === 'checkout' ? dir : scratchDir, path!);
}

/** Neither a link nor under one, which a repository's commands could have pointed at any folder of the host. */
function isRealFolder(path: string, { dir, scratchDir }: Place): boolean {
  const root = path.startsWith(`${dir}/`) ? dir : scratchDir;
  const isFolder = existsSync(path) && lstatSync(path).isDirectory();
  return isFolder && realpathSync(path) === `${realpathSync(root)}${path.slice(root.length)}`;
}

function foldersOf({ dir, scratchDir }: Place): string[] {
  return [realpathSync(dir), realpathSync(scratchDir), dir, scratchDir];
}

async function copy(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await promisify(execFile)('cp', [...COPY, from, to]);
}

async function relocate({ files, links }: Entry, place: Place, earlierFolders: string[][]): Promise<void> {
  const folders = foldersOf(place);
  const moves = earlierFolders.flatMap((each) => each.map((from, index) => ({ from, to: folders[index]! })));
  const moved = (text: string): string => moves.reduce((rest, { from, to }) => rest.replaceAll(from, () => to), text);
  for (const file of files.map((path) => pathIn(place, path))) {
    const [{ mode }, text] = await Promise.all([stat(file), readFile(file, 'utf8')]);
    await rm(file);
    await writeFile(file, moved(text), { mode });
  }
  for (const link of links.map((path) => pathIn(place, path))) {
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
  const entries = readdirSync(repositoryDir)
    .filter((name) => !name.startsWith('.'))
    .map((name) => join(repositoryDir, name))
    .map((dir) => ({ dir, usedAt: lstatSync(dir, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { dir } of entries.sort((a, b) => b.usedAt - a.usedAt).slice(ENTRIES_KEPT)) {
    // Renamed first, so that nobody copies half an entry.
    const doomed = temporaryBeside(dir);
    await rename(dir, doomed).catch(() => undefined);
    await removeFolder(doomed);
  }
}
