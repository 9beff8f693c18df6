import { existsSync, readdirSync, readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../../infra/stack/ports';
import { resolveUrl } from '../../../lib/workspace/git/origin';
import { makeRepo, writeFiles, type TestRepo } from '../../support/repo';
import {
  cloneOf,
  commitOf,
  folder,
  personHas,
  refusalOf,
  repoWith,
  serveRepositories,
  shell,
  areaOf,
  workspaceOf,
} from './fixture';

const FROM_FOLDERS = ['-c', 'protocol.file.allow=always'];
const read = (dir: string, path: string): string => readFileSync(join(dir, path), 'utf8');
let app: TestRepo;
let url: string;

// app holds vendor/lib, which holds deep. Both URLs are relative, and lib's branch has moved on.
beforeAll(async () => {
  const root = folder();
  makeRepo({ 'deep.txt': 'deep' }, join(root, 'deep'));
  const lib = makeRepo({ 'lib.txt': 'lib', '.gitignore': '*.o' }, join(root, 'lib'));
  lib.git(...FROM_FOLDERS, 'submodule', 'add', '../deep', 'deep');
  lib.commit({});
  app = makeRepo({ 'a.txt': 'a' }, join(root, 'app'));
  app.git(...FROM_FOLDERS, 'submodule', 'add', '../lib', 'vendor/lib');
  app.git(...FROM_FOLDERS, 'submodule', 'update', '--init', '--recursive');
  app.commit({});
  lib.commit({ 'lib.txt': 'newer' });
  url = `${await serveRepositories(root)}/app`;
});

/** A repository whose .gitmodules says this of a submodule at `commit` that nobody has initialised. */
function declaring(settings: string, commit: string, name = 'lib'): TestRepo {
  const repo = repoWith({ '.gitmodules': `[submodule "${name}"]\npath = lib\n${settings}\n` });
  repo.git('update-index', '--add', '--cacheinfo', `160000,${commit},lib`);
  repo.git('commit', '--quiet', '--message=Add lib');
  return repo;
}

const SOURCES: Record<string, () => string> = {
  "the person's copies": () => app.dir,
  'a linked worktree, where they are not checked out': () => {
    const dir = folder();
    app.git('worktree', 'add', '--quiet', '--detach', dir);
    return dir;
  },
  'their URLs, when the person has not initialised them': () => {
    const clone = cloneOf(app);
    clone.git('remote', 'set-url', 'origin', url);
    return clone.dir;
  },
  'a URL': () => url,
  'a server that gives out only the tips of branches': () => (personHas('[protocol]\nversion = 0'), url),
};

test.each(Object.keys(SOURCES))('nested submodules are checked out from %s', async (kind) => {
  const area = await areaOf(SOURCES[kind]!());
  const { dir } = await workspaceOf(area);
  expect([read(dir, 'vendor/lib/lib.txt'), read(dir, 'vendor/lib/deep/deep.txt')]).toEqual(['lib', 'deep']);
  expect(await area.warnings()).toEqual([]);
});

test('git works in the workspace, and a commit keeps the submodules where they are', async () => {
  const area = await areaOf(app.dir);
  const workspace = await workspaceOf(area, { commands: { setup: 'echo made > vendor/lib/generated.h' } });
  writeFiles(workspace.dir, { 'a.txt': 'b', 'vendor/lib/lib.o': '' });
  utimesSync(join(workspace.dir, 'vendor/lib/lib.txt'), 1, 1);
  await workspace.setUp();
  const commit = await commitOf(workspace);
  expect(await area.repository.changedFiles(area.base, commit)).toEqual([{ path: 'a.txt', change: 'modified' }]);

  const script = 'rm vendor/lib/generated.h; git submodule update --init --recursive && git status --short && ';
  expect(
    await shell(workspace, `${script}git submodule status --recursive | cut -c1,43- | sed 's/ (.*//;s/^/=/'`),
  ).toBe('= vendor/lib\n= vendor/lib/deep');
  expect(await shell(workspace, 'echo x > vendor/lib/deep/deep.txt; git status --short')).toBe('m vendor/lib');
});

test('a change inside a submodule is refused by name, and a snapshot says that it lacks it', async () => {
  const area = await areaOf(app.dir);
  const workspace = await workspaceOf(area);
  const marker = join(folder(), 'ran');
  writeFiles(workspace.dir, {
    'vendor/lib/.git': null,
    'vendor/lib/lib.txt': null,
    'vendor/lib/deep/deep.txt': 'DEEP',
  });
  makeRepo({ 'new.txt': '' }, join(workspace.dir, 'vendor/lib')).git('config', 'core.fsmonitor', `touch '${marker}'`);
  const names = 'vendor/lib/lib.txt, vendor/lib/new.txt, vendor/lib/deep/deep.txt';
  expect(await refusalOf(workspace)).toMatch(new RegExp(`^A change inside a submodule .*: ${names}$`));
  const snapshot = await workspace.snapshot('So far');
  expect(await area.repository.changedFiles(area.base, snapshot)).toEqual([]);
  expect(await area.repository.git(['log', '-1', '--format=%B', snapshot])).toContain(names);
  expect(existsSync(marker)).toBe(false);
});

test('a merge keeps a submodule, unless the agent removed it', async () => {
  const area = await areaOf(app.dir);
  const [code, agent] = [await workspaceOf(area), await workspaceOf(area, { name: 'agent' })];
  writeFiles(agent.dir, { 'a.txt': 'b' });
  const first = await agent.snapshot('Change a');
  await code.merge({ from: area.base, to: first, label: 'agent' });
  expect(await area.repository.listFiles(await commitOf(code))).toContain('vendor/lib');

  writeFiles(agent.dir, { vendor: null, '.gitmodules': null });
  await code.merge({ from: first, to: await agent.snapshot('Remove lib'), label: 'agent' });
  expect(await area.repository.listFiles(await commitOf(code))).toEqual(['a.txt']);
});

test('one that cannot be fetched stays empty if it is so for the person, and stops a run on a URL', async () => {
  const repo = declaring(`url = http://me:hunter2@127.0.0.1:${await freePort()}/lib`, app.head());
  const area = await areaOf(repo.dir);
  expect(await area.warnings()).toEqual([expect.stringMatching(/^The submodule lib is empty(?!.*hunter2)/)]);
  const workspace = await workspaceOf(area);
  expect(await commitOf(workspace)).toBe(area.base);
  writeFiles(workspace.dir, { 'lib/new.txt': '' });
  expect(await refusalOf(workspace)).toContain('lib/new.txt');

  await expect(areaOf(`file://${repo.dir}`)).rejects.toThrow(/Cannot get the submodule lib.*submodule.lib.update/);
  personHas('[submodule "lib"]\nupdate = none');
  expect(await (await areaOf(`file://${repo.dir}`)).warnings()).toEqual([]);
});

test(".gitmodules can neither read the person's other repositories nor run a program", async () => {
  const other = repoWith({ 'private.txt': 'private' });
  const marker = join(folder(), 'ran');
  personHas('[protocol "ext"]\nallow = always');
  const linked = declaring('', other.head());
  symlinkSync(other.dir, join(linked.dir, 'lib'));
  const escaping = declaring('', other.head(), `../../..${other.dir.slice(other.dir.lastIndexOf('/'))}/.git`);
  writeFiles(escaping.dir, { '.git/modules/any': '' });
  const urls = [other.dir, `file://${other.dir}`, `../../..${other.dir}`, `ext::touch ${marker.replace(' ', '% ')}`];
  const named = urls.map((each) => declaring(`url = ${each}\nupdate = !touch '${marker}'`, other.head()));
  for (const repo of [linked, escaping, ...named]) {
    const workspace = await areaOf(repo.dir).then(workspaceOf);
    expect(readdirSync(join(workspace.dir, 'lib'))).toEqual([]);
  }
  expect(existsSync(marker)).toBe(false);
});

test.each([
  ['../lib.git', 'https://example.com/team/app.git/', 'https://example.com/team/lib.git'],
  ['../../other/lib', 'git@example.com:team/app', 'git@example.com:other/lib'],
  ['./lib', '/src/app', '/src/app/lib'],
  ['https://example.com/lib', '/src/app', 'https://example.com/lib'],
])('%s from %s is %s', (relative, parent, expected) => {
  expect(resolveUrl(relative, parent)).toBe(expected);
});
