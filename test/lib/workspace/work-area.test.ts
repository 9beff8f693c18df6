import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { openWorkArea } from '../../../lib/workspace/work-area';
import { writeFiles, type TestRepo } from '../../support/repo';
import { cloneOf, commitOf, folder, optionsFor, repoWith, areaOf, workspaceOf } from './fixture';

async function deliverable(source: string) {
  const area = await areaOf(source);
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, { 'new.txt': 'new\n' });
  return { area, workspace, commit: await commitOf(workspace) };
}

describe('the private clone', () => {
  test('is made once by callers who race, beside what a crash left', async () => {
    const repo = repoWith({ 'a.txt': 'a' });
    const options = await optionsFor(repo.dir);
    mkdirSync(join(options.dir, '.tmp-crashed', 'objects'), { recursive: true });
    const areas = await Promise.all([openWorkArea(options), openWorkArea(options), openWorkArea(options)]);
    for (const area of areas) expect(await area.repository.listFiles(area.base)).toEqual(['a.txt']);
    expect(readdirSync(options.dir).sort()).toEqual(['.tmp-crashed', 'repo.git']);

    repo.remove();
    expect((await openWorkArea(options)).base).toBe(options.commit);
  });

  test('holds the commits asked for, whatever refs hold them, and no other work', async () => {
    const repo = repoWith({ 'a.txt': 'a' });
    const start = repo.head();
    const [wanted, unrelated] = ['wanted', 'unrelated'].map((name) => {
      repo.git('checkout', '--quiet', '--detach', start);
      return repo.commit({ [name]: name });
    });
    repo.git('branch', 'private', unrelated!);
    repo.git('checkout', '--quiet', 'main');
    const { repository } = await openWorkArea({ ...(await optionsFor(repo.dir)), otherCommits: [wanted!] });
    expect(await Promise.all([start, wanted!, unrelated!].map((commit) => repository.has(commit)))).toEqual([
      true,
      true,
      false,
    ]);
  });

  test('starts an empty repository from the same commit everywhere', async () => {
    const [first, second] = await Promise.all([areaOf(repoWith().dir), areaOf(`file://${repoWith().dir}`)]);
    expect(second.base).toBe(first.base);
    const moved = await openWorkArea({ ...(await optionsFor(first.source)), commit: first.base });
    expect(await moved.repository.has(first.base)).toBe(true);
    expect(await first.repository.git(['log', '--format=%an %at', first.base])).toBe('Septet 946684800\n');
    expect(await first.repository.listFiles(first.base)).toEqual([]);
  });

  test('can be made from a partial clone without fetching into it', async () => {
    const repo = repoWith({ 'a.txt': 'old' });
    repo.commit({ 'a.txt': 'new' });
    repo.git('config', 'uploadpack.allowFilter', 'true');
    const partial = cloneOf(repo, '--filter=blob:none').dir;
    const packs = readdirSync(join(partial, '.git/objects/pack'));
    const area = await areaOf(partial);
    expect(String(await area.repository.readFile(area.base, 'a.txt'))).toBe('new');
    expect(readdirSync(join(partial, '.git/objects/pack'))).toEqual(packs);
  });

  test.each(['', 'file://'])('does without a history that has lost a file, and still delivers (%s)', async (scheme) => {
    const repo = repoWith({ 'a.txt': 'old' });
    const lost = repo.git('rev-parse', 'HEAD:a.txt');
    repo.commit({ 'a.txt': 'new' });
    rmSync(join(repo.dir, '.git/objects', lost.slice(0, 2), lost.slice(2)));
    const { area, commit } = await deliverable(scheme + repo.dir);
    await area.repository.deliver('septet/run', commit);
    expect(repo.git('log', '--format=%s', 'septet/run')).toBe('Work\nChange files\nStart');
  });

  test('names a source that this host cannot reach', async () => {
    const repo = repoWith({ 'a.txt': 'a' });
    const options = await optionsFor(repo.dir);
    repo.remove();
    await expect(openWorkArea(options)).rejects.toThrow(/Cannot fetch commit .* Check that this host can reach/);
    expect(readdirSync(options.dir)).toEqual([]);
  });

  test('reads files, changes and diffs that .gitattributes cannot hide', async () => {
    const repo = repoWith({ 'gone.txt': 'x\n', '한 글/[id].txt': 'old\n' });
    const from = repo.head();
    const to = repo.commit({ 'gone.txt': null, '한 글/[id].txt': 'new\n', '.gitattributes': '* -diff\n' });
    const { repository } = await areaOf(repo.dir);
    expect(await repository.changedFiles(from, to)).toEqual([
      { path: '.gitattributes', change: 'added' },
      { path: 'gone.txt', change: 'deleted' },
      { path: '한 글/[id].txt', change: 'modified' },
    ]);
    const diff = await repository.diff(from, to, ['한 글/[id].txt']);
    expect(diff).toMatch(/b\/한 글\/\[id\].txt[^]*-old\n\+new/);
    expect(diff).not.toContain('gone.txt');
    for (const path of ['gone.txt', '한 글', '../x']) expect(await repository.readFile(to, path)).toBeUndefined();
  });

  test.each([{ 'a.txt': 'a' }, undefined])('carries commits to another host in a bundle (%j)', async (files) => {
    const repo = repoWith(files);
    const { area, commit } = await deliverable(repo.dir);
    const other = await areaOf(repo.dir);
    await other.repository.unbundle(await area.repository.bundle(area.base, area.base));
    await other.repository.unbundle(await area.repository.bundle(area.base, commit));
    await other.repository.git(['gc', '--quiet', '--prune=now']);
    expect(String(await other.repository.readFile(commit, 'new.txt'))).toBe('new\n');
  });
});

describe('delivery', () => {
  test('adds one branch, touches nothing else and runs no hook', async () => {
    const repo = repoWith({ 'a.txt': 'a' });
    const marker = join(folder(), 'ran');
    for (const hook of ['pre-receive', 'update', 'post-receive', 'post-update', 'reference-transaction']) {
      repo.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch '${marker}'\n` });
    }
    repo.write({ 'a.txt': 'unsaved' });
    const index = readFileSync(join(repo.dir, '.git/index'));
    const { area, commit } = await deliverable(repo.dir);
    await area.repository.deliver('septet/run', commit);
    await area.repository.deliver('septet/run', commit);

    expect(repo.git('for-each-ref', '--format=%(refname:short) %(objectname)')).toBe(
      `main ${area.base}\nseptet/run ${commit}`,
    );
    expect(readFileSync(join(repo.dir, '.git/index'))).toEqual(index);
    expect(readdirSync(repo.dir).sort()).toEqual(['.git', 'a.txt']);
    expect(readFileSync(join(repo.dir, 'a.txt'), 'utf8')).toBe('unsaved');
    expect(existsSync(marker)).toBe(false);
  });

  test('never moves a branch, even forwards, and goes on once it is out of the way', async () => {
    const repo = repoWith({ 'a.txt': 'a' });
    const { area, commit } = await deliverable(repo.dir);
    repo.git('branch', 'septet/run');
    const refusal = await area.repository.deliver('septet/run', commit).catch((error) => error);
    expect(refusal).toBeInstanceOf(UsageError);
    expect(refusal.message).toMatch(/septet\/run .* rename or delete/);
    expect(repo.git('rev-parse', 'septet/run')).toBe(area.base);

    repo.git('branch', '--move', 'septet/run', 'septet');
    await expect(area.repository.deliver('septet/run', commit)).rejects.toThrow(/refs\/heads\/septet' exists/);
    repo.git('branch', '--move', 'septet', 'mine');
    await area.repository.deliver('septet/run', commit);
    expect(repo.git('rev-parse', 'septet/run')).toBe(commit);
  });

  const sources: Record<string, (repo: TestRepo) => string> = {
    'an empty repository': () => repoWith().dir,
    'a shallow clone': (repo) => cloneOf(repo, '--depth=1').dir,
    'a partial clone': (repo) => {
      repo.commit({ 'a.txt': 'newer' });
      repo.git('config', 'uploadpack.allowFilter', 'true');
      return cloneOf(repo, '--filter=blob:none').dir;
    },
    'a bare repository': (repo) => cloneOf(repo, '--bare').dir,
    'a URL': (repo) => `file://${cloneOf(repo, '--bare').dir}`,
    'a linked worktree': (repo) => {
      const dir = folder();
      repo.git('worktree', 'add', '--quiet', '--detach', dir);
      return dir;
    },
    'a SHA-256 repository': (repo) => {
      const dir = folder();
      repo.git('init', '--quiet', '--object-format=sha256', dir);
      repo.git('-C', dir, 'commit', '--allow-empty', '--message=Start');
      return dir;
    },
  };
  test.each(Object.keys(sources))('reaches %s', async (kind) => {
    const repo = repoWith({ 'a.txt': 'a' });
    repo.commit({ 'b.txt': 'b' });
    const source = sources[kind]!(repo);
    const { area, commit } = await deliverable(source);
    await area.repository.deliver('septet/run', commit);
    const there = ['-C', source.replace('file://', '')];
    expect(repo.git(...there, 'show', 'septet/run:new.txt')).toBe('new');
    repo.git(...there, 'fsck', '--connectivity-only');
  });
});

describe('workspaces', () => {
  test('are made in parallel, each with its own files and no history of its own', async () => {
    const area = await areaOf(repoWith({ 'a.txt': 'a' }).dir);
    const names = ['one', 'One', '../two', '셋', 'one'];
    const workspaces = await Promise.all(names.map((name) => workspaceOf(area, { name })));
    expect(new Set(workspaces.map(({ dir }) => dir)).size).toBe(4);
    for (const { dir } of workspaces) {
      expect(dir.startsWith(join(area.dir, 'workspaces/'))).toBe(true);
      expect(readdirSync(dir).sort()).toEqual(['.git', 'a.txt']);
      expect(readdirSync(join(dir, '../git/objects'))).toEqual(['info']);
    }
  });

  test('are found as they were left, and made again once deleted', async () => {
    const { area, workspace, commit } = await deliverable(repoWith({ 'a.txt': 'a' }).dir);
    writeFiles(workspace.dir, { 'draft.txt': 'draft' });
    expect(await (await workspaceOf(area)).head()).toBe(commit);
    expect(existsSync(join(workspace.dir, 'draft.txt'))).toBe(true);

    rmSync(workspace.dir, { recursive: true });
    expect(area.hasWorkspace('code')).toBe(false);
    const again = await workspaceOf(area, { commit });
    expect(readdirSync(again.dir).sort()).toEqual(['.git', 'a.txt', 'new.txt']);
    expect(area.hasWorkspace('code')).toBe(true);
    await again.remove();
    expect(area.hasWorkspace('code')).toBe(false);
  });
});
