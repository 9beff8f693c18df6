import type { UnreadFile } from '../../domain/review/types';
import { block } from '../../domain/text/markdown';
import { capped, fileSize, joined } from '../../domain/text/text';
import { lockfileChanges } from '../../lib/workspace/dependencies/lockfiles';
import type { Repository } from '../../lib/workspace/types';

export interface ChangedFile {
  path: string;
  change: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Empty when there is too much to show. */
  patch: string;
  /** Why a judge need not read it. A file that has no such reason counts as written by hand. */
  spared?: UnreadFile['why'];
  /** Its size, when it is spared. */
  bytes?: number;
  /** For a lockfile: what it installs that it did not before, and the reverse. */
  packages?: string;
}

const MAX_LISTED_FILES = 200;
const MAX_DIFF_LENGTH = 24_000;
/** Nobody writes this much in one file between two reviews. */
const MAX_PATCH_LENGTH = 1_000_000;
/** Fixtures and settings are data too, and written by hand. So data must be read, smallest first, up to this much. */
const MAX_DATA_LENGTH = 96_000;

// Whole names only: `file-lock.ts` is source.
const LOCKFILE =
  /(^|\/)([^/]+\.lock(file)?|(package|pnpm)-lock\.(json|yaml)|npm-shrinkwrap\.json|packages\.lock\.json|go(\.work)?\.sum)$/;
const DATA =
  /\.((geo|nd)?jsonl?|[ct]sv|xml|svg|txt|log|dat|snap|map|ipynb|har|pot?|min\.\w+)$|(^|\/)(node_modules|vendor|dist)\//i;
const SAYS_GENERATED = /^[ +].{0,80}(@generated|generated.{0,80}do not edit)/im;
const PROSE = /\.(md|mdx|rst|adoc)$/i;
const PROGRAM = /\.([cm]?[jt]sx?|py|rb|php|go|rs|java|kts?|swift|cs|[ch](pp)?|cc|(ba)?sh|ps1|sql|html|css)$/i;
const BINARY_PATCH = /\nBinary files [^\n]* differ\n$/;

const CHANGES: Record<string, ChangedFile['change']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** What changed between two commits, in the order in which to read it: source first. */
export async function changedFiles(repository: Repository, from: string, to: string): Promise<ChangedFile[]> {
  const files = await patches(repository, from, to);
  const hasBulk = files.some((file) => isData(file) || reasonToSpare(file));
  const sizes = hasBulk ? await sizesIn(repository, to) : new Map<string, number>();
  for (const file of files) {
    const isHuge = (sizes.get(file.path) ?? 0) > MAX_PATCH_LENGTH;
    // One NUL makes git call a file binary, which must not hide a program from its judges.
    if (BINARY_PATCH.test(file.patch) && PROGRAM.test(file.path) && !isHuge && file.change !== 'deleted') {
      const args = ['--literal-pathspecs', 'diff-tree', '--patch', '--text', from, to, '--', file.path];
      file.patch = (await repository.git(args)).replaceAll('\0', '␀');
    }
    file.spared = isHuge && BINARY_PATCH.test(file.patch) ? 'large' : reasonToSpare(file);
    if (file.spared !== 'lockfile') continue;
    const [before, after] = await Promise.all([from, to].map((commit) => repository.readFile(commit, file.path)));
    file.packages = lockfileChanges(String(before ?? ''), String(after ?? ''));
  }
  let dataLength = 0;
  for (const file of files
    .filter((one) => !one.spared && isData(one))
    .sort((a, b) => a.patch.length - b.patch.length)) {
    if ((dataLength += file.patch.length) > MAX_DATA_LENGTH) file.spared = 'large';
  }
  const rank = (file: ChangedFile): number => (file.spared ? 3 : isData(file) ? 2 : PROSE.test(file.path) ? 1 : 0);
  return files
    .sort((a, b) => rank(a) - rank(b) || (a.spared ? a.patch.length - b.patch.length : 0))
    .map((file) => ({
      ...file,
      patch: file.patch.length > MAX_PATCH_LENGTH || BINARY_PATCH.test(file.patch) ? '' : file.patch,
      bytes: file.spared && sizes.get(file.path),
    }));
}

/** Added and removed, but for those of lockfiles. A binary file counts as one. */
export async function linesChanged(repository: Repository, from: string, to: string): Promise<number> {
  const listing = await repository.git(['diff-tree', '-r', '-z', '--find-renames', '--numstat', from, to]);
  return [...listing.matchAll(/(\d+|-)\t(\d+|-)\t(?:\0[^\0]+\0)?([^\0]+)\0/g)]
    .filter(([, , , path]) => !LOCKFILE.test(path!))
    .reduce((sum, [, added, removed]) => sum + (Number(added) + Number(removed) || 1), 0);
}

/** The changed files, with their diff if it is short. */
export async function changesSince(repository: Repository, from: string, to: string): Promise<string> {
  const files = from === to ? [] : await changedFiles(repository, from, to);
  const diff = files.flatMap(({ spared, patch }) => (spared ? [] : patch)).join('');
  const shown =
    diff.length > MAX_DIFF_LENGTH ? `Read it with git diff ${from.slice(0, 12)} -- FILE.` : block(diff, 'diff');
  return joined([listChanges(files), diff && shown]);
}

export function listChanges(files: ChangedFile[]): string | undefined {
  const line = ({ change, path, spared, bytes, patch, packages }: ChangedFile): string => {
    const facts = [spared, bytes && fileSize(bytes), patch ? 'you need not read it' : 'not in the diff'];
    return `${change} ${path}${spared ? ` (${facts.filter(Boolean).join(', ')})` : ''}${packages ? `\n${packages}` : ''}`;
  };
  return files.length > 0 ? block(capped(files.map(line), MAX_LISTED_FILES).join('\n')) : undefined;
}

function reasonToSpare({ path, patch }: ChangedFile): ChangedFile['spared'] {
  if (LOCKFILE.test(path)) return 'lockfile';
  if (BINARY_PATCH.test(patch)) return 'binary';
  return patch.length > MAX_PATCH_LENGTH ? 'large' : undefined;
}

function isData({ path, patch }: ChangedFile): boolean {
  return DATA.test(path) || SAYS_GENERATED.test(patch.slice(0, 1000));
}

async function patches(repository: Repository, from: string, to: string): Promise<ChangedFile[]> {
  // Git leaves out the content of a file above this size, as it does a binary's, so it is never held in memory here.
  const diff = (...format: string[]): Promise<string> =>
    repository.git(['-c', 'core.bigFileThreshold=8m', 'diff-tree', '-r', '--find-renames', ...format, from, to]);
  const [listing, text] = await Promise.all([diff('-z', '--name-status'), diff('--patch')]);
  // Only after a line feed: a file's own text can hold other ends of lines, and this heading after them.
  const parts = text.split(/(?<=\n)(?=diff --git )/);
  return [...listing.matchAll(/(R\d+\0[^\0]+|\w)\0([^\0]+)\0/g)].map(([, status = '', path = '']) => ({
    path,
    change: CHANGES[status.charAt(0)] ?? 'modified',
    // A file that became a link, or the reverse, has two patches.
    patch: parts.splice(0, status === 'T' ? 2 : 1).join(''),
  }));
}

async function sizesIn(repository: Repository, commit: string): Promise<Map<string, number>> {
  const listing = await repository.git(['ls-tree', '-r', '-l', '-z', commit]);
  return new Map(
    [...listing.matchAll(/\d+ \w+ \w+ +(\d+|-)\t([^\0]+)\0/g)].map(([, size, path]) => [path!, +size! || 0]),
  );
}
