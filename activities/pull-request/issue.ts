import type { Config, Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { locate } from '../../domain/forge/address';
import { issueTask, type IssueLink } from '../../domain/forge/issue';
import { forgeOf, writersAmong } from './link';

const MAX_PEOPLE = 100;

/** Undefined if the link only opens a task in the person's own words, and leads to nothing that Septet can fetch. */
export async function fetchIssue(link: IssueLink, config: Config, env: Env): Promise<string | undefined> {
  if (link.words && (!locate(link.repo, config.forges) || link.isPullRequest)) return undefined;
  if (link.isPullRequest) throw new UsageError(`${link.url} is a pull request, and a task must be an issue, or words.`);
  const { forge, token } = await forgeOf(link.repo, { config, env, post: false });
  const issue = await forge.issue(link.number);
  // With no token the forge tells nobody's rights, and allows few requests.
  const people = token ? [...new Set(issue.comments.map(({ author }) => author))].slice(-MAX_PEOPLE) : [];
  return issueTask(issue, { words: link.words, writers: await writersAmong(forge, people) });
}
