import { UsageError } from '../../../domain/errors';
import { git, GitError, isGitUrl, withoutCredentials } from '../../../infra/git';

/** The receiving end of a push to a folder runs on this host, so its hooks and housekeeping are ours to turn off. */
const QUIET_RECEIVER = [
  'git',
  '-c core.hooksPath=/dev/null',
  '-c receive.autogc=false',
  '-c receive.denyCurrentBranch=refuse',
  'receive-pack',
].join(' ');

interface Delivery {
  gitDir: string;
  source: string;
  branch: string;
  commit: string;
}

export async function deliverBranch({ gitDir, source, branch, commit }: Delivery): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const shown = withoutCredentials(source);
  const run = (args: string[]): Promise<string> => git(args, { cwd: gitDir, env: { GIT_DIR: gitDir } });
  const receiver = isGitUrl(source) && !source.startsWith('file://') ? [] : [`--receive-pack=${QUIET_RECEIVER}`];
  // An empty lease means "only if there is no such branch", and the receiver checks that under its lock.
  const options = [`--force-with-lease=${ref}:`, '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
  try {
    await run(['push', '--quiet', ...options, ...receiver, '--', source, `${commit}:${ref}`]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const listing = await run(['ls-remote', '--', source, ref]).catch(() => '');
    const found = listing
      .split('\n')
      .find((line) => line.endsWith(`\t${ref}`))
      ?.split('\t')[0];
    if (found === commit) return;
    throw new UsageError(
      found
        ? `The branch ${branch} in ${shown} is at ${found.slice(0, 12)}, not at ${commit.slice(0, 12)}, the commit ` +
            'to deliver. Septet never moves a branch: rename or delete that one, then resume the run.'
        : `Cannot add the branch ${branch} to ${shown}. Mend what git reports, then resume the run.\n` +
            error.stderr.replaceAll(source, shown),
    );
  }
}
