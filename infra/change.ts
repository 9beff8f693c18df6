import { UsageError } from '../domain/errors';
import type { Subject } from '../domain/review/subject';
import type { History } from './history';

/** What is to be reviewed, and where it is. */
export interface Change extends Pick<Subject, 'commit' | 'name' | 'branch' | 'outsider' | 'pull'> {
  source: string;
  /** Where it left the branch `baseBranch`. */
  base: string;
  baseBranch?: string;
  title: string;
  description?: string;
  messages: string;
  warnings?: string[];
}

export type Named = { commit: string; name: string };

/** As on a forge, the diff is taken from where the two parted, so what the base has gained since is no part of it. */
export async function compare(
  history: History,
  head: Named,
  against: Named,
  advice = '',
): Promise<Pick<Change, 'base' | 'messages'>> {
  const base = await history.mergeBase(head.commit, against.commit);
  if (!base) {
    throw new UsageError(
      `${head.name} shares no history with ${against.name}. In a shallow clone, run git fetch --unshallow first.`,
    );
  }
  if (await history.sameFiles(base, head.commit)) {
    throw new UsageError(
      `There is nothing to review: ${head.name} changes no file of ${against.name}. ${advice}`.trim(),
    );
  }
  return { base, messages: await history.messages(base, head.commit) };
}
