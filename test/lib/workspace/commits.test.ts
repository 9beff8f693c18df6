import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { FileWriter } from '../../../lib/tools/file-writer';
import { Checkout } from '../../../lib/workspace/git/checkout';
import type { WorkArea, Workspace } from '../../../lib/workspace/types';
import { makeRepo, writeFiles, type Files } from '../../support/repo';
import { commitOf, folder, personHas, refusalOf, repoWith, shell, areaOf, workspaceOf } from './fixture';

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

  test.each(['core.excludesFile', 'XDG_CONFIG_HOME'])("ignores what the person's git does, by %s", async (way) => {
    const dir = folder();
    writeFiles(dir, { 'git/ignore': '.env\n*.log' });
    if (way === 'XDG_CONFIG_HOME') personHas('', { [way]: dir });
    else personHas(`[core]\nexcludesFile = ${dir}/git/ignore`);
    const repo = repoWith({ '.gitignore': '!shared.log\n!shared.tmp', 'old.log': '' });
    repo.write({ '.git/info/exclude': '\ufeff/notes\n*.tmp\n!own.log\n' });
    const area = await areaOf(repo.dir);
    const workspace = await workspaceOf(area);
    const kept = ['old.log', 'own.log', 'shared.log', 'shared.tmp', 'sub/notes'];
    const files = Object.fromEntries([...kept, '.env', 'a.log', 'a.tmp', 'notes'].map((path) => [path, 'new']));
    const status = 'status --short --untracked-files=all';
    for (const place of [repo.dir, workspace.dir]) writeFiles(place, files);
    const theirs = execFileSync('git', status.split(' '), { cwd: repo.dir, env: process.env });
    expect(await shell(workspace, `git ${status}`)).toBe(String(theirs).trim());
    const changes = await area.repository.changedFiles(area.base, await commitOf(workspace));
    expect(changes.map(({ path }) => path)).toEqual(kept);
  });

  test.each(['converting', 'converting/ignore'])('works in an earlier clone, which lacks %s', async (path) => {
    const area = await areaOf(repoWith({ 'a.txt': 'a' }).dir);
    writeFiles(area.repository.gitDir, { [path]: null });
    const workspace = await workspaceOf(area);
    expect(await shell(workspace, 'touch b.txt; git status --short')).toBe('?? b.txt');
    expect(await area.repository.listFiles(await commitOf(workspace))).toEqual(['a.txt', 'b.txt']);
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

describe('in a folder that setup made', () => {
  const commands = { setup: 'mkdir -p src/generated && touch src/generated/made.js' };
  const write = (workspace: Workspace, path: string): Promise<string> =>
    new FileWriter(workspace, async () => {}).write(path, (changes) => (changes.write(path, Buffer.from('own')), ''));

  async function afterSetup(area: WorkArea, options: object = {}): Promise<Workspace> {
    const workspace = await workspaceOf(area, { commands, ...options });
    await shell(workspace, 'true');
    return workspace;
  }

  test("a seat's and its agents' files are committed, and followed from then on", async () => {
    const area = await areaOf(repoWith({ 'src/a.js': '' }).dir);
    const [code, agent] = [await afterSetup(area), await afterSetup(area, { name: 'agent' })];
    await write(code, 'src/generated/code.js');
    await write(agent, 'src/generated/agent.js');
    await code.merge({ from: area.base, to: await agent.snapshot('Work'), label: 'agent' });
    const all = ['src/a.js', 'src/generated/agent.js', 'src/generated/code.js'];
    expect(await area.repository.listFiles(await code.peek())).toEqual(all);
    const later = await afterSetup(area, { epoch: 2 });
    expect(await area.repository.listFiles(await commitOf(later))).toEqual(all);

    await shell(later, 'rm src/generated/agent.js');
    expect(await area.repository.listFiles(await commitOf(later))).toEqual(['src/a.js', 'src/generated/code.js']);
  });

  test.each([1, 600])('what commands write among %i files is named, and then left out', async (count) => {
    const area = await areaOf(repoWith({ 'a.js': '' }).dir);
    const code = await afterSetup(area, { commands: { setup: `mkdir out; cd out; touch $(seq ${count})` } });
    await shell(code, 'echo own > out/own.js');
    expect(await area.repository.git(['log', '-1', '--format=%B', await code.snapshot('Cancelled')])).toContain(
      'out/own.js',
    );
    expect(await refusalOf(code)).toMatch(/^Setup made .*: out\/own.js$/);
    expect(await commitOf(code)).toBe(area.base);

    await code.reveal('out/own.js');
    await write(code, 'out/own.js');
    await shell(code, 'touch out/cache');
    expect(await refusalOf(code)).toMatch(/: out\/cache(?!.*own)/);
    expect(await area.repository.listFiles(await commitOf(code))).toEqual(['a.js', 'out/own.js']);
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
