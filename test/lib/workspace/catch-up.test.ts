import { behindBranch, mergeCommits, mergeForEachSide } from '../../../lib/workspace/git/catch-up';
import { addCommit } from '../../../lib/workspace/git/clone';
import { advanceBranch } from '../../../lib/workspace/git/deliver';
import { cloneOf as privateClone } from '../../../lib/workspace/git/repository';
import type { Files } from '../../support/repo';
import { areaOf, cloneOf, folder, repoWith } from './fixture';

/** A branch `work` and a `main` that have parted, with both in a private clone. */
async function parted(start: Files, onWork: Files, onMain: Files) {
  const repo = repoWith(start);
  const base = repo.head();
  const clone = privateClone(await areaOf(repo.dir));
  repo.git('switch', '--quiet', '--create', 'work');
  const ours = repo.commit(onWork);
  repo.git('switch', '--quiet', 'main');
  const theirs = repo.commit(onMain);
  for (const commit of [ours, theirs]) await addCommit(clone, commit);
  const read = async (commit: string, path: string) => (await clone.readFile(commit, path))?.toString();
  return { repo, clone, base, ours, theirs, read };
}

test('a conflict is left marked, and each side has a version of the merge that is its own only there', async () => {
  const lines = (first: string, last: string) => `${first}\n1\n2\n3\n4\n5\n${last}\n`;
  const { clone, base, ours, theirs, read } = await parted(
    { a: lines('old', 'old'), b: 'old\n' },
    { a: lines('ours', 'old'), b: 'ours\n' },
    { a: lines('theirs', 'theirs'), b: null },
  );
  const merged = (await mergeCommits(clone, { ours, theirs, name: 'main' }))!;
  expect(merged.conflicts).toEqual(['a', 'b']);
  expect(await read(merged.commit, 'a')).toBe(
    lines('<<<<<<< yours\nours\n=======\ntheirs\n>>>>>>> incoming', 'theirs'),
  );
  expect(await clone.line(['log', '-1', '--format=%P', merged.commit])).toBe(`${ours} ${theirs}`);
  expect(await behindBranch(clone, 'refs/heads/main', ours)).toEqual({ commits: 1, conflicts: ['a', 'b'] });

  const sides = await mergeForEachSide(clone, ours, theirs);
  expect([await read(sides.ours, 'a'), await read(sides.theirs, 'a'), sides.ancestor]).toEqual([
    lines('ours', 'theirs'),
    lines('theirs', 'theirs'),
    base,
  ]);
  expect(await mergeForEachSide(clone, ours, theirs)).toEqual(sides);
});

test('a merge that needs no commit makes none', async () => {
  const { clone, base, ours } = await parted({ a: '1' }, { b: '1' }, { c: '1' });
  expect(await mergeCommits(clone, { ours, theirs: base, name: 'main' })).toBeUndefined();
  expect(await mergeCommits(clone, { ours: base, theirs: ours, name: 'main' })).toMatchObject({ commit: ours });
  expect(await behindBranch(clone, 'refs/heads/work', ours)).toBeUndefined();
  expect(await behindBranch(clone, 'refs/heads/gone', ours)).toBeUndefined();
});

test('a submodule that both sides moved is a conflict, and goes where the other side has it', async () => {
  const { repo, clone, base } = await parted({ a: '1' }, {}, {});
  const pointing = (digit: string, parent: string) => {
    repo.git('update-index', '--add', '--cacheinfo', `160000,${digit.repeat(40)},sub`);
    return repo.git('commit-tree', repo.git('write-tree'), '-p', parent, '-m', 'Move it');
  };
  const start = pointing('1', base);
  const [ours, theirs] = [pointing('2', start), pointing('3', start)];
  for (const commit of [ours, theirs]) await addCommit(clone, commit);
  const { commit, conflicts } = (await mergeCommits(clone, { ours, theirs, name: 'main' }))!;
  expect([conflicts, await clone.line(['rev-parse', `${commit}:sub`])]).toEqual([['sub'], '3'.repeat(40)]);
});

test('a shallow clone catches up with what it has pulled since', async () => {
  const origin = repoWith({ a: '1' });
  origin.commit({ a: '2' });
  const repo = cloneOf(origin, '--depth=1');
  const clone = privateClone(await areaOf(repo.dir));
  const ours = await clone.commitTree(repo.git('rev-parse', 'HEAD^{tree}'), repo.head(), 'Work');
  origin.commit({ a: '3' });
  repo.git('pull', '--quiet');
  expect(await behindBranch(clone, 'refs/heads/main', ours)).toEqual({ commits: 1, conflicts: [] });
  const { commit } = (await mergeCommits(clone, { ours, theirs: repo.head(), name: 'main' }))!;
  expect(await advanceBranch(clone, { name: 'work' }, commit)).toBeUndefined();
  expect(repo.git('show', 'work:a')).toBe('3');
});

test('a branch moves only forward, and not under a checkout', async () => {
  const { repo, clone, base, ours, theirs } = await parted({ a: '1' }, { b: '1' }, { c: '1' });
  const { commit } = (await mergeCommits(clone, { ours, theirs, name: 'main' }))!;
  const advance = async (to: string) => [
    await advanceBranch(clone, { name: 'work', tip: ours }, to),
    repo.git('rev-parse', 'work'),
  ];
  expect(await advance(theirs)).toEqual(['moved', ours]);
  repo.git('branch', '--force', 'work', base);
  expect(await advance(commit)).toEqual(['moved', base]);
  repo.git('branch', '--force', 'work', ours);
  const elsewhere = folder();
  repo.git('worktree', 'add', '--quiet', elsewhere, 'work');
  expect(await advance(commit)).toEqual(['checked-out', ours]);
  repo.git('worktree', 'remove', elsewhere);
  expect([await advance(commit), await advance(commit)]).toEqual(Array(2).fill([undefined, commit]));
});
