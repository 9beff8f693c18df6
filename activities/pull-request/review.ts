// A review's dealings with a forge: reading the pull request before it, and posting after it.
import { homedir } from 'node:os';
import type { Comment } from '../../domain/forge/types';
import { withoutPrivate } from '../../domain/pull-request/privacy';
import type { RunView } from '../../domain/run/run-view';
import { ifRefused, type Forge } from '../../lib/forge/types';
import { appendEvents, type RunContext } from '../run/context';
import { forgeOf } from './link';
import { holdsRun, isPostedReview, prepareReview } from './review-text';

/** The accounts that CI's own token posts as. They are nobody's collaborator, and no person can take their names. */
const CI_ACCOUNTS = /\[bot\]$|^(gitea|forgejo)-actions$/;

/** What earlier reviews posted. Anybody can write their marks, and must not be able to silence a finding so. */
export async function earlierReviews(forge: Forge, number: number): Promise<Comment[]> {
  const marked = (await forge.threads(number)).flatMap(({ comments }) =>
    comments.filter(({ body }) => isPostedReview(body)),
  );
  const me = marked.length > 0 ? await forge.whoAmI() : undefined;
  const trusted = new Set<string>();
  for (const author of new Set(marked.map((comment) => comment.author))) {
    if (author === me || CI_ACCOUNTS.test(author) || (await forge.mayWrite(author))) trusted.add(author);
  }
  return marked.filter(({ author }) => trusted.has(author));
}

/** Asks the forge first what it has, so a retry posts nothing twice. */
export async function postReview(context: RunContext): Promise<void> {
  const { record, area, store, home, runId } = context;
  const { commit, pull } = record.review!;
  const { repo, number } = pull!;
  const { forge, token } = await forgeOf(repo, { ...context, post: true });
  const view = await store.view(runId);
  const hide = withoutPrivate({ septetHome: home.dir, home: homedir(), token, runs: [view] });
  const run = JSON.parse(JSON.stringify(view), (_, value: unknown) =>
    typeof value === 'string' ? hide(area.redact(value)) : value,
  ) as RunView;

  const earlier = await earlierReviews(forge, number);
  const texts = earlier.map(({ body }) => body);
  const { review, repeats } = prepareReview(run, texts, await area.repository.diff(area.base, commit));
  const own = earlier.findLast(({ body }) => holdsRun(body, runId));
  if (own || !review) return appendEvents(context, { type: 'posted', url: own?.url, repeats });
  // The forge's diff may not be ours, and one comment on a line that it lacks has the whole review refused.
  const url =
    (await forge.postReview(number, review).catch(ifRefused(review.comments.length > 0 ? [422] : [], undefined))) ??
    (await forge.postReview(number, prepareReview(run, texts).review!));
  await appendEvents(context, { type: 'posted', url, repeats });
}
