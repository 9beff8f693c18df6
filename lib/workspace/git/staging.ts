import { accessSync, constants, existsSync, lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { GitError } from '../../../infra/git';
import { refusedByFilters, undoEarlierStoredForms, undoStoredForms } from './filtered-files';
import { filterError } from './filters';
import { fromGit, notAsCheckedOut, onDisk, readable, toGit, type WorkTree } from './work-tree';

/** Changes that a commit cannot hold. */
export interface Refusal {
  why: string;
  paths: string[];
}

/** Installed dependencies and tools' caches, as ignore patterns. */
export const NEVER_COMMITTED = [
  'node_modules',
  '.pnpm-store/',
  '.venv/',
  '.tox/',
  '*.egg-info/',
  '__pycache__/',
  '.pytest_cache/',
  '.mypy_cache/',
  '.ruff_cache/',
  '.gradle/',
  // What a file tool leaves when its worker dies in mid-write.
  '.septet-draft_*',
];

/** A file of such a name marks its folder as a virtual environment, a cache or a build, whatever the folder is called. */
export const MARKERS = ['pyvenv.cfg', 'CACHEDIR.TAG', 'CMakeCache.txt'];
const BUILDS_INTO_TARGET = ['pom.xml', 'Cargo.toml'];
const GITLINK = '160000';
const CANNOT_CONVERT = /filter|SEPTET_CONVERTING|remote end hung up|encod|BOM|would be replaced/;

/** Untracked paths that no rule ignores. With `--directory`, a wholly new folder is one entry that ends in a slash. */
async function listOthers(files: WorkTree, ...options: string[]): Promise<string[]> {
  const excludes = NEVER_COMMITTED.map((pattern) => `--exclude=${pattern}`);
  return fromGit(await files.git(['ls-files', '-z', '--others', '--exclude-standard', ...excludes, ...options]));
}

export async function listUntracked(files: WorkTree): Promise<string[]> {
  return (await listOthers(files, '--directory')).map(readable);
}

/** The paths that differ from the index, which stays as it is. A wholly new folder is one entry. */
export async function listChanges(files: WorkTree): Promise<string[]> {
  const { gone, touched } = await listTouched(files);
  const changed = await notAsCheckedOut(files, touched);
  const added = await listOthers(files, '--directory', '--no-empty-directory');
  return [...gone, ...changed, ...added].map(readable);
}

/**
 * Brings the index up to date with the files, but for the paths in `leftOut` and all below them. What git cannot
 * store it leaves as it was. New files that `isLeftover` names are not added, but returned.
 * `git add` would record a nested repository as a submodule, and from then on run git inside it, with its settings.
 */
export async function stageChanges(
  files: WorkTree,
  leftOut: string[],
  isLeftover: (path: string) => boolean,
  { mendsFiles = true } = {},
): Promise<{ refused: Refusal[]; leftovers: string[] }> {
  const isOutside = outside(leftOut);
  const wanted = (path: string): boolean => isOutside(readable(path));
  if (mendsFiles) await undoStoredForms(files);
  const { gone, touched } = await listTouched(files);
  await updateIndex(files, ['--force-remove'], gone.filter(wanted));
  const added = await listNewFiles(files);
  const isWritten = outside(generatedFolders(files.dir, added));
  const written = added.filter((path) => isWritten(readable(path)) && wanted(path));
  const paths = [...touched.filter(wanted), ...written.filter((path) => !isLeftover(readable(path)))];
  const unstorable = new Set(paths.filter((path) => !isStorable(files.dir, path)));
  const refused = await store(
    files,
    paths.filter((path) => !unstorable.has(path)),
    new Set(touched),
    mendsFiles,
  );
  for (const path of unstorable) refused.set(path, 'Git can store only readable files and links. Mend or remove');
  const refusals = [...new Set(refused.values())].map((why) => ({
    why,
    paths: [...refused.keys()].filter((path) => refused.get(path) === why).map(readable),
  }));
  return { refused: refusals, leftovers: written.map(readable).filter(isLeftover) };
}

/** Adds the files to the index, converted as their attributes say. Returns the reason for each that it cannot add. */
async function store(
  files: WorkTree,
  paths: string[],
  known: Set<string>,
  mendsFiles: boolean,
): Promise<Map<string, string>> {
  const attributes = await files.attributes(paths);
  // Converting a file there and back need not give the same blob, and one that was only touched is no change.
  const rulesChanged = paths.some((path) => posix.basename(path) === '.gitattributes');
  const doubtful = rulesChanged ? [] : paths.filter((path) => known.has(path) && attributes.has(path));
  const same = new Set(doubtful);
  for (const path of await notAsCheckedOut(files, doubtful)) same.delete(path);
  const changed = paths.filter((path) => !same.has(path));

  const refused = await refusedByFilters(files, changed, attributes);
  const allowed = changed.filter((path) => !refused.has(path));
  if (mendsFiles) await undoEarlierStoredForms(files, allowed, attributes);
  const add = (some: string[]): Promise<void> => updateIndex(files, ['--add', '--remove', '--replace'], some);
  await add(allowed).catch(async () => {
    // Git stops at the first file that it cannot convert. Any other fault comes again, and is thrown.
    for (const path of allowed) {
      await add([path]).catch((error: unknown) => {
        if (!(error instanceof GitError && CANNOT_CONVERT.test(error.stderr))) throw error;
        refused.set(path, `${filterError(error)}\nGit cannot convert these as their attributes ask`);
      });
    }
  });
  return refused;
}

/** A submodule stays at its commit, whatever its `.git` has come to say. */
async function listTouched(files: WorkTree): Promise<{ gone: string[]; touched: string[] }> {
  const fields = fromGit(await files.git(['diff-files', '-z', '--raw', '--ignore-submodules=dirty']));
  const touched: string[] = [];
  const gone: string[] = [];
  for (let n = 0; n < fields.length; n += 2) {
    const [oldMode, newMode] = fields[n]!.slice(1).split(' ');
    if (oldMode === GITLINK && newMode === GITLINK) continue;
    (newMode === '000000' || newMode === GITLINK ? gone : touched).push(fields[n + 1]!);
  }
  return { gone, touched };
}

function isStorable(dir: string, pathFromGit: string): boolean {
  const file = onDisk(dir, pathFromGit);
  try {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return true;
    accessSync(file, constants.R_OK);
    return stats.isFile();
  } catch {
    return false;
  }
}

function updateIndex(files: WorkTree, options: string[], paths: string[]): Promise<void> {
  return files.onPaths(['update-index', ...options], paths);
}

/** Git lists a nested repository as one folder, and looks inside only once the index holds a path below it. */
async function listNewFiles(files: WorkTree): Promise<string[]> {
  const placeholders: string[] = [];
  for (;;) {
    const paths = await listOthers(files);
    const nested = paths
      .filter((path) => path.endsWith('/'))
      .map((folder) => `${folder}.septet-placeholder`)
      .filter((placeholder) => !placeholders.includes(placeholder));
    if (nested.length === 0) {
      await updateIndex(files, ['--force-remove'], placeholders);
      return paths.filter((path) => !path.endsWith('/'));
    }
    const empty = await files.line(['hash-object', '--stdin']);
    await files.git(['update-index', '-z', '--index-info'], toGit(nested.map((path) => `100644 ${empty}\t${path}`)));
    placeholders.push(...nested);
  }
}

function generatedFolders(dir: string, added: string[]): string[] {
  const paths = added.map(readable);
  const marked = paths.filter((path) => MARKERS.includes(posix.basename(path))).map((path) => posix.dirname(path));
  const projects = new Set(paths.flatMap((path) => /^(|.*?\/)target\//.exec(path)?.[1] ?? []));
  const targets = [...projects]
    .filter((project) => BUILDS_INTO_TARGET.some((file) => existsSync(join(dir, project, file))))
    .map((project) => `${project}target`);
  return [...marked, ...targets];
}

/** Tells whether a path is none of these, and below none. */
export function outside(paths: string[]): (path: string) => boolean {
  const roots = new Set(paths.map((path) => path.replace(/\/$/, '')));
  return (start) => {
    for (let path = start.replace(/\/$/, ''); path !== '.'; path = posix.dirname(path)) {
      if (roots.has(path)) return false;
    }
    return true;
  };
}
