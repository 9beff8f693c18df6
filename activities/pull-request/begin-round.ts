// From what is new on a pull request to a follow-up.
import type { Look, Round } from '../../domain/pull-request/round';
import type { RunEvent } from '../../domain/run/journal';
import { count, dollars } from '../../domain/text/wording';
import { createFollowUp, endedRun } from '../../infra/follow-up';
import { newRunId } from '../../infra/run-id';
import { usedBy } from '../../infra/store/following';
import { IMAGE } from '../../infra/store/images';
import type { StoredRun } from '../../infra/store/runs';
import { appendEvents } from '../run/context';
import { headOf, type Followed } from './followed';
import { conflictingBase, newChecks, newComments, newNotes } from './news';

export async function beginRound(followed: Followed): Promise<Partial<Look>> {
  const { store, stored, link } = followed;
  const head = await headOf(followed);
  const comments = await newComments(followed);
  const checks = await newChecks(followed, head);
  const notes = newNotes(followed);
  const asks = [...comments, ...checks, ...notes];
  const merge = await conflictingBase(followed, head);
  if (asks.length === 0 && !merge) return {};

  await link.push.fetch(head);
  const counted = [
    comments.length > 0 && `answer ${count(comments.length, 'comment')}`,
    checks.length > 0 && 'mend the checks',
    notes.length > 0 && `answer ${count(notes.length, 'note')}`,
    merge && `catch up with ${merge.name}`,
  ];
  return startRound(followed, {
    ...{ parent: stored.runId, head, from: head, merge, asks },
    title: counted.filter(Boolean).join(', '),
    base: merge?.commit ?? (await baseOf(followed, { head, from: head }, (await endedRun(store, stored.runId)).base)),
    rewritten: !(await link.history.contains(head, stored.commit)),
  });
}

/** What the diff is taken from. It moves on where somebody has merged the base branch, or has rebased on it. */
export async function baseOf(
  { link, pull }: Followed,
  { head, from }: Pick<Round, 'head' | 'from'>,
  before: string | undefined,
): Promise<string | undefined> {
  const { target, history } = link;
  const tip = await target.tip(pull.base);
  if (tip) await target.fetch(tip);
  const common = tip && (await history.mergeBase(head, tip));
  if (!common || !before) return common ?? before;
  return (await history.contains(from, before)) && (await history.contains(before, common)) ? before : common;
}

/** Begins a round, or else asks at the limit. */
export async function startRound(followed: Followed, wanted: Omit<Round, 'runId'>): Promise<Partial<Look>> {
  const { store, record, config, stored } = followed;
  const { allowed } = record.questions;
  const limits = {
    rounds: Math.max(config.follow.rounds, allowed.rounds),
    usd: Math.max(config.follow.usd, allowed.usd),
  };
  const used = await usedBy(store, stored.id);
  const next = `The next follow-up would ${wanted.title}.`;
  if (used.rounds >= limits.rounds) {
    const reason = `It has had ${count(used.rounds, 'follow-up')} (follow.rounds). ${next}`;
    return { ask: { kind: 'limit', limit: 'follow', reason, raiseTo: { rounds: used.rounds + config.follow.rounds } } };
  }
  if (used.usd >= limits.usd) {
    const reason = `Its runs have cost ${dollars(used.usd)}, and the limit is ${dollars(limits.usd)} (follow.usd). ${next}`;
    return { ask: { kind: 'limit', limit: 'follow', reason, raiseTo: { usd: used.usd + config.follow.usd } } };
  }

  const { rounds, current } = record.following;
  const round = { ...wanted, runId: newRunId(), title: wanted.title.replace(/^./, (first) => first.toUpperCase()) };
  const ended: RunEvent[] = current
    ? [{ type: 'round-ended', round: current.runId, outcome: 'joined', replies: [] }]
    : [];
  // Keyed by its place, so that of two attempts only one begins it. The next look stores the run that the journal names.
  await appendEvents({ ...followed, key: `begin${rounds.length + 1}` }, ...ended, { type: 'round-begun', round });
  return { restMs: 0 };
}

/** Stores the round's run, unless it is there. The worker's keeper then gives it a workflow. */
export async function runOf(followed: Followed, round: Round): Promise<StoredRun> {
  const { store, run, record, config, stored, home } = followed;
  const { runId, asks, joins, rewritten } = round;
  const known = await store.runs.get(runId);
  if (known?.pullRequest) return known;
  if (!known) {
    const share = { spent: (await usedBy(store, stored.id)).usd, allowed: record.questions.allowed.usd };
    await createFollowUp(store, {
      ...round,
      messages: joins ? [] : asks.map(({ about, text, by, covers }) => ({ about, text, by, covers })),
      newBranch: rewritten,
      ...{ owner: run.owner, author: run.author },
      ...{ by: run.options?.approvedBy ?? '', host: home.id, configFile: run.configFile },
      limits: config.limits,
      options: { share, historyLimit: run.options?.historyLimit },
    });
  }
  // Those that came with the person's notes.
  await store.blobs.copy(run.runId, runId, IMAGE);
  await store.pullRequests.add(stored.id, runId);
  return (await store.runs.get(runId))!;
}
