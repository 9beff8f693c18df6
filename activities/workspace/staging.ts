import { accessSync, constants, existsSync, lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { splitAtNul } from './repository';

/** Runs git on one work tree and one index. */
export type WorkTreeGit = (args: string[], input?: Buffer) => Promise<Buffer>;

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
];

/** A file of such a name marks its folder as a virtual environment or a cache, whatever the folder is called. */
const MARKERS = ['pyvenv.cfg', 'CACHEDIR.TAG'];
const BUILDS_INTO_TARGET = ['pom.xml', 'Cargo.toml'];
const GITLINK = '160000';

/** File names are bytes. Latin-1 carries them from one git command to the next unchanged. */
const fromGit = (output: Buffer): string[] => splitAtNul(output.toString('latin1'));
const toGit = (lines: string[]): Buffer => Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
const readable = (path: string): string => Buffer.from(path, 'latin1').toString();

/** Untracked paths that no rule ignores. With `--directory`, a wholly new folder is one entry that ends in a slash. */
async function listOthers(git: WorkTreeGit, ...options: string[]): Promise<string[]> {
  const excludes = NEVER_COMMITTED.map((pattern) => `--exclude=${pattern}`);
  return fromGit(await git(['ls-files', '-z', '--others', '--exclude-standard', ...excludes, ...options]));
}

export async function listUntracked(git: WorkTreeGit): Promise<string[]> {
  return (await listOthers(git, '--directory')).map(readable);
}

/**
 * Brings the index up to date with the files, but for the paths in `leftOut` and all below them. Returns the
 * paths that git cannot store, which it leaves as they were.
 * `git add` would record a nested repository as a submodule, and from then on run git inside it, with its settings.
 */
export async function stageChanges(git: WorkTreeGit, dir: string, leftOut: string[]): Promise<string[]> {
  const wanted = outside(leftOut);
  const fields = fromGit(await git(['diff-files', '-z', '--raw', '--ignore-submodules=dirty']));
  const changed: string[] = [];
  const gone: string[] = [];
  for (let n = 0; n < fields.length; n += 2) {
    const newMode = fields[n]!.split(' ')[1];
    (newMode === '000000' || newMode === GITLINK ? gone : changed).push(fields[n + 1]!);
  }
  await updateIndex(git, ['--force-remove'], gone.filter(wanted));
  const added = await listNewFiles(git);
  const kept = added.filter(outside(generatedFolders(dir, added)));
  const paths = [...changed, ...kept].filter(wanted);
  const unstorable = new Set(paths.filter((path) => !isStorable(dir, path)));
  await updateIndex(
    git,
    ['--add', '--remove', '--replace'],
    paths.filter((path) => !unstorable.has(path)),
  );
  return [...unstorable].map(readable);
}

function isStorable(dir: string, pathFromGit: string): boolean {
  const file = Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(pathFromGit, 'latin1')]);
  try {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return true;
    accessSync(file, constants.R_OK);
    return stats.isFile();
  } catch {
    return false;
  }
}

async function updateIndex(git: WorkTreeGit, options: string[], paths: string[]): Promise<void> {
  if (paths.length > 0) await git(['update-index', ...options, '-z', '--stdin'], toGit(paths));
}

/** Git lists a nested repository as one folder, and looks inside only once the index holds a path below it. */
async function listNewFiles(git: WorkTreeGit): Promise<string[]> {
  const placeholders: string[] = [];
  for (;;) {
    const paths = await listOthers(git);
    const nested = paths
      .filter((path) => path.endsWith('/'))
      .map((folder) => `${folder}.septet-placeholder`)
      .filter((placeholder) => !placeholders.includes(placeholder));
    if (nested.length === 0) {
      await updateIndex(git, ['--force-remove'], placeholders);
      return paths.filter((path) => !path.endsWith('/'));
    }
    const empty = (await git(['hash-object', '--stdin'])).toString().trim();
    await git(['update-index', '-z', '--index-info'], toGit(nested.map((path) => `100644 ${empty}\t${path}`)));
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

function outside(paths: string[]): (pathFromGit: string) => boolean {
  const roots = new Set(paths.map((path) => path.replace(/\/$/, '')));
  return (pathFromGit) => {
    for (let path = readable(pathFromGit); path !== '.'; path = posix.dirname(path)) {
      if (roots.has(path)) return false;
    }
    return true;
  };
}
