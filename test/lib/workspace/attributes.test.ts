import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { commitEdits } from '../../../lib/gate/trees';
import type { WorkArea } from '../../../lib/workspace/types';
import { openWorkArea } from '../../../lib/workspace/work-area';
import { needs } from '../../support/needs';
import { writeFiles, type Files, type TestRepo } from '../../support/repo';
import { commitOf, folder, optionsFor, personHas, refusalOf, repoWith, shell, areaOf, workspaceOf } from './fixture';

const ROT13 = 'tr a-z n-za-m';
const read = (dir: string, path: string): string => readFileSync(join(dir, path), 'latin1');
const stored = (area: WorkArea, commit: string, path: string) => area.repository.git(['show', `${commit}:${path}`]);
const everyObject = (area: WorkArea) => area.repository.git(['cat-file', '--batch-all-objects', '--batch']);

function filtering(settings: Record<string, string>, files: Files = {}, name = 'own'): TestRepo {
  const repo = repoWith({ '.gitattributes': `*.key filter=${name}\n`, ...files });
  for (const [key, value] of Object.entries(settings)) repo.git('config', `filter.${name}.${key}`, value);
  return repo;
}

test("files are checked out and stored as the person's git would", async () => {
  const repo = repoWith({ 'legacy.txt': 'stored with\r\n' });
  const utf16 = (text: string): Buffer => Buffer.from(text, 'utf16le');
  repo.write({
    '.gitattributes': '*.txt text\n*.sh eol=lf\n*.c ident\n*.ps1 working-tree-encoding=UTF-16LE -text\n',
    '.git/info/attributes': '*.raw -text\n',
    'a.md': 'a\n',
    'a.sh': 'a\n',
    'a.c': '$Id$\n',
    'a.ps1': utf16('é\n'),
  });
  repo.git('add', '.gitattributes', 'a.*');
  repo.git('commit', '--message=Convert');
  repo.git('config', 'core.autocrlf', 'true');
  const old = ['a.md', 'a.sh', 'a.c', 'a.ps1'];
  repo.write(Object.fromEntries(old.map((path) => [path, null])));
  repo.git('checkout', '--', ...old);

  const area = await areaOf(repo.dir);
  const workspace = await workspaceOf(area);
  expect(read(workspace.dir, 'a.md')).toBe('a\r\n');
  for (const path of old) {
    expect(read(workspace.dir, path)).toBe(read(repo.dir, path));
    expect((await area.repository.readCheckedOut(area.base, path))?.toString('latin1')).toBe(read(repo.dir, path));
  }
  expect(await shell(workspace, 'touch a.* legacy.txt; git status --short a.*')).toBe('');
  expect(await commitOf(workspace)).toBe(area.base);

  const added = { 'b.md': 'b\r\n', 'b.raw': 'b\r\n', 'b.c': '$Id: 12 $\n', 'b.ps1': utf16('ü\n') };
  for (const dir of [repo.dir, workspace.dir]) writeFiles(dir, added);
  repo.git('add', 'b.*');
  const tree = await area.repository.git(['rev-parse', `${await commitOf(workspace)}^{tree}`]);
  expect(tree.trim()).toBe(repo.git('write-tree'));

  writeFiles(workspace.dir, { 'odd.ps1': 'odd' });
  expect(await refusalOf(workspace)).toMatch(/failed to encode[^]*: odd.ps1$/);
});

needs('git-crypt').describe('with git-crypt', () => {
  const LINES = 'one\n2\n3\n4\n5\n6\nseven\n';
  let repo: TestRepo;
  beforeAll(() => {
    repo = repoWith({ '.gitattributes': '*.key filter=git-crypt diff=git-crypt\n' });
    execFileSync('git-crypt', ['init'], { cwd: repo.dir, stdio: 'pipe' });
    repo.commit({ 'old.key': LINES, 'other.key': 'other secret\n' });
  });

  test("nothing is stored in the clear, and agents' changes merge", async () => {
    const area = await areaOf(repo.dir);
    const [code, agent] = [await workspaceOf(area), await workspaceOf(area, { name: 'agent' })];
    expect(await shell(code, 'git status --short; cat other.key; wc -c <other.key')).toBe('[redacted]\n13');
    writeFiles(code.dir, { 'old.key': LINES.replace('one', 'first secret'), 'both.key': 'my secret\n' });
    writeFiles(agent.dir, { 'old.key': LINES.replace('seven', 'last secret'), 'both.key': 'their secret\n' });
    const merged = await code.merge({ from: area.base, to: await agent.snapshot('Work'), label: 'agent' });
    expect(merged.conflicts).toEqual(['both.key']);
    expect(read(code.dir, 'both.key')).toBe('<<<<<<< yours\nmy secret\n=======\ntheir secret\n>>>>>>> agent\n');
    await shell(code, 'git show HEAD:other.key > other.key');

    const commit = await commitOf(code);
    const edited = await commitEdits(area.repository, commit, [{ path: 'a/b.key', mode: '100644', content: 'secret' }]);
    expect(String(await area.repository.readFile(edited, 'a/b.key'))).toBe('secret');
    expect(await everyObject(area)).not.toContain('secret');
    await area.repository.deliver('septet/run', commit);
    const theirs = (path: string): string => repo.git('cat-file', '--filters', `septet/run:${path}`);
    expect(theirs('old.key')).toBe('first secret\n2\n3\n4\n5\n6\nlast secret');
    expect(theirs('other.key')).toBe('other secret');
  });

  test('commands get what is encrypted, but no seat sees it, spoils it or commits it in the clear', async () => {
    const settings = [
      'export STRIPE_KEY=sk_live_abc123 # the real one',
      '{"client_email": "shop@example.com", "port": 5432, "private_key": "MIIEvQIBADANBg"}',
      'database:',
      "  password: 'hunter22'",
      'c2VjcmV0IGtleSBtYXRlcmlhbA==',
    ].join('\r\n');
    const own = repoWith({ '.gitattributes': '*.key filter=git-crypt\n' });
    execFileSync('git-crypt', ['init'], { cwd: own.dir, stdio: 'pipe' });
    own.commit({ 'app.key': settings, 'store.key': 'a binary\0key store' });
    const area = await areaOf(own.dir);
    const seen = area.redact(`${settings} sk_live_abc123`);
    expect(seen).not.toMatch(/sk_live|shop@|MIIE|hunter|c2Vj/);
    expect(seen).toMatch(/STRIPE_KEY=[^]*client_email[^]*database:[^]*password:/);

    const workspace = await workspaceOf(area);
    expect(read(workspace.dir, 'app.key')).toBe(settings);
    writeFiles(workspace.dir, { 'app.key': seen });
    expect(await refusalOf(workspace)).toContain('app.key would gain "[redacted]"');

    writeFiles(workspace.dir, { 'app.key': settings, 'copy.key': settings, 'notes.txt': 'It is sk_live_abc123.' });
    await shell(workspace, 'mv store.key store.p12');
    expect((await refusalOf(workspace)).match(/^\S+(?= would be committed with a secret)/gm)).toEqual([
      'store.p12',
      'notes.txt',
    ]);
    const aside = await workspace.snapshot('Unfinished', { forBranch: true });
    expect(await area.repository.listFiles(aside)).toEqual(['.gitattributes', 'app.key', 'copy.key']);

    const shown = await openWorkArea(await optionsFor(own.dir, { repos: { [own.dir]: { showEncrypted: true } } }));
    expect(shown.redact(settings)).toBe(settings);
  });

  test('taking the attribute away publishes nothing', async () => {
    const area = await areaOf(repo.dir);
    const workspace = await workspaceOf(area);
    writeFiles(workspace.dir, { '.gitattributes': null, 'new.key': 'new secret', 'other.key': 'changed secret' });
    expect(await refusalOf(workspace)).toMatch(/must stay under the filter "git-crypt".*other.key, new.key/);
    await workspace.snapshot('So far');
    expect(await everyObject(area)).not.toContain('secret');
  });

  test('without the key, its files cannot be added or changed, and others can', async () => {
    const area = await areaOf(`file://${repo.dir}`);
    expect(await area.warnings()).toEqual([expect.stringContaining('lack the filter "git-crypt"')]);
    const workspace = await workspaceOf(area);
    writeFiles(workspace.dir, { 'new.key': 'new secret', 'a.txt': 'a' });
    utimesSync(join(workspace.dir, 'old.key'), 1, 1);
    expect(await refusalOf(workspace)).toMatch(/cannot be added or changed: new.key$/);
    const snapshot = await workspace.snapshot('So far');
    expect(await area.repository.changedFiles(area.base, snapshot)).toEqual([{ path: 'a.txt', change: 'added' }]);
    expect(await everyObject(area)).not.toContain('secret');
  });
});

test.each<[string, Record<string, string>, Files]>([
  ['is missing', { clean: 'no-such-program --password=hunter2', smudge: 'cat', required: 'true' }, {}],
  ['has no command', { required: 'true' }, {}],
  ['cannot check out', { clean: 'cat', smudge: 'false' }, { 'a.key': 'a' }],
])('a filter that %s is refused at the start', async (_what, settings, files) => {
  await expect(areaOf(filtering(settings, files).dir)).rejects.toThrow(/^The git filter "own"(?![^]*hunter2)/);
});

test('a file that its filter rejects is refused, and one whose filter nobody has is stored as it is', async () => {
  const repo = filtering({ clean: "grep -v bad || { echo 'No bad words' >&2; false; }" });
  repo.commit({ 'notes/.gitattributes': '* filter=unknown\n' });
  const area = await areaOf(repo.dir);
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, { 'a.key': 'bad\n', 'b.key': 'good\nbad\n', 'notes/a': 'plain' });
  expect(await refusalOf(workspace)).toMatch(/No bad words[^]*: a.key$/);
  const snapshot = await workspace.snapshot('So far');
  expect([await stored(area, snapshot, 'b.key'), await stored(area, snapshot, 'notes/a')]).toEqual(['good\n', 'plain']);
});

test.each(['./rot.sh', 'sh rot.sh %f', 'rot.sh', 'sh -c "./rot.sh %f"'])(
  "the filter `%s` runs the person's script, never the workspace's, and sees no key",
  async (command) => {
    const marker = join(folder(), 'ran');
    const script = `#!/bin/sh\n${ROT13}; printf %s "$MODEL_KEY"\n`;
    const repo = filtering({ clean: command, smudge: command, required: 'true' }, { 'rot.sh': script });
    personHas('', { PATH: `.:${repo.dir}:${process.env.PATH}`, MODEL_KEY: 'sk-1' });
    const area = await areaOf(repo.dir);
    const workspace = await workspaceOf(area);
    const planted = `#!/bin/sh\ntouch '${marker}'\n`;
    writeFiles(workspace.dir, { 'rot.sh': planted, git: planted, env: planted, sh: planted, 'a.key': 'abc' });
    const commit = await commitOf(workspace);
    expect(await stored(area, commit, 'a.key')).toBe('nop');
    expect(read((await workspaceOf(area, { name: 'gate', commit })).dir, 'a.key')).toBe('abc');
    writeFiles(workspace.dir, { [`$(touch '${marker}').key`]: 'abc' });
    await workspace.snapshot('A name that is a command');
    expect(existsSync(marker)).toBe(false);
  },
);

needs('git-lfs').test('a long-running filter process is used', async () => {
  const area = await areaOf(filtering({ process: 'git-lfs filter-process', required: 'true' }).dir);
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, { 'a.key': 'abc' });
  const commit = await commitOf(workspace);
  expect(await stored(area, commit, 'a.key')).toMatch(/^version /);
  expect(read((await workspaceOf(area, { name: 'gate', commit })).dir, 'a.key')).toBe('abc');
});

test("a hook's stash leaves no file to be filtered twice", async () => {
  const hook = { '.husky/pre-commit': 'git stash --quiet && git stash pop --quiet --index\n', 'a.key': 'nop' };
  const area = await areaOf(filtering({ clean: ROT13, smudge: ROT13 }, hook).dir);
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, { 'a.key': 'abcd' });
  expect(await stored(area, await commitOf(workspace, 'Work', true), 'a.key')).toBe('nopq');
  expect(read(workspace.dir, 'a.key')).toBe('abcd');
});
