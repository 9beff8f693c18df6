import { UsageError } from '../../domain/errors';
import { clip, printable } from '../../domain/text/text';
import { askGit, git, GitError, TRANSFER_TIMEOUT_MS, withoutCredentials, type GitOptions } from '../../infra/git';
import { History } from '../../infra/history';
import { ForgeDown, type Access } from './types';

const ASK_TIMEOUT_MS = 120_000;
const MAX_REASON_LENGTH = 1000;
const NO_LOGIN =
  /could not read (Username|Password)|Authentication failed|returned error: 40[13]|Permission (denied|to \S+ denied)|User permission denied|Repository not found|repository '.*' not found|credentials for .* not found|Authorization error/i;
const PROTECTED = /protected branch|GH006|GH013|rule violations/i;
const OUTAGE =
  /Could not resolve (host|proxy)|Failed to connect|Couldn't connect|Connection (refused|reset|closed|timed out)|timed out|Network is unreachable|No route to host|Empty reply|returned error: (5\d\d|429)|HTTP (5\d\d|429)|early EOF|unexpected disconnect|Recv failure/i;
const MOVED =
  /^!\t.*\((non-fast-forward|fetch first)\)|\[rejected\].*\((non-fast-forward|fetch first)\)|cannot lock ref/m;
/** A shell's own `echo`, so that the token is on no command line. */
const HELPER = '!f() { echo username=x-access-token; echo "password=$SEPTET_FORGE_TOKEN"; }; f';

/** A forge's git repository, as seen from a local one. That gets objects, and no branch of its own is touched. */
export class Remote {
  constructor(
    private readonly dir: string,
    /** A remote's name, or a URL with no login in it. */
    private readonly remote: string,
    private readonly access: Pick<Access, 'address' | 'token'>,
    /** Whether `dir` is Septet's own, and so may have refs that spare the next fetch its work. */
    private readonly keepsRefs = false,
  ) {}

  async tip(branch: string): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    const listing = await this.run(['ls-remote', '--', this.remote, ref], 'read', { timeoutMs: ASK_TIMEOUT_MS });
    return listing
      .split('\n')
      .map((line) => line.split('\t'))
      .find(([, name]) => name === ref)?.[0];
  }

  async fetch(commit: string): Promise<void> {
    if (await new History(this.dir).commitOf(commit)) return;
    const options = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--refmap='];
    const refspec = this.keepsRefs ? `${commit}:refs/kept/${commit}` : commit;
    await this.run(['fetch', ...options, '--', this.remote, refspec], 'read');
  }

  /** Only ever forward. False if the branch has commits that this one lacks. */
  async push(commit: string, branch: string): Promise<boolean> {
    // Hooks are off, and it is one of those that would upload the files.
    const attributes = ['grep', '--quiet', 'filter=lfs', commit, '--', ':(top,glob)**/.gitattributes'];
    if (!this.keepsRefs && (await askGit(attributes, { cwd: this.dir })) !== undefined) {
      await this.run(['lfs', 'push', this.remote, commit], 'upload Git LFS files to');
    }
    const options = ['--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
    try {
      await this.run(['push', ...options, '--', this.remote, `${commit}:refs/heads/${branch}`], `push ${branch} to`);
      return true;
    } catch (error) {
      if (error instanceof UsageError && error.cause instanceof GitError && MOVED.test(error.cause.stderr))
        return false;
      throw error;
    }
  }

  /** With the person's own login first. The token is then the only one, so that no helper of theirs stores it. */
  private async run(args: string[], doing: string, more: GitOptions = {}): Promise<string> {
    const options = { cwd: this.dir, timeoutMs: TRANSFER_TIMEOUT_MS, ...more };
    const { address, token } = this.access;
    try {
      return await git(args, options).catch((error: unknown) => {
        if (!token || !(error instanceof GitError) || !NO_LOGIN.test(error.stderr)) throw error;
        const origins = new Set([`https://${address.host}`, new URL(address.apiUrl).origin]);
        const helpers = [...origins].flatMap((origin) => ['-c', `credential.${origin}.helper=${HELPER}`]);
        return git(['-c', 'credential.helper=', ...helpers, ...args], {
          ...options,
          env: { SEPTET_FORGE_TOKEN: token },
        });
      });
    } catch (error) {
      throw error instanceof GitError ? this.explained(error, doing) : error;
    }
  }

  private explained(cause: GitError, doing: string): UsageError {
    const { host, owner, name } = this.access.address;
    const lines = printable(cause.stderr)
      .split('\n')
      .filter((line) => !/^(hint:|remote:\s*$)/.test(line));
    const said = clip(lines.join('\n').replace(/https?:\/\/\S+/g, withoutCredentials), MAX_REASON_LENGTH);
    const what = `git cannot ${doing} ${owner}/${name} at ${host}`;
    if (PROTECTED.test(said)) {
      const advice = 'Allow the push on the forge, or name another branch with septet pr --branch.';
      return new UsageError(`${what}: a rule protects it. ${advice}\n${said}`, { cause });
    }
    if (NO_LOGIN.test(said)) {
      const advice = "Get the right to, or push to a fork by naming its remote in git's remote.pushDefault.";
      return new UsageError(`${what}: neither your git login nor the token may. ${advice}\n${said}`, { cause });
    }
    if (cause.exitCode === null || OUTAGE.test(said)) return new ForgeDown(`${what} just now.\n${said}`.trim());
    return new UsageError(`${what}.\n${said}`, { cause });
  }
}
