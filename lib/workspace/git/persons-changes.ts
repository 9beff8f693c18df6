// The person's own git makes this commit, with their filters and Git LFS, on a copy of their index. As with
// `git stash create`, their repository gains its objects and nothing else: no file, index or ref changes.
import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { askGit, gitBytes, GitError, isGitUrl } from '../../../infra/git';
import { NEVER_COMMITTED } from './staging';
import { fromGit, readable, toGit } from './work-tree';

const MESSAGE = `Keep the uncommitted changes that the run started from

This is the checkout as it was, taken with --with-changes. No seat wrote it,
and no judge read it.
`;
const SIGNING_PATIENCE_MS = 60_000;

export interface PersonsChanges {
  /** `head` itself if nothing has changed. */
  commit: string | undefined;
  taken: string[];
  /** Submodules and nested repositories with changes inside. No commit of this repository can hold those. */
  leftOut: string[];
}

/** `supplied` are the files of the operator's `repos` entry, which stay as `head` has them. */
export async function commitChanges(
  source: string,
  head: string | undefined,
  supplied: string[],
): Promise<PersonsChanges> {
  const ask = (...args: string[]): Promise<string | undefined> => askGit(args, { cwd: source });
  if (isGitUrl(source) || (await ask('rev-parse', '--is-inside-work-tree')) !== 'true') {
    throw new UsageError(`--with-changes needs a checkout, and ${source} has none.`);
  }
  if ((await ask('ls-files', '--unmerged')) || (await ask('rev-parse', '--verify', '--quiet', 'MERGE_HEAD'))) {
    throw new UsageError('Your checkout is in the middle of a merge. Finish or abort it, then use --with-changes.');
  }
  const dir = await mkdtemp(join(tmpdir(), 'septet-changes-'));
  try {
    const [own, index] = [resolve(source, (await ask('rev-parse', '--git-path', 'index'))!), join(dir, 'index')];
    // Git distrusts what the index says of files that are as new as the index itself, so the copy keeps its time.
    if (existsSync(own)) await cp(own, index, { preserveTimestamps: true, dereference: true });
    return await commitWith({ source, index, head, supplied });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new UsageError(`git cannot make a commit of your changes, so no run was started.\n${error.stderr}`);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

async function commitWith(given: {
  source: string;
  index: string;
  head: string | undefined;
  supplied: string[];
}): Promise<PersonsChanges> {
  const { source: cwd, index, head, supplied } = given;
  const git = (args: string[], input?: Buffer, timeoutMs?: number): Promise<Buffer> =>
    gitBytes(['-c', 'core.splitIndex=false', ...args], { cwd, input, timeoutMs, env: { GIT_INDEX_FILE: index } });
  const line = async (...args: Parameters<typeof git>): Promise<string> => (await git(...args)).toString().trim();

  await git(['add', '--update']);
  const excludes = NEVER_COMMITTED.map((pattern) => `--exclude=${pattern}`);
  const unwanted = supplied.map((path) => `:(exclude,literal)${path}`);
  const others = fromGit(
    await git(['ls-files', '-z', '--others', '--exclude-standard', ...excludes, '--', ...unwanted]),
  );
  const nested = others.filter((path) => path.endsWith('/'));
  await git(
    ['update-index', '--add', '--replace', '-z', '--stdin'],
    toGit(others.filter((path) => !path.endsWith('/'))),
  );
  if (supplied.length > 0) await git(['reset', '--quiet', '--', ...supplied.map((path) => `:(literal)${path}`)]);

  const tree = await line(['write-tree']);
  const before = head ?? (await line(['hash-object', '-t', 'tree', '--stdin'], Buffer.alloc(0)));
  const taken = fromGit(await git(['diff-tree', '-r', '-z', '--name-only', before, tree])).map(readable);
  const status = fromGit(await git(['status', '--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=none']));
  const submodules = status.flatMap((entry) => /^1 .. S.(?:M.|.U)(?: \S+){5} (.*)$/s.exec(entry)?.[1] ?? []);
  const leftOut = [...nested, ...submodules].map(readable);
  if (taken.length === 0) return { commit: head, taken, leftOut };

  const setting = (...args: string[]): Promise<string | undefined> => askGit(['config', ...args], { cwd });
  const fallbacks = [
    ...((await setting('user.name')) ? [] : ['-c', 'user.name=Septet']),
    ...((await setting('user.email')) ? [] : ['-c', 'user.email=septet@localhost']),
  ];
  const signing = (await setting('--type=bool', 'commit.gpgsign')) === 'true' ? ['-S'] : [];
  const args = [...fallbacks, 'commit-tree', ...signing, ...(head ? ['-p', head] : []), tree];
  return { commit: await line(args, Buffer.from(MESSAGE), SIGNING_PATIENCE_MS), taken, leftOut };
}
