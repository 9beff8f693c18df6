import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { privatePathsIn } from '../../../lib/workspace/git/checkout';
import { needs } from '../../support/needs';
import { writeFiles } from '../../support/repo';
import { areaOf, commitOf, folder, refusalOf, repoWith, shell, workspaceOf } from './fixture';

const CONFINED = { sandbox: { mode: 'required' } };

needs('bwrap').describe("a seat's git", () => {
  test("restores, stashes and goes to the base, and only Septet's commits count", async () => {
    const area = await areaOf(repoWith({ 'a.txt': 'base\n', 'b.txt': 'b\n' }).dir, CONFINED);
    const workspace = await workspaceOf(area);
    const run = (script: string) => shell(workspace, `set -e; ${script}`);
    await run('echo first > a.txt');
    await commitOf(workspace, 'First');

    expect(await run('echo wrong > a.txt; rm b.txt; git restore a.txt; git checkout -q -- b.txt; cat ?.txt')).toBe(
      'first\nb',
    );
    expect(await run(`echo second > a.txt; d=$(mktemp -d); git worktree add -q $d ${area.base}; cat $d/a.txt`)).toBe(
      'base',
    );
    expect(await run(`git stash -q; git checkout -q ${area.base}; cat a.txt`)).toBe('base');
    expect(await refusalOf(workspace)).toMatch(/detached[^]*git stash pop/);
    await run('git switch -q septet');
    expect(await refusalOf(workspace)).toMatch(/^Git's stash/);
    await run('git stash pop -q; git checkout -qb mine; git commit -qam Mine; git tag mine; echo c > c.txt');

    const commit = await commitOf(workspace, 'Second');
    expect(await area.repository.git(['log', '--format=%s', commit])).toBe('Second\nFirst\nStart\n');
    expect(await area.repository.git(['show', `${commit}:a.txt`, `${commit}:c.txt`])).toBe('second\nc\n');
    expect(await run('git status --short; git tag; git branch; git rev-parse HEAD')).toBe(`* septet\n${commit}`);
  });

  test("what it writes to git's folder makes Septet run, write and commit nothing more", async () => {
    const outside = folder();
    const repo = repoWith({ 'a.txt': 'a\n', '.husky/commit-msg': 'true\n' });
    repo.write({ '.env': 'A=1\n' });
    const area = await areaOf(repo.dir, { ...CONFINED, repos: { [repo.dir]: { files: ['.env'] } } });
    const workspace = await workspaceOf(area);
    await shell(
      workspace,
      `echo b > a.txt; git add -f .env; git config core.fsmonitor "touch '${outside}/ran'"; cd "$(git rev-parse --git-dir)"
      rm -r info index; ln -s '${outside}' info; for name in index COMMIT_EDITMSG; do ln -s '${outside}'/$name $name; done`,
    );
    expect(privatePathsIn(dirname(workspace.dir))).toEqual(['.env']);
    expect(await area.repository.listFiles(await commitOf(workspace, 'Work', true))).toEqual([
      '.husky/commit-msg',
      'a.txt',
    ]);
    expect(readdirSync(outside)).toEqual([]);
  });

  test('work that is in the stash when a seat is stopped comes back', async () => {
    const area = await areaOf(repoWith({ 'a.txt': 'a\n' }).dir, CONFINED);
    const workspace = await workspaceOf(area);
    await shell(workspace, 'echo first > a.txt');
    await commitOf(workspace);
    await shell(
      workspace,
      `echo b > a.txt; mkdir new; printf '\\0c' > new/c.bin; git stash -qu; git checkout ${area.base}`,
    );
    expect(existsSync(join(workspace.dir, 'new'))).toBe(false);
    await workspace.takeBack();
    const commit = await commitOf(workspace);
    expect(await area.repository.git(['show', `${commit}:a.txt`, `${commit}:new/c.bin`])).toBe('b\n\0c');
  });

  test('a filtered file that it restores from the base does not go through the filter twice', async () => {
    const repo = repoWith({ '.gitattributes': '*.key filter=own\n', 'a.key': 'nop', 'é.key': 'nop' });
    for (const way of ['clean', 'smudge']) repo.git('config', `filter.own.${way}`, 'tr a-z n-za-m');
    const area = await areaOf(repo.dir, CONFINED);
    const workspace = await workspaceOf(area);
    writeFiles(workspace.dir, { 'a.key': 'abcd', 'é.key': null });
    await commitOf(workspace);
    await shell(workspace, `git restore --source=${area.base} .`);
    expect(await area.repository.changedFiles(area.base, await commitOf(workspace))).toEqual([]);
    expect(readFileSync(join(workspace.dir, 'é.key'), 'utf8')).toBe('abc');
  });
});
