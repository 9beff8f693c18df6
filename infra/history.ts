// Questions about the commits and branches of the person's repository. Nothing here writes to it.
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../domain/errors';
import { askGit, git, GitError, isGitUrl, TRANSFER_TIMEOUT_MS } from './git';

export class History {
  constructor(private readonly cwd: string) {}

  /** Undefined for a name or a hash that the repository does not have. */
  async commitOf(ref: string): Promise<string | undefined> {
    const commit = await this.ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
    return commit?.match(/^\w+$/)?.[0];
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    return (await this.ask('merge-base', '--is-ancestor', ancestor, commit)) !== undefined;
  }

  mergeBase(one: string, other: string): Promise<string | undefined> {
    return this.ask('merge-base', one, other);
  }

  async sameFiles(one: string, other: string): Promise<boolean> {
    const trees = await Promise.all([one, other].map((commit) => this.log('-1', '--format=%T', commit)));
    return trees[0] === trees[1];
  }

  /** Of the commits after `since`, oldest first. */
  async messages(since: string, commit: string): Promise<string> {
    const options = ['--reverse', '--no-merges', '--format=%B'];
    return (await this.log(...options, `${since}..${commit}`, '--')) ?? '';
  }

  /** For a run that has none on record: the present branch, or else a usual one, if it holds the run's base. */
  async guessStartBranch(base: string): Promise<string | undefined> {
    for (const ref of [await this.ask('symbolic-ref', '--quiet', 'HEAD'), 'refs/heads/main', 'refs/heads/master']) {
      if (ref && !ref.startsWith('refs/heads/septet/') && (await this.contains(ref, base))) return ref;
    }
    return undefined;
  }

  /** Git would look for a .mailmap, and fail where the commits were fetched without their files. */
  private log(...args: string[]): Promise<string | undefined> {
    return this.ask('log', '--no-mailmap', '--no-show-signature', ...args);
  }

  private ask(...args: string[]): Promise<string | undefined> {
    return askGit(args, { cwd: this.cwd });
  }
}

/** Of a URL this fetches the commits, without their files where the server allows. */
export async function withHistory<T>(source: string, use: (history: History) => Promise<T>): Promise<T> {
  if (!isGitUrl(source)) {
    if (!existsSync(source)) throw new UsageError(`The run's repository, ${source}, is gone. Put it back there.`);
    return use(new History(source));
  }
  const dir = await mkdtemp(join(tmpdir(), 'septet-history-'));
  try {
    const args = ['clone', '--quiet', '--bare', '--template=', '--filter=tree:0', '--', source, dir];
    await git(args, { timeoutMs: TRANSFER_TIMEOUT_MS }).catch((error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      throw new UsageError(`Cannot read the git repository at ${source}.\n${error.stderr}`);
    });
    return await use(new History(dir));
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** The full name of the branch that `ref` means. A tag, a hash and a detached HEAD mean none. */
export async function branchNamedBy(source: string, ref = 'HEAD'): Promise<string | undefined> {
  let name: string | undefined;
  if (isGitUrl(source)) {
    const wanted = ref === 'HEAD' ? ref : `refs/heads/${ref.replace(/^(refs\/)?heads\//, '')}`;
    name = (await askGit(['ls-remote', '--symref', '--', source, wanted]))?.match(/refs\/heads\/\S+/)?.[0];
  } else {
    const args = ['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', ref];
    name = await askGit(args, { cwd: source });
  }
  return name?.match(/^refs\/(heads|remotes)\/.+/)?.[0];
}

/** The names under which a run's repository may be the one that `folder` lies in: its top, and its remotes' URLs. */
export async function namesOfRepository(folder: string): Promise<string[]> {
  const [top, remotes = ''] = await Promise.all([
    askGit(['rev-parse', '--show-toplevel'], { cwd: folder }),
    askGit(['config', '--local', '--get-regexp', '^remote\\..*\\.url$'], { cwd: folder }),
  ]);
  const urls = remotes.split('\n').map((line) => line.replace(/^\S+ /, '').replace(/(\.git)?\/*$/, ''));
  return top ? [top, ...urls.filter(isGitUrl).flatMap((url) => [url, `${url}.git`])] : [];
}
