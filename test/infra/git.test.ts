import { mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { git, inspectSource } from '../../infra/git';
import { freePort } from '../../infra/stack/ports';
import { makeRepo, type Files, type TestRepo } from '../support/repo';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'septet git é-')));
const folder = (): string => mkdtempSync(join(root, 'dir-'));
const repoWith = (files?: Files): TestRepo => makeRepo(files, folder());

afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => jest.restoreAllMocks());

async function refusal(source: string, ref?: string): Promise<string> {
  const error = await inspectSource(source, ref).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  return error.message;
}

test('git ignores the variables of a hook that called Septet, and returns large output whole', async () => {
  const repo = repoWith({ 'big.txt': 'x'.repeat(5_000_000) });
  jest.replaceProperty(process, 'env', { ...process.env, GIT_DIR: folder(), GIT_INDEX_FILE: join(root, 'none') });
  expect(await git(['show', ':big.txt'], { cwd: repo.dir })).toHaveLength(5_000_000);
});

test('finds the top from a subfolder, a link, a linked worktree and a bare clone', async () => {
  const repo = repoWith({ 'src/a.txt': 'a' });
  const [link, worktree, bare] = [join(folder(), 'link'), folder(), folder()];
  symlinkSync(repo.dir, link);
  repo.git('worktree', 'add', '--quiet', '--detach', worktree);
  repo.git('clone', '--quiet', '--bare', '.', bare);
  const clean = { commit: repo.head(), dirty: false };
  expect(await inspectSource(join(link, 'src'))).toEqual({ source: repo.dir, ...clean });
  expect(await inspectSource(join(worktree, 'src'))).toEqual({ source: worktree, ...clean });
  expect(await inspectSource(join(bare, 'refs'))).toEqual({ source: bare, ...clean });
});

test('sees uncommitted changes without refreshing the index', async () => {
  const repo = repoWith({ 'a.txt': 'a' });
  const index = readFileSync(join(repo.dir, '.git/index'));
  utimesSync(join(repo.dir, 'a.txt'), 1, 1);
  expect((await inspectSource(repo.dir)).dirty).toBe(false);
  repo.write({ 'new.txt': '' });
  expect((await inspectSource(repo.dir)).dirty).toBe(true);
  expect(readFileSync(join(repo.dir, '.git/index'))).toEqual(index);
});

describe.each(['', 'file://'])('through "%s"', (scheme) => {
  test('resolves branches, annotated tags and hashes to commits, and names an unknown ref', async () => {
    const repo = repoWith({ 'a.txt': 'a' });
    const first = repo.head();
    repo.git('tag', '--annotate', '--message=One', 'v1');
    repo.git('branch', '기능/old');
    repo.commit({ 'a.txt': 'b' });
    for (const ref of ['v1', '기능/old', first])
      expect((await inspectSource(scheme + repo.dir, ref)).commit).toBe(first);
    for (const ref of ['nope', '', '--all', '^main', 'main..v1', 'main:a.txt']) {
      expect(await refusal(scheme + repo.dir, ref)).toContain(`Unknown ref "${ref}"`);
    }
  });

  test('tells an empty repository from one whose HEAD names a missing branch', async () => {
    const repo = repoWith();
    expect((await inspectSource(scheme + repo.dir)).commit).toBeUndefined();
    repo.commit({ 'a.txt': 'a' });
    repo.git('symbolic-ref', 'HEAD', 'refs/heads/master');
    expect(await refusal(scheme + repo.dir)).toContain('Unknown ref "HEAD"');
    repo.git('branch', '--move', 'main', 'septet/earlier-run');
    expect((await inspectSource(scheme + repo.dir)).commit).toBeUndefined();
  });
});

test('names what is no repository, without showing a password', async () => {
  expect(await refusal(folder())).toMatch(/is not a git repository.*git init/);
  expect(await refusal(join(repoWith({ 'a.txt': 'a' }).dir, 'a.txt'))).toContain('is not a git repository');
  expect(await refusal(join(root, 'absent'))).toContain('does not exist');
  const message = await refusal(`http://me:hunter2@127.0.0.1:${await freePort()}/shop.git`);
  expect(message).toMatch(/Cannot read the git repository at http:\/\/127/);
  expect(message).not.toContain('hunter2');
});
