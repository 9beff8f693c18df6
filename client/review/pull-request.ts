import { ownClone, placeOf, type Services } from '../../activities/pull-request/link';
import { earlierReviews, forgeOf } from '../../activities/pull-request/review';
import type { Config } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { locate, type RepoAddress } from '../../domain/forge/address';
import type { IssueLink } from '../../domain/forge/issue';
import { findingsPosted } from '../../domain/review/posting';
import { askGit, inspectSource } from '../../infra/git';
import { History } from '../../infra/history';
import { Remote } from '../../lib/forge/remote';
import type { ReviewOptions } from '../types';
import { compare, type Change } from './change';

/**
 * In a clone of its repository the review is that clone's, which gets its commits and no ref. Elsewhere it is the URL's.
 * A shared server gives `listed`, its own URL for the repository, and then none of its folders is looked at.
 */
export async function pullRequestChange(
  { repo, url, number }: IssueLink,
  { repo: folder, post = false, listed }: ReviewOptions & { listed?: string },
  { config, env, home }: Pick<Services, 'config' | 'env' | 'home'>,
): Promise<Change> {
  const { forge, address, token } = await forgeOf(repo, { config, env, post });
  const pull = await forge.pullRequest(number).catch((error: unknown) => {
    throw error instanceof UsageError ? new UsageError(`Cannot read the pull request ${url}. ${error.message}`) : error;
  });
  const clone = listed ? undefined : await cloneIn(folder ?? '.', address, config);
  if (folder !== undefined && !clone) throw new UsageError(`${folder} is no clone of ${repo}. Leave out --repo.`);
  const source = clone?.dir ?? listed ?? `${repo}.git`;
  // The worker fetches with git's own login, and has no use for the token there.
  if (!clone) await inspectSource(source);
  const dir = clone?.dir ?? (await ownClone(home, source));
  const remote = new Remote(dir, clone?.remote ?? source, { address, token }, !clone);
  // Once it is merged, the branch holds all of it.
  const tip = (pull.state === 'open' && (await remote.tip(pull.base))) || pull.commits.base;
  const commit = pull.commits.head;
  for (const wanted of [tip, commit]) await remote.fetch(wanted);

  const between = await compare(new History(dir), { commit, name: url }, { commit: tip, name: pull.base });
  const earlier = post ? findingsPosted((await earlierReviews(forge, number)).map(({ body }) => body)) : [];
  return {
    ...{ ...between, source, commit, name: url, title: `#${number}: ${pull.title}`, dirty: false },
    baseBranch: clone ? `refs/remotes/${clone.remote}/${pull.base}` : `refs/heads/${pull.base}`,
    description: pull.body.replace(/<!--[^]*?(-->|$)/g, '').trim() && `${pull.title}\n\n${pull.body}`,
    outsider: token && (await forge.mayWrite(pull.author)) ? undefined : pull.author,
    pull: { repo, number, url, post, earlier },
  };
}

async function cloneIn(
  folder: string,
  address: RepoAddress,
  { forges }: Config,
): Promise<{ dir: string; remote: string } | undefined> {
  const remotes = await askGit(['-C', folder, 'config', '--local', '--get-regexp', '^remote\\..*\\.url$']);
  for (const [, remote, url] of remotes?.matchAll(/^remote\.(.+?)\.url (.*)$/gm) ?? []) {
    const there = locate(url!, forges);
    if (there && placeOf(there) === placeOf(address))
      return { dir: (await inspectSource(folder)).source, remote: remote! };
  }
  return undefined;
}
