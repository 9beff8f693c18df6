// One look at a followed pull request. It takes whichever step is due, and each step can be repeated after a crash.
import { Config } from '../../domain/config';
import { messageOf, UsageError } from '../../domain/errors';
import type { Look } from '../../domain/pull-request/round';
import { clip, printable } from '../../domain/text/text';
import { isOpened } from '../../infra/store/pull-requests';
import { ForgeDown } from '../../lib/forge/types';
import { configOf, storedRun, type Attempt } from '../run/context';
import { beginRound } from './begin-round';
import { carryRound, dropRound } from './end-round';
import type { Followed } from './followed';
import { linkTo } from './link';

const MAX_REASON_LENGTH = 2000;

/** An outage is waited out. What a person must mend parks the run, and the looks go on, to see the pull request end. */
export async function look(attempt: Attempt): Promise<Look> {
  const { store, runId } = attempt;
  const [run, record, stored] = await Promise.all([
    storedRun(store, runId),
    store.record(runId),
    store.pullRequests.of(runId),
  ]);
  if (!isOpened(stored)) throw new UsageError(`Run ${runId} has no pull request to follow. Cancel it.`);
  let config = Config.parse({});
  let trouble: string | undefined;
  try {
    config = configOf(attempt, run);
    const link = await linkTo({ ...attempt, config }, stored);
    const pull = await link.forge.pullRequest(stored.number);
    await store.pullRequests.update(stored.id, { state: pull.state, base: pull.base });
    return { restMs: config.follow.every, ...(await act({ ...attempt, run, record, config, stored, link, pull })) };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const restMs = config.follow.every;
    const reason = clip(printable(messageOf(error)), MAX_REASON_LENGTH);
    if (!(error instanceof ForgeDown))
      return { restMs, ask: record.questions.open ? undefined : { kind: 'parked', reason } };
    trouble = reason;
    return { restMs: error.retryAfterMs ?? restMs };
  } finally {
    const { rounds, usd } = config.follow;
    await store.pullRequests.update(stored.id, { look: { at: new Date().toISOString(), trouble, rounds, usd } });
  }
}

async function act(followed: Followed): Promise<Partial<Look>> {
  const { pull, record } = followed;
  const round = record.following.current;
  if (pull.state !== 'open') {
    if (round) await dropRound(followed, round);
    return { ended: pull.state };
  }
  if (record.questions.open) return {};
  return round ? carryRound(followed, round) : beginRound(followed);
}
