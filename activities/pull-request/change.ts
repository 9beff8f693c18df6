import type { Config, Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { locate, type RepoAddress } from '../../domain/forge/address';
import type { IssueLink } from '../../domain/forge/issue';
import { oneLine } from '../../domain/text/text';
import { compare, type Change } from '../../infra/change';
import { askGit, inspectSource } from '../../infra/git';
import { History } from '../../infra/history';
import { Remote } from '../../lib/forge/remote';
import { repoEntry } from '../../lib/workspace/repo-settings';
import { forgeOf, ownClone, placeOf, type Services } from './link';
import { earlierReviews } from './review';
import { findingsPosted } from './review-text';

/**
 * In a clone of its repository the review is that clone's, which gets its commits and no ref. Elsewhere it is the URL's.
 * A shared server gives `listed`, its own URL for the repository, and then none of its folders is looked at.
 */
export async function pullRequestChange(
  { repo, url, number }: IssueLink,
  { repo: folder, post = false, listed }: { repo?: string; post?: boolean; listed?: string },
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
  const outsider = token && (await forge.mayWrite(pull.author)) ? undefined : pull.author;
  return {
    ...{ ...between, source, commit, name: url, title: `#${number}: ${pull.title}`, outsider },
    baseBranch: clone ? `refs/remotes/${clone.remote}/${pull.base}` : `refs/heads/${pull.base}`,
    description: pull.body.replace(/<!--[^]*?(-->|$)/g, '').trim() && `${pull.title}\n\n${pull.body}`,
    warnings: withheld({ source, outsider }, config, env),
    pull: { repo, number, url, post, earlier },
  };
}

function withheld({ source, outsider }: Pick<Change, 'source' | 'outsider'>, config: Config, env: Env): string[] {
  const { env: variables = {}, setupEnv = {}, files = [] } = repoEntry(source, config, env) ?? {};
  if (!outsider || Object.keys({ ...variables, ...setupEnv }).length + files.length === 0) return [];
  return [
    `${oneLine(outsider)} is not known to have the right to write to the repository, so their code gets no env, ` +
      'setupEnv or files from its repos entry. To give it those, check the branch out and review that.',
  ];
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
