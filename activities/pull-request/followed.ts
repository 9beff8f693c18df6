import type { Config } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import type { PullRequest, Thread } from '../../domain/forge/types';
import { answeredIn, coveredBy } from '../../domain/pull-request/answers';
import type { RunRecord } from '../../domain/run/record';
import type { OpenedPullRequest } from '../../infra/store/pull-requests';
import type { StoredRun } from '../../infra/store/runs';
import type { Attempt } from '../run/context';
import { writersAmong, type Link } from './link';

/** A followed pull request, as one look finds it. `run` and `record` are those of the run that follows it. */
export interface Followed extends Attempt {
  run: StoredRun;
  record: RunRecord;
  config: Config;
  stored: OpenedPullRequest;
  link: Link;
  pull: PullRequest;
}

export async function headOf({ link, stored: { branch, runId } }: Followed): Promise<string> {
  const head = await link.push.tip(branch);
  if (head) return head;
  throw new UsageError(`${branch} was deleted on the forge. Push it again with septet pr ${runId}, then resume.`);
}

/** The ids of the comments and checks that have their answers on the forge. */
export async function answeredAmong({ link, pull }: Followed, threads: Thread[]): Promise<Set<string>> {
  const marked = threads.flatMap(({ comments }) => comments).filter(coveredBy);
  const others = new Set(marked.map(({ author }) => author).filter((author) => author !== pull.author));
  const writers = await writersAmong(link.forge, [...others]);
  return answeredIn(threads, (author) => author === pull.author || writers.has(author));
}
