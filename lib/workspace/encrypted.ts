// What the person keeps encrypted in git is in the clear in a checkout, as their tests need it. No model should see it.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { readRecord, saveRecord } from '../../infra/save-file';
import { encrypting, filtersOf } from './git/filters';
import type { Clone } from './git/repository';
import { forGit, onDisk, readable, withTree, type WorkTree } from './git/work-tree';
import { isWorthHiding, textsIn, type Variable } from './secrets';

/** Each value is looked for in all output, so there cannot be any number of them, of any length. */
const MAX_VALUES = 2000;
const PIECE = /[^]{1,200}/g;
/** A shorter file, such as an empty one, may equal another by chance. */
const FEWEST_BYTES = 8;

const PAIR = /(?<![\w.-])([\w.-]{1,80})["']?[ \t]*[:=][ \t]*(?:"([^"]*)"|'([^']*)'|([^\s=].*)|$(?<=:[ \t]*))/g;

interface Unlocked {
  /** Those in the text files. */
  values: Variable[];
  /** The id that git would give each file if it were stored in the clear. */
  blobs: string[];
}

/** What the commit's encrypted files hold. They are read once for a clone. */
export async function unlockedFiles(clone: Clone, commit: string): Promise<Unlocked> {
  const filters = encrypting(await filtersOf(clone));
  if (filters.length === 0) return { values: [], blobs: [] };
  const record = join(clone.gitDir, `unlocked-${commit}.json`);
  const known = readRecord<Unlocked>(record);
  if (known) return known;
  const { values, blobs } = await withTree(clone, commit, (files) => unlock(filters, files));
  // What the commit also has in the clear is no secret, and hiding it would hide code from the judges.
  const texts = values.length <= MAX_VALUES ? values.map(([, value]) => value) : [];
  const open = new Set(await textsIn(clone, commit, texts));
  const unlocked = { values: values.filter(([, value]) => !open.has(value)), blobs };
  saveRecord(record, unlocked);
  return unlocked;
}

export async function valuesToHide(clone: Clone, commits: string[]): Promise<Variable[]> {
  const each = await Promise.all([...new Set(commits)].map((commit) => unlockedFiles(clone, commit)));
  const values = distinct(each.flatMap((unlocked) => unlocked.values));
  if (values.length <= MAX_VALUES) return values;
  throw new UsageError(
    `The repository's encrypted files hold ${values.length} values, and Septet can hide ${MAX_VALUES} from the models. ` +
      `Lock them, or let models read them with showEncrypted: true in the repos entry for ${clone.source}.`,
  );
}

/** The encrypted files that the second tree adds or changes. */
export async function changedEncrypted(clone: Clone, from: string, to: string): Promise<string[]> {
  const filters = encrypting(await filtersOf(clone));
  if (filters.length === 0) return [];
  const changed = (await clone.changedFiles(from, to)).flatMap(({ path, change }) =>
    change === 'deleted' ? [] : forGit(path),
  );
  return (await withTree(clone, to, (files) => under(filters, files, changed))).map(readable);
}

async function under(filters: string[], files: WorkTree, paths: string[]): Promise<string[]> {
  return [...(await files.attributes(paths))].flatMap(([path, { filter = '' }]) =>
    filters.includes(filter) ? path : [],
  );
}

async function unlock(filters: string[], files: WorkTree): Promise<Unlocked> {
  const paths = await under(filters, files, await files.paths());
  await files.onPaths(['checkout-index'], paths);
  const texts: string[] = [];
  const blobs: string[] = [];
  for (const path of paths) {
    const content = await readFile(onDisk(files.dir, path));
    if (content.length >= FEWEST_BYTES) blobs.push(await files.line(['hash-object', '--stdin'], content));
    if (!content.includes(0)) texts.push(content.toString());
  }
  return { values: distinct(texts.flatMap(valuesIn).filter(isWorthHiding)), blobs };
}

function distinct(variables: Variable[]): Variable[] {
  return [...new Map(variables.map((variable) => [variable.join('='), variable])).values()];
}

/** Names stay readable, so that a seat can use the settings. All else on a line counts as a value with no name. */
function valuesIn(text: string): Variable[] {
  const found = text.split(/\r?\n/).flatMap((line): Variable[] => {
    const named = [...line.matchAll(PAIR)].flatMap(([, name = '', double, single, bare]): Variable[] =>
      // A program prints the value without the comment that follows it.
      (bare ? [bare.trim(), bare.split(/\s/, 1)[0]] : [double ?? single]).map((value) => [name, value ?? '']),
    );
    const rest = line.replace(PAIR, '\n').split('\n');
    return [
      ...named,
      ...rest.map((value): Variable => ['', value.trim()]).filter(([, value]) => /[\p{L}\p{N}]/u.test(value)),
    ];
  });
  return found.flatMap(([name, value]) => (value.match(PIECE) ?? []).map((piece): Variable => [name, piece]));
}
