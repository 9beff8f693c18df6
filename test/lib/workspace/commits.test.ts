import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { Checkout } from '../../../lib/workspace/git/checkout';
import type { WorkArea } from '../../../lib/workspace/types';
import { makeRepo, writeFiles, type Files } from '../../support/repo';
import { commitOf, folder, repoWith, areaOf, workspaceOf } from './fixture';

async function start(files: Files) {
  const area = await areaOf(repoWith(files).dir);
  return { area, workspace: await workspaceOf(area) };
}

const read = (dir: string, path: string): string => fs.readFileSync(join(dir, path), 'utf8');

afterEach(() => jest.restoreAllMocks());

describe('a commit', () => {
  test('keeps bytes, modes, links and names', async () => {
    const { area, workspace } = await start({
      '.gitattributes': '*.md text\n',
      run: 'x',
      'dir/a': 'a',
      f: 'f',
    });
    const bytes = Buffer.from('\ufeff$Id: kept $\r\nline\r\n');
    writeFiles(workspace.dir, { '한 글\n.txt': bytes, '-rf': '', dir: null, f: null, 'f/inner': 'x' });
    fs.chmodSync(join(workspace.dir, 'run'), 0o755);
    fs.symlinkSync('/etc', join(workspace.dir, 'dir'));
    const commit = await commitOf(workspace, '# Heading\n\nBody');

    const listing = await area.repository.git(['ls-tree', '-r', '-z', commit]);
    expect(listing.replace(/ blob \w+\t/g, ' ').split('\0')).toEqual([
      '100644 -rf',
      '100644 .gitattributes',
      '120000 dir',
      '100644 f/inner',
      '100755 run',
      '100644 한 글\n.txt',
      '',
    ]);
    expect(await area.repository.readFile(commit, '한 글\n.txt')).toEqual(bytes);
    expect(await area.repository.git(['log', '-1', '--format=%B', commit])).toBe('# Heading\n\nBody\n\n');
  });

  test('sees an edit of the same size, made in the same second', async () => {
    const { area, workspace } = await start({ 'a.txt': '0' });
    for (const text of ['1', '2', '3']) {
      writeFiles(workspace.dir, { 'a.txt': text });
      expect(String(await area.repository.readFile(await commitOf(workspace), 'a.txt'))).toBe(text);
    }
  });

  test("bears the person's name, or Septet's", async () => {
    const settings = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
    jest.replaceProperty(process, 'env', { PATH: process.env.PATH, ...settings });
    const repo = repoWith({ 'a.txt': 'a' });
    const author = async (): Promise<string> => {
      const area = await areaOf(repo.dir);
      const commit = await (await workspaceOf(area)).snapshot('Work');
      return area.repository.git(['log', '-1', '--format=%an <%ae>, %cn', commit]);
    };
    expect(await author()).toBe('Septet <septet@localhost>, Septet\n');
    repo.git('config', 'user.name', '김 Zoë');
    repo.git('config', 'user.email', 'zoe@example.com');
    expect(await author()).toBe('김 Zoë <zoe@example.com>, 김 Zoë\n');
  });

  test('leaves out dependencies and ignored files, but follows those that the repository tracks', async () => {
    const { area, workspace } = await start({ 'pom.xml': '', 'test/node_modules/fake.js': 'old' });
    writeFiles(workspace.dir, {
      '.gitignore': '*.log\n!node_modules\n',
      'debug.log': '',
      'node_modules/x/index.js': '',
      'web/node_modules/y/index.js': '',
      'my env/pyvenv.cfg': '',
      'my env/lib/x.py': '',
      'src/__pycache__/x.pyc': '',
      'target/classes/A.class': '',
      'src/target/Aim.java': '',
      'test/node_modules/fake.js': 'new',
    });
    const changes = await area.repository.changedFiles(area.base, await commitOf(workspace));
    expect(changes.map(({ path }) => path)).toEqual(['.gitignore', 'src/target/Aim.java', 'test/node_modules/fake.js']);
  });

  test("takes nested repositories as plain files, and runs nothing that a seat's files name", async () => {
    const marker = join(folder(), 'ran');
    const touch = `touch '${marker}'`;
    const { area, workspace } = await start({ 'was-a-file': 'x' });
    writeFiles(workspace.dir, { '.git': null, 'was-a-file': null, '.gitattributes': '* filter=own diff=own\n' });
    for (const place of ['was-a-file', 'lib', 'lib/deeper', '.']) {
      const nested = makeRepo(place === 'was-a-file' ? { 'own.txt': '' } : undefined, join(workspace.dir, place));
      if (place !== 'lib') nested.write({ 'own.txt': place });
      for (const key of ['core.fsmonitor', 'filter.own.clean', 'diff.own.command']) nested.git('config', key, touch);
    }
    await commitOf(workspace);
    writeFiles(workspace.dir, { 'lib/deeper/own.txt': 'again' });
    const commit = await commitOf(workspace);

    expect(await area.repository.listFiles(commit)).toEqual([
      '.gitattributes',
      'lib/deeper/own.txt',
      'own.txt',
      'was-a-file/own.txt',
    ]);
    expect(await area.repository.diff(area.base, commit)).toContain('+again');
    expect(fs.existsSync(marker)).toBe(false);
  });

  test('is refused, with the name, for what git cannot store', async () => {
    const { area, workspace } = await start({ 'a.txt': 'a' });
    fs.rmSync(join(workspace.dir, 'a.txt'));
    execFileSync('mkfifo', [join(workspace.dir, 'a.txt')]);
    expect(await workspace.commit({ message: 'Work', hooks: false })).toEqual({
      rejected: expect.stringContaining('a.txt'),
    });
    writeFiles(workspace.dir, { 'b.txt': 'b' });
    expect(await area.repository.listFiles(await workspace.snapshot('So far'))).toEqual(['a.txt', 'b.txt']);
  });

  test('is the same when asked for again, survives stale locks, and stays reachable', async () => {
    const { area, workspace } = await start({ 'a.txt': 'a' });
    expect(await commitOf(workspace)).toBe(area.base);
    const locks = ['index.lock', 'HEAD.lock', 'config.lock', 'packed-refs.lock'];
    const places = [area.repository.gitDir, join(workspace.dir, '..'), join(workspace.dir, '../git')];
    for (const place of places) writeFiles(place, Object.fromEntries(locks.map((lock) => [lock, ''])));
    writeFiles(workspace.dir, { 'a.txt': 'b' });
    const snapshot = await workspace.snapshot('So far');
    expect(await workspace.head()).toBe(area.base);
    const commit = await commitOf(workspace);
    expect(await commitOf(await workspaceOf(area, { epoch: 2 }))).toBe(commit);

    await (await workspaceOf(area, { epoch: 3 })).remove();
    await area.repository.git(['prune', '--expire=now']);
    expect([await area.repository.has(snapshot), await area.repository.has(commit)]).toEqual([true, true]);
  });

  test('cannot be made, nor the files removed, by an attempt that was replaced', async () => {
    const { area, workspace } = await start({ 'a.txt': 'a' });
    const successor = await workspaceOf(area, { epoch: 2 });
    writeFiles(successor.dir, { 'a.txt': 'half done' });
    await expect(commitOf(workspace)).rejects.toThrow('later attempt');
    await workspace.remove();
    await (await workspaceOf(area, { epoch: 1 })).remove();
    expect(await successor.head()).toBe(area.base);
    expect(read(successor.dir, 'a.txt')).toBe('half done');
  });
});

describe('a merge', () => {
  const lines = (first: string, last: string): string => `${first}\n2\n3\n4\n5\n${last}\n`;

  async function agentChange(area: WorkArea, files: Files) {
    const agent = await workspaceOf(area, { name: 'agent' });
    writeFiles(agent.dir, files);
    return { from: area.base, to: await commitOf(agent), label: 'agent parser' };
  }

  test.each([
    ['merge', 'switchFiles'],
    ['commit', 'moveHead'],
  ] as const)('survives an earlier attempt that thaws in the middle of a %s', async (work, step) => {
    const { area, workspace: stale } = await start({ 'a.txt': 'base' });
    const change = await agentChange(area, { 'a.txt': 'merged' });
    writeFiles(stale.dir, { 'b.txt': 'early' });
    const original = Checkout.prototype[step];
    let later: { commit: string } | undefined;
    jest.spyOn(Checkout.prototype, step).mockImplementationOnce(async function (this: Checkout, ...args: any[]) {
      const successor = await workspaceOf(area, { epoch: 2 });
      await successor.merge(change);
      writeFiles(successor.dir, { 'a.txt': 'edited after the merge' });
      later = { commit: await commitOf(successor) };
      return original.apply(this, args);
    });
    await expect(work === 'merge' ? stale.merge(change) : commitOf(stale)).rejects.toThrow('ENOENT');

    const next = await workspaceOf(area, { epoch: 3 });
    await next.merge(change);
    expect([read(next.dir, 'a.txt'), await next.head()]).toEqual(['edited after the merge', later!.commit]);
  });

  test('joins a change with uncommitted work, and follows a renamed file', async () => {
    const { area, workspace } = await start({ 'a.txt': lines('1', '6'), 'gone.txt': 'x' });
    const change = await agentChange(area, { 'a.txt': lines('1', 'six'), 'gone.txt': null, 'bin/new': '#!/bin/sh' });
    writeFiles(workspace.dir, { 'a.txt': null, 'b.txt': lines('one', '6'), 'node_modules/x': 'kept' });

    expect(await workspace.merge(change)).toEqual({ conflicts: [] });
    expect(read(workspace.dir, 'b.txt')).toBe(lines('one', 'six'));
    expect(fs.readdirSync(workspace.dir).sort()).toEqual(['.git', 'b.txt', 'bin', 'node_modules']);
    expect(fs.statSync(join(workspace.dir, 'bin/new')).mode & 0o100).toBe(0o100);
    expect(await workspace.head()).toBe(area.base);
  });

  test('marks both sides of a conflict once, even after a crash', async () => {
    const { area, workspace } = await start({ 'a.txt': lines('1', '6'), 'b.txt': 'b\n', 'c.bin': '\0' });
    const change = await agentChange(area, { 'a.txt': lines('theirs', '6'), 'b.txt': 'edited\n', 'c.bin': '\0t' });
    writeFiles(workspace.dir, { 'a.txt': lines('ours', '6'), 'b.txt': null, 'c.bin': '\0o' });
    const { switchFiles } = Checkout.prototype;
    jest.spyOn(Checkout.prototype, 'switchFiles').mockImplementationOnce(async function (this: Checkout, ...trees) {
      await switchFiles.apply(this, trees);
      throw new Error('killed');
    });
    await expect(workspace.merge(change)).rejects.toThrow('killed');

    const conflicts = ['a.txt', 'b.txt', 'c.bin'];
    expect(await workspace.merge(change)).toEqual({ conflicts });
    expect(read(workspace.dir, 'a.txt')).toBe(lines('<<<<<<< yours\nours\n=======\ntheirs\n>>>>>>> agent parser', '6'));
    expect([read(workspace.dir, 'b.txt'), read(workspace.dir, 'c.bin')]).toEqual(['edited\n', '\0o']);
    writeFiles(workspace.dir, { 'a.txt': 'resolved' });
    expect(await workspace.merge(change)).toEqual({ conflicts });
    expect(read(workspace.dir, 'a.txt')).toBe('resolved');
  });

  test('does not write through a link', async () => {
    const { area, workspace } = await start({ '.gitignore': '' });
    const outside = folder();
    const change = await agentChange(area, { 'out/file.txt': 'x' });
    writeFiles(workspace.dir, { '.gitignore': 'out\n' });
    fs.symlinkSync(outside, join(workspace.dir, 'out'));
    await workspace.merge(change);
    expect(fs.readdirSync(outside)).toEqual([]);
    expect(read(workspace.dir, 'out/file.txt')).toBe('x');
  });
});
