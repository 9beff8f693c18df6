import { UsageError } from '../../../domain/errors';
import { git, GitError, isGitUrl, withoutCredentials } from '../../../infra/git';
import type { BareRepository } from './bare-repository';
import { deliverLfsObjects } from './lfs-transfer';

/** The receiving end of a push to a folder runs on this host, so its hooks and housekeeping are ours to turn off. */
const QUIET_RECEIVER = [
  'git',
  '-c core.hooksPath=/dev/null',
  '-c receive.autogc=false',
  '-c receive.denyCurrentBranch=refuse',
  'receive-pack',
].join(' ');

/** Why a branch was left where it is. */
export type Obstacle = 'checked-out' | 'moved' | 'refused';

export async function addBranch(clone: BareRepository, branch: string, commit: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const failure = await push(clone, { ref, commit, expected: '' });
  if (!failure) return;
  const found = await branchTip(clone, ref).catch(() => undefined);
  if (found === commit) return;
  if (!found) throw cannotPush(clone, branch, failure);
  throw new UsageError(
    `The branch ${branch} in ${withoutCredentials(clone.source)} is at ${found.slice(0, 12)}, not at ` +
      `${commit.slice(0, 12)}, the commit to deliver. Septet never moves a branch that is not its own: ` +
      'rename or delete that one, then resume the run.',
  );
}

/** Moves a branch to `commit` if that is forward, both from where it is and from `tip`, where it was seen last. */
export async function advanceBranch(
  clone: BareRepository,
  { name, tip: seen }: { name: string; tip?: string },
  commit: string,
): Promise<Obstacle | undefined> {
  const ref = `refs/heads/${name}`;
  const tip = await branchTip(clone, ref).catch((error: unknown) => {
    throw error instanceof GitError ? cannotPush(clone, name, error) : error;
  });
  if (tip === commit) return undefined;
  if (tip && !((await clone.contains(commit, tip)) && (await clone.contains(tip, seen ?? tip)))) return 'moved';
  const failure = await push(clone, { ref, commit, expected: tip ?? '' });
  if (!failure) return undefined;
  if (!/\[(remote )?rejected\]/.test(failure.stderr)) throw cannotPush(clone, name, failure);
  if (/currently checked out/.test(failure.stderr)) return 'checked-out';
  const now = await branchTip(clone, ref);
  return now === commit ? undefined : now === tip ? 'refused' : 'moved';
}

/** Where a ref of the person's repository is now. */
export async function branchTip(clone: BareRepository, ref: string): Promise<string | undefined> {
  const lines = (await withPersonsSettings(clone, ['ls-remote', '--', clone.source, ref])).split('\n');
  return lines.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0];
}

/** The receiver checks under its lock that the ref is as `expected`. Empty means that there is none. */
async function push(
  clone: BareRepository,
  { ref, commit, expected }: { ref: string; commit: string; expected: string },
): Promise<GitError | undefined> {
  const { source } = clone;
  await deliverLfsObjects(clone, commit);
  const receiver = isGitUrl(source) && !source.startsWith('file://') ? [] : [`--receive-pack=${QUIET_RECEIVER}`];
  const options = [
    `--force-with-lease=${ref}:${expected}`,
    '--no-follow-tags',
    '--no-signed',
    '--recurse-submodules=no',
  ];
  return withPersonsSettings(clone, [
    'push',
    '--quiet',
    ...options,
    ...receiver,
    '--',
    source,
    `${commit}:${ref}`,
  ]).then(
    () => undefined,
    (error: unknown) => (error instanceof GitError ? error : Promise.reject(error)),
  );
}

function withPersonsSettings({ gitDir }: BareRepository, args: string[]): Promise<string> {
  return git(args, { cwd: gitDir, env: { GIT_DIR: gitDir } });
}

function cannotPush({ source }: BareRepository, branch: string, { stderr }: GitError): UsageError {
  const shown = withoutCredentials(source);
  return new UsageError(
    `Cannot add the branch ${branch} to ${shown}. Mend what git reports, then resume the run.\n` +
      stderr.replaceAll(source, shown),
  );
}
