// What sets a file under a filter apart: what is stored is not what people read.
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { BareRepository } from './bare-repository';
import { readPlainFile } from './checkout-files';
import { filtersOf, isNeeded } from './filters';
import { contentOf, LFS, pointsToNothing } from './lfs';
import { forGit, fromGit, onDisk, readable, toGit, withTree, type Attributes, type WorkTree } from './work-tree';

export async function readCheckedOut(clone: BareRepository, commit: string, path: string): Promise<Buffer | undefined> {
  return withTree(clone, commit, async (files) => {
    if (!(await files.paths()).includes(forGit(path))) return undefined;
    await files.onPaths(['checkout-index'], [forGit(path)]);
    return readPlainFile(join(files.dir, path));
  });
}

/** A stored file with its filter undone, if it has one. */
export async function unfiltered(clone: BareRepository, commit: string, path: string, blob: Buffer): Promise<Buffer> {
  const readable = (await isFiltered(clone, commit, path))
    ? readCheckedOut(clone, commit, path)
    : contentOf(clone, blob);
  return (await readable) ?? blob;
}

/** The way back from `unfiltered`. Returns the blob. */
export async function storeFile(clone: BareRepository, commit: string, path: string, content: string): Promise<string> {
  if (!(await isFiltered(clone, commit, path))) return clone.line(['hash-object', '-w', '--stdin'], { input: content });
  return withTree(clone, commit, async (files) => {
    await mkdir(dirname(join(files.dir, path)), { recursive: true });
    await writeFile(join(files.dir, path), content);
    await files.onPaths(['update-index', '--add', '--replace'], [forGit(path)]);
    return files.line(['rev-parse', `:0:${path}`]);
  });
}

async function isFiltered(clone: BareRepository, commit: string, path: string): Promise<boolean> {
  const { named, defined } = await filtersOf(clone);
  if (!named.some((name) => defined.includes(name))) return false;
  const attributes = await withTree(clone, commit, (files) => files.attributes([forGit(path)]));
  return defined.includes(attributes.get(forGit(path))?.filter ?? '');
}

/** For each of these files that may not be stored, the reason. */
export async function refusedByFilters(
  { clone, dir }: WorkTree,
  paths: string[],
  attributes: Map<string, Attributes>,
): Promise<Map<string, string>> {
  const filters = await filtersOf(clone);
  // A checkout holds the clear text, so taking a file's attribute away would be enough to publish it.
  const hasNeeded = paths.length > 0 && filters.named.some((name) => isNeeded(filters, name));
  const atStart = hasNeeded ? await withTree(clone, 'HEAD', (files) => files.attributes(paths)) : undefined;
  const refused = new Map<string, string>();
  for (const path of paths) {
    const [now, before] = [attributes.get(path)?.filter, atStart?.get(path)?.filter];
    if (before && before !== now && isNeeded(filters, before)) {
      refused.set(path, `These must stay under the filter "${before}". Put their attributes back`);
    } else if (now && isNeeded(filters, now) && !filters.defined.includes(now)) {
      refused.set(path, `The person's git settings lack the filter "${now}", so these cannot be added or changed`);
    } else if (now === LFS && pointsToNothing(clone, onDisk(dir, path))) {
      refused.set(path, 'These are Git LFS pointers with no content behind them. Write the content itself');
    }
  }
  return refused;
}

/**
 * Git in a workspace has no filters, so `git show` or a hook's stash may leave a file in its stored form. That must
 * not go through the filter a second time, and is checked out again.
 */
export async function undoStoredForms(files: WorkTree): Promise<void> {
  if ((await filtersOf(files.clone)).named.length === 0) return;
  const fields = fromGit(await files.git(['diff-files', '-z', '--raw', '--no-abbrev', '--ignore-submodules']));
  const changes = fields.flatMap((field, n) => {
    const [, mode, blob] = field.split(' ');
    return n % 2 === 0 && mode!.startsWith('100') ? { path: fields[n + 1]!, blob: blob! } : [];
  });
  const attributes = await files.attributes(changes.map(({ path }) => path));
  const stored = changes.filter(
    ({ path, blob }) => attributes.get(path)?.filter && holdsBlob(onDisk(files.dir, path), blob),
  );
  await files.onPaths(
    ['checkout-index', '--force'],
    stored.map(({ path }) => path),
  );
}

/** The same for the stored form of an earlier version, as `git restore --source` leaves it. A pointer does no harm. */
export async function undoEarlierStoredForms(
  files: WorkTree,
  paths: string[],
  attributes: Map<string, Attributes>,
): Promise<void> {
  const { defined } = await filtersOf(files.clone);
  for (const path of paths) {
    const filter = attributes.get(path)?.filter ?? '';
    const stats =
      filter !== LFS && defined.includes(filter) && lstatSync(onDisk(files.dir, path), { throwIfNoEntry: false });
    if (!stats || !stats.isFile()) continue;
    const stored = await files.clone.line(['hash-object', '--stdin'], { input: readFileSync(onDisk(files.dir, path)) });
    // The history is searched only for content that the clone has.
    if ((await files.clone.line(['cat-file', '--batch-check'], { input: stored })).endsWith('missing')) continue;
    const search = [
      'log',
      '--all',
      '-1',
      '--format=%H',
      `--find-object=${stored}`,
      '--',
      `:(literal)${readable(path)}`,
    ];
    if (!(await files.clone.line(search))) continue;
    const mode = stats.mode & 0o100 ? '100755' : '100644';
    await files.git(['update-index', '-z', '--index-info'], toGit([`${mode} ${stored}\t${path}`]));
    await files.onPaths(['checkout-index', '--force'], [path]);
  }
}

function holdsBlob(file: Buffer, blob: string): boolean {
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  const content = readFileSync(file);
  const hash = createHash(blob.length === 64 ? 'sha256' : 'sha1').update(`blob ${content.length}\0`);
  return hash.update(content).digest('hex') === blob;
}
