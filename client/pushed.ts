// A server cannot see a person's folder, so its client names the same commit by the folder's remote.
import { existsSync } from 'node:fs';
import { UsageError } from '../domain/errors';
import { askGit, inspectSource, isGitUrl, withoutCredentials } from '../infra/git';
import { branchNamedBy } from '../infra/history';
import type { StartOptions } from './types';
import { shortCommit } from './wording';

export interface Pushed {
  repo: string;
  from?: string;
  /** As the remote names it. */
  startBranch?: string;
  dirty: boolean;
}

export async function asPushed({
  repo = '.',
  from,
  withChanges,
}: Pick<StartOptions, 'repo' | 'from' | 'withChanges'>): Promise<Pushed> {
  if (withChanges) throw new UsageError('The server cannot see your uncommitted changes. Commit and push them first.');
  if (isGitUrl(repo) && !existsSync(repo)) return { repo: withoutCredentials(repo), from, dirty: false };

  const { source: cwd, commit, dirty } = await inspectSource(repo, from);
  const lines = async (...args: string[]): Promise<string[]> => (await askGit(args, { cwd }))?.match(/.+/g) ?? [];
  const branch = await branchNamedBy(cwd, from);
  const [upstream = branch] = branch ? await lines('for-each-ref', '--format=%(upstream)', branch) : [];
  const holding = commit
    ? await lines('for-each-ref', '--format=%(refname)', '--contains', commit, 'refs/remotes')
    : [];
  const remotes = await lines('remote');
  const remoteOf = (ref = ''): string | undefined => remotes.find((name) => ref.startsWith(`refs/remotes/${name}/`));

  const holders = holding.map(remoteOf);
  const remote = [remoteOf(upstream), 'origin', ...remotes].find((name) => name && (!commit || holders.includes(name)));
  const [url] = remote ? await lines('config', '--get', `remote.${remote}.url`) : [];
  if (!url || !isGitUrl(url)) {
    const what = commit ? `commit ${shortCommit(commit)}` : 'this repository';
    throw new UsageError(
      `The server cannot see ${cwd}, and no remote has ${what}. Push it, or choose one with --from.`,
    );
  }
  const tracked = `refs/remotes/${remote}/`;
  const name = [upstream, branch?.replace('refs/heads/', tracked)].find(
    (ref) => ref?.startsWith(tracked) && holding.includes(ref),
  );
  return { repo: withoutCredentials(url), from: commit, startBranch: name?.replace(tracked, 'refs/heads/'), dirty };
}
