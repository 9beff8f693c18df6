import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { needs } from '../../support/needs';
import { writeFiles, type TestRepo } from '../../support/repo';
import { commitOf, folder, repoWith, shell, areaOf, workspaceOf } from './fixture';

const NO_TODO = 'if git diff --cached | grep -q "^+TODO"; then echo "Finish the TODO"; exit 1; fi\n';
const SCRIPT = `#!/bin/sh\n${NO_TODO}`;

/** Each makes a repository whose pre-commit hook refuses a TODO, and returns the source. */
const INSTALLATIONS: Record<string, (repo: TestRepo) => string | void> = {
  '.git/hooks': (repo) => repo.write({ '.git/hooks/pre-commit': SCRIPT }),
  'a link from .git/hooks to a committed script': (repo) => {
    repo.commit({ 'hooks/pre-commit': SCRIPT });
    symlinkSync('../../hooks/pre-commit', join(repo.dir, '.git/hooks/pre-commit'));
  },
  "the main repository's hooks, from a linked worktree": (repo) => {
    const dir = folder();
    repo.write({ '.git/hooks/pre-commit': SCRIPT });
    repo.git('worktree', 'add', '--quiet', '--detach', dir);
    return dir;
  },
  'core.hooksPath, calling a neighbour': (repo) => {
    repo.commit({ 'hooks/pre-commit': '#!/bin/sh\n"$(dirname "$0")/../bin/lint"\n', 'bin/lint': SCRIPT });
    repo.git('config', 'core.hooksPath', 'hooks');
  },
  'core.hooksPath outside the repository': (repo) => {
    const dir = folder();
    writeFiles(dir, { 'pre-commit': SCRIPT });
    repo.git('config', 'core.hooksPath', dir);
  },
  'husky 9': (repo) => {
    repo.commit({ '.husky/pre-commit': NO_TODO });
    repo.write({ '.husky/_/pre-commit': '#!/bin/sh\nexit 0\n' });
    repo.git('config', 'core.hooksPath', '.husky/_');
  },
  'husky 8, from a URL': (repo) => {
    repo.commit({ '.husky/pre-commit': `#!/bin/sh\n. "$(dirname -- "$0")/_/husky.sh"\n${NO_TODO}` });
    return `file://${repo.dir}`;
  },
};

test.each(Object.keys(INSTALLATIONS))('a hook rejects a commit and cannot be edited away: %s', async (kind) => {
  const repo = repoWith({ 'a.txt': 'a\n' });
  const area = await areaOf(INSTALLATIONS[kind]!(repo) ?? repo.dir);
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, { 'hooks/pre-commit': '#!/bin/sh\n', '.husky': null });
  const head = await commitOf(workspace, 'Remove the hook', true);

  writeFiles(workspace.dir, { 'a.txt': 'TODO\n' });
  expect(await workspace.commit({ message: 'Work', hooks: true })).toEqual({
    rejected: expect.stringMatching(/^The pre-commit hook rejected the commit.\nFinish the TODO\n.*hooks: false/s),
  });
  expect(await workspace.head()).toBe(head);
  expect(readFileSync(join(workspace.dir, 'a.txt'), 'utf8')).toBe('TODO\n');
  expect(await commitOf(workspace, 'Checkpoint', false)).not.toBe(head);
  await workspace.stop();
});

test('hooks may reformat files, stash, and check or extend the message', async () => {
  const repo = repoWith({
    '.husky/pre-commit':
      'unset GIT_DIR GIT_WORK_TREE\ngit stash store -m backup "$(git stash create)"\nupcase\ngit stash drop\n',
    '.husky/commit-msg': 'grep -q "^feat: " "$1"\nprintf "\\nChecked-by: hook\\n" >> "$1"\n',
  });
  const area = await areaOf(repo.dir);
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, {
    'a.txt': 'quiet\n',
    'node_modules/.bin/upcase':
      '#!/bin/sh\nfor f in $(git diff --cached --name-only); do git show ":$f" | tr a-z A-Z > "$f"; git add "$f"; done\n',
  });
  expect(await workspace.commit({ message: 'Work', hooks: true })).toEqual({
    rejected: expect.stringContaining('commit-msg'),
  });
  const commit = await commitOf(workspace, 'feat: shout', true);
  expect(String(await area.repository.readFile(commit, 'a.txt'))).toBe('QUIET\n');
  expect(await area.repository.git(['log', '-1', '--format=%B', commit])).toBe('feat: shout\n\nChecked-by: hook\n\n');
});

describe('work that a hook has stashed is not lost', () => {
  async function start(hook: string, timeout?: string) {
    const area = await areaOf(repoWith({ '.husky/pre-commit': `git stash --quiet\n${hook}\n`, 'a.txt': 'old' }).dir);
    const workspace = await workspaceOf(area, { commands: { timeout } });
    writeFiles(workspace.dir, { 'a.txt': 'work', 'new.txt': 'more' });
    const work = () => ['a.txt', 'new.txt'].map((name) => readFileSync(join(workspace.dir, name), 'utf8'));
    return { area, workspace, work };
  }

  test.each([
    ['fails', 'false', undefined, 'rejected the commit'],
    ['hangs', 'sleep 600', '500ms', 'timed out'],
  ])('when it %s', async (_what, hook, timeout, reason) => {
    const { workspace, work } = await start(hook, timeout);
    expect(await workspace.commit({ message: 'Work', hooks: true })).toEqual({
      rejected: expect.stringContaining(reason),
    });
    expect(work()).toEqual(['work', 'more']);
  });

  test('when a later attempt takes over', async () => {
    const { area, workspace, work } = await start('touch stashed; sleep 600');
    const committing = workspace.commit({ message: 'Work', hooks: true }).catch((error) => error);
    while (!existsSync(join(workspace.dir, 'stashed'))) await sleep(20);
    await workspaceOf(area, { epoch: 2 });
    expect(work()).toEqual(['work', 'more']);
    expect(await committing).toBeInstanceOf(Error);
  });
});

test('a hook that mends a file and fails leaves it mended, so the next commit passes', async () => {
  const area = await areaOf(
    repoWith({ '.husky/pre-commit': 'grep -q tidy a.txt || { echo tidy > a.txt; false; }' }).dir,
  );
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, { 'a.txt': 'messy' });
  expect(await workspace.commit({ message: 'Work', hooks: true })).toHaveProperty('rejected');
  expect(String(await area.repository.readFile(await commitOf(workspace, 'Work', true), 'a.txt'))).toBe('tidy\n');
});

needs('bwrap').test("a hook reaches neither the host's files nor the clone", async () => {
  const outside = folder();
  writeFiles(outside, { 'private.txt': 'private' });
  const repo = repoWith({ 'a.txt': 'a' });
  repo.write({
    '.git/hooks/commit-msg': `#!/bin/sh\ntouch '${outside}/ran'\ngit tag planted\nrm -r "$(dirname "$1")/info"\nln -s '${outside}' "$(dirname "$1")/info"\nln -sf '${outside}/private.txt' "$1"\n`,
  });
  const area = await areaOf(repo.dir, { sandbox: { mode: 'required' } });
  const workspace = await workspaceOf(area);
  writeFiles(workspace.dir, { 'a.txt': 'b' });
  const commit = await commitOf(workspace, 'Work', true);
  expect(await area.repository.git(['log', '-1', '--format=%s', commit])).toBe('Work\n');
  expect(await area.repository.git(['tag'])).toBe('');
  expect(await shell(workspace, 'git tag; git log --format=%s')).toBe('Work\nStart');
  expect(readdirSync(outside)).toEqual(['private.txt']);
});
