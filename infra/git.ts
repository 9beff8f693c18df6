import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { UsageError } from '../domain/errors';
import { searchPath } from './path-search';
import { runProgram } from './spawner';

export interface GitOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
  timeoutMs?: number;
}

export interface Author {
  name: string;
  email?: string;
}

/** For a fetch or an upload, which is silent however much it moves. */
export const TRANSFER_TIMEOUT_MS = 60 * 60_000;

export class GitError extends Error {
  override readonly name = 'GitError';

  constructor(
    args: string[],
    readonly exitCode: number | null,
    readonly stderr: string,
  ) {
    super(`git ${args.slice(0, 8).join(' ')} failed: ${stderr}`);
  }
}

/** Of git's own variables, only those that say how to reach a server or where the person's settings are. */
const INHERITED = /^(?!GIT_)|^GIT_(SSH|SSL_|PROXY_|HTTP_|EXEC_PATH|AUTHOR_|COMMITTER_|CONFIG_(?!PARAMETERS))/;

/** What tells git and a signer where the person's settings, keys and agent are. Each command hands these to the worker. */
export const GIT_VARIABLES = [
  'GNUPGHOME',
  'SSH_AUTH_SOCK',
  'GIT_CONFIG_GLOBAL',
  'GIT_CONFIG_SYSTEM',
  'GIT_SSH_COMMAND',
];

/** Passed on the command line, where they win over every configuration file. */
const NO_SIDE_EFFECTS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];

/** Runs git with no shell, no hook and no prompt, and returns its stdout, however large. */
export async function gitBytes(args: string[], { env, ...options }: GitOptions = {}): Promise<Buffer> {
  // Without a controlling terminal, ssh cannot ask for a passphrase either.
  const { exitCode, stdout, stderr } = await runProgram({
    command: ['git', ...NO_SIDE_EFFECTS.flatMap((setting) => ['-c', setting]), ...args],
    ...options,
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
      PATH: searchPath(process.env.PATH).join(':'),
      LC_ALL: 'C',
      GCM_INTERACTIVE: 'never',
      SSH_ASKPASS_REQUIRE: 'never',
      GIT_ASKPASS: '',
      GIT_TERMINAL_PROMPT: '0',
      GIT_OPTIONAL_LOCKS: '0',
      GIT_NO_LAZY_FETCH: '1',
      ...env,
    },
  }).catch((error: NodeJS.ErrnoException) => {
    const missing = error.code === 'ENOENT' && existsSync(options.cwd ?? '.');
    throw missing ? new UsageError('git is not on PATH. Install git and try again.') : error;
  });
  if (exitCode !== 0) throw new GitError(args, exitCode, stderr.toString().trim());
  return stdout;
}

export async function git(args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(args, options)).toString();
}

/** For a question that git answers in one line, or by failing. */
export async function askGit(args: string[], options?: GitOptions): Promise<string | undefined> {
  try {
    return (await git(args, options)).replace(/\n$/, '');
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

/** Git's own rule: a colon before the first slash makes a URL, `host:path` included. */
export function isGitUrl(source: string): boolean {
  return /^[^/]+:/.test(source);
}

/** A URL as it may be shown. */
export function withoutCredentials(source: string): string {
  return source.replace(/^(https?:\/\/)[^/]*@/, '$1');
}

export interface Source {
  /** The repository's top folder as a real path, or its URL. */
  source: string;
  /** Undefined for a repository with no commits. */
  commit: string | undefined;
  /** Whether the checkout holds changes that are in no commit. */
  dirty: boolean;
}

/** Finds the repository and the commit that the person means. It writes nothing there. */
export async function inspectSource(repoOrUrl: string, ref = 'HEAD'): Promise<Source> {
  if (isGitUrl(repoOrUrl) && !existsSync(repoOrUrl)) {
    return { source: repoOrUrl, commit: await resolveRemoteRef(repoOrUrl, ref), dirty: false };
  }
  const { source, bare } = await findTop(repoOrUrl.replace(/^~(?=\/|$)/, homedir));
  const commit = await resolveLocalRef(source, ref);
  // A filter that fails makes this fail. The clone then says which it is.
  const status = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules'];
  return { source, commit, dirty: !bare && !!(await askGit(status, { cwd: source })) };
}

async function findTop(folder: string): Promise<{ source: string; bare: boolean }> {
  const next = 'Name a git repository with --repo, or make one with `git init`.';
  if (!existsSync(folder)) throw new UsageError(`${folder} does not exist. ${next}`);
  const cwd = realpathSync(folder);
  const top = await askGit(['-C', cwd, 'rev-parse', '--show-toplevel']);
  if (top) return { source: realpathSync(top), bare: false };
  try {
    const gitDir = await git(['-C', cwd, 'rev-parse', '--absolute-git-dir']);
    return { source: realpathSync(gitDir.replace(/\n$/, '')), bare: true };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (/not a (git repository|directory)/i.test(error.stderr)) {
      throw new UsageError(`${cwd} is not a git repository. ${next}`);
    }
    throw new UsageError(`git cannot open ${cwd}: ${error.stderr}`);
  }
}

async function resolveLocalRef(source: string, ref: string): Promise<string | undefined> {
  const resolve = (name: string): Promise<string | undefined> =>
    askGit(['rev-parse', '--verify', '--quiet', '--end-of-options', name], { cwd: source });
  const object = await resolve(ref);
  if (!object && ref === 'HEAD') {
    const branches = await git(['for-each-ref', '--format=%(refname)', 'refs/heads'], { cwd: source });
    if (!hasOwnBranches(branches.split('\n'))) return undefined;
  }
  const commit = object && !object.startsWith('^') && (await resolve(`${object}^{commit}`));
  if (commit) return commit;
  throw unknownRef(source, ref);
}

async function resolveRemoteRef(url: string, ref: string): Promise<string | undefined> {
  const listing = await git(['ls-remote', '--', url]).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    const shown = withoutCredentials(url);
    throw new UsageError(
      `Cannot read the git repository at ${shown}. Check the URL, and that git can reach it without a prompt.\n` +
        error.stderr.replaceAll(url, shown),
    );
  });
  const refs = new Map(listing.split('\n').map((line) => line.split('\t').reverse() as [string, string]));
  const names = [ref, `refs/${ref}`, `refs/tags/${ref}`, `refs/heads/${ref}`].flatMap((name) => [`${name}^{}`, name]);
  const commit = names.map((name) => refs.get(name)).find(Boolean);
  if (commit) return commit;
  if (/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(ref)) return ref;
  if (ref === 'HEAD' && !hasOwnBranches([...refs.keys()])) return undefined;
  throw unknownRef(withoutCredentials(url), ref);
}

/** A repository whose HEAD names a missing branch counts as empty only if it holds no more than Septet's deliveries. */
function hasOwnBranches(refs: string[]): boolean {
  return refs.some((ref) => /^refs\/heads\/(?!septet\/)/.test(ref));
}

function unknownRef(source: string, ref: string): UsageError {
  return new UsageError(
    `Unknown ref "${ref}" in ${source}. Name a branch, tag or commit that is there; a shallow clone may need to fetch it first.`,
  );
}

/** Makes a repository of the files in `cwd`, for examples and evaluation tasks. */
export async function startRepository(cwd: string, message: string): Promise<void> {
  const settings = ['-c', 'user.name=Septet', '-c', 'user.email=septet@septet.invalid'];
  await git(['init', '--quiet', '--initial-branch=main'], { cwd });
  await git(['config', 'commit.gpgSign', 'false'], { cwd });
  await git(['add', '--all'], { cwd });
  await git([...settings, 'commit', '--quiet', '--allow-empty', '--message', message], { cwd });
}
