import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commitChanges } from '../../../lib/workspace/git/persons-changes';
import { openWorkArea } from '../../../lib/workspace/work-area';
import { needs } from '../../support/needs';
import { makeRepo, type TestRepo } from '../../support/repo';
import { cloneOf, optionsFor, repoWith, workspaceOf } from './fixture';

/** Every file, with those of git itself but for its objects. */
function everything({ dir }: TestRepo): string[] {
  return (readdirSync(dir, { recursive: true }) as string[])
    .filter((path) => !/^\.git\/(objects|lfs)\b/.test(path) && statSync(join(dir, path)).isFile())
    .map((path) => {
      const hash = createHash('sha1').update(readFileSync(join(dir, path)));
      return `${path} ${statSync(join(dir, path)).mtimeMs} ${hash.digest('hex')}`;
    });
}

const filesOf = (repo: TestRepo, commit: string) =>
  Object.fromEntries(
    (repo.git('ls-tree', '-r', '-z', '--name-only', commit).match(/[^\0]+/g) ?? []).map((path) => [
      path,
      repo.git('show', `${commit}:${path}`),
    ]),
  );

test('one commit holds the checkout as it is, and the checkout stays as it was', async () => {
  const old = { staged: 'old', both: 'old', unstaged: 'old', gone: 'old', removed: 'old', 'dir/file': 'old' };
  const repo = repoWith({ ...old, file: 'old', '.gitignore': '*.log', 'settings.ini': 'public' });
  repo.git('update-index', '--split-index');
  repo.write({ staged: 'new', both: 'half', 'forced.log': 'new', 'keys/staged': 'secret', removed: null });
  repo.git('add', '--force', '--all');
  rmSync(join(repo.dir, 'file'));
  repo.write({ both: 'new', unstaged: 'new', gone: null, dir: null, 'file/inner': 'new', '새 *.sh': '#!new' });
  repo.write({ 'debug.log': 'ignored', 'node_modules/a/index.js': 'installed', '.env': 'secret' });
  repo.write({ 'settings.ini': 'secret', 'keys/other': 'secret' });
  symlinkSync('both', join(repo.dir, 'dir'));
  makeRepo({ inner: 'own' }, join(repo.dir, 'nested'));
  const before = everything(repo);

  const { commit, taken, leftOut } = await commitChanges(repo.dir, repo.head(), ['.env', 'settings.ini', 'keys']);

  // Git marks a shared index as still in use whenever it reads it.
  const lasting = (files: string[]) => files.map((line) => line.replace(/(sharedindex\S+) \S+/, '$1'));
  expect(lasting(everything(repo))).toEqual(lasting(before));
  expect(filesOf(repo, commit!)).toEqual({
    ...{ staged: 'new', both: 'new', unstaged: 'new', 'forced.log': 'new', 'file/inner': 'new', '새 *.sh': '#!new' },
    ...{ dir: 'both', '.gitignore': '*.log', 'settings.ini': 'public' },
  });
  expect(repo.git('ls-tree', commit!, '새 *.sh')).toMatch(/^100755/);
  expect(repo.git('log', '-1', '--format=%P %b', commit!)).toMatch(new RegExp(`^${repo.head()} .*No seat wrote it`));
  expect([taken.length, leftOut]).toEqual([11, ['nested/']]);
});

test('with no change there is no commit, and with no commit the changes are the first', async () => {
  const clean = repoWith({ a: '1' });
  expect(await commitChanges(clean.dir, clean.head(), [])).toEqual({ commit: clean.head(), taken: [], leftOut: [] });
  const empty = repoWith();
  expect((await commitChanges(empty.dir, undefined, [])).commit).toBeUndefined();
  empty.write({ a: '1', '.env': 'secret' });
  expect(filesOf(empty, (await commitChanges(empty.dir, undefined, ['.env'])).commit!)).toEqual({ a: '1' });
});

test('files that a sparse checkout lacks are not taken for deleted, and changes in a submodule are named', async () => {
  const repo = repoWith({ 'in/a': '1', 'out/b': '1' });
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', repoWith({ s: '1' }).dir, 'in/my sub');
  repo.commit({});
  repo.git('sparse-checkout', 'set', 'in');
  repo.write({ 'in/a': '2', 'in/my sub/s': '2' });
  expect(await commitChanges(repo.dir, repo.head(), [])).toMatchObject({ taken: ['in/a'], leftOut: ['in/my sub'] });
});

test('an unfinished merge and a repository with no checkout are refused', async () => {
  const repo = repoWith({ a: '1' });
  await expect(commitChanges(cloneOf(repo).dir + '/.git', repo.head(), [])).rejects.toThrow('needs a checkout');
  await expect(commitChanges(`file://${repo.dir}`, repo.head(), [])).rejects.toThrow('needs a checkout');
  repo.git('switch', '--quiet', '--create', 'other');
  repo.commit({ b: '1' });
  repo.git('switch', '--quiet', 'main');
  repo.git('merge', '--no-ff', '--no-commit', 'other');
  await expect(commitChanges(repo.dir, repo.head(), [])).rejects.toThrow('middle of a merge');
});

needs('git-lfs').describe('Git LFS', () => {
  test('a new file is committed as a pointer, and a run gets its content', async () => {
    const repo = repoWith();
    repo.git('lfs', 'install', '--local', '--skip-repo');
    repo.commit({ '.gitattributes': '*.bin filter=lfs -text\n' });
    repo.write({ 'new.bin': 'large' });
    const before = everything(repo);
    const { commit } = await commitChanges(repo.dir, repo.head(), []);
    expect(everything(repo)).toEqual(before);
    expect(filesOf(repo, commit!)['new.bin']).toMatch(/^version https/);
    const { dir } = await workspaceOf(await openWorkArea({ ...(await optionsFor(repo.dir)), commit }));
    expect(readFileSync(join(dir, 'new.bin'), 'utf8')).toBe('large');
  });
});
