// From what is new on a pull request to a follow-up.
import { join } from 'node:path';
import type { Config } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import type { PullRequest } from '../../domain/forge/types';
import { pairOf } from '../../domain/pull-request/following';
import { checkId, checksAsk, peopleIn, readThreads } from '../../domain/pull-request/news';
import type { Ask, Look, Round } from '../../domain/pull-request/round';
import type { RunEvent } from '../../domain/run/journal';
import type { RunRecord } from '../../domain/run/record';
import { clip, oneLine } from '../../domain/text/text';
import { count, dollars } from '../../domain/text/wording';
import { createFollowUp, endedRun } from '../../infra/follow-up';
import { digest } from '../../infra/hash';
import { newRunId } from '../../infra/run-id';
import { usedBy } from '../../infra/store/following';
import { IMAGE } from '../../infra/store/images';
import { keyed } from '../../infra/store/journal';
import type { OpenedPullRequest } from '../../infra/store/pull-requests';
import type { StoredRun } from '../../infra/store/runs';
import type { Forge } from '../../lib/forge/types';
import { fetchHistory, openClone } from '../../lib/workspace/git/clone';
import { conflictsBetween } from '../../lib/workspace/git/merge';
import type { Attempt } from '../run/context';
import type { Link } from './link';

/** The rest are left for the next round. */
const MAX_THREADS = 50;
const MAX_CHECKS = 100;
const MAX_LOGS = 5;

/** A followed pull request, as one look finds it. `run` and `record` are those of the run that follows it. */
export interface Followed extends Attempt {
  run: StoredRun;
  record: RunRecord;
  config: Config;
  stored: OpenedPullRequest;
  link: Link;
  pull: PullRequest;
}

export async function beginRound(followed: Followed): Promise<Partial<Look>> {
  const { store, record, stored, link, runId } = followed;
  const { known } = record.following;
  const head = await headOf(followed);
  const comments = await newComments(followed);
  const notes = record.messages.unanswered
    .map(({ id, about, text, by }): Ask => ({ kind: 'note', covers: [`${runId}.${id}`], about, text, by }))
    .filter(({ covers }) => !known.has(covers[0]!));
  const asks = [...comments, ...(await newChecks(followed, head)), ...notes];
  const merge = await conflictingBase(followed, head);
  if (asks.length === 0 && !merge) return {};

  await link.push.fetch(head);
  const counted = [
    comments.length > 0 && `answer ${count(comments.length, 'comment')}`,
    asks.some(({ kind }) => kind === 'checks') && 'mend the checks',
    notes.length > 0 && `answer ${count(notes.length, 'note')}`,
    merge && `catch up with ${merge.name}`,
  ];
  return start(followed, {
    ...{ parent: stored.runId, head, from: head, merge, asks },
    title: counted.filter(Boolean).join(', '),
    base: merge?.commit ?? (await baseOf(followed, { head, from: head }, (await endedRun(store, stored.runId)).base)),
    rewritten: !(await link.history.contains(head, stored.commit)),
  });
}

export async function headOf({ link, stored: { branch, runId } }: Followed): Promise<string> {
  const head = await link.push.tip(branch);
  if (head) return head;
  throw new UsageError(`${branch} was deleted on the forge. Push it again with septet pr ${runId}, then resume.`);
}

export async function writersAmong(forge: Forge, people: string[]): Promise<Set<string>> {
  const writers = new Set<string>();
  for (const person of people) if (await forge.mayWrite(person)) writers.add(person);
  return writers;
}

async function newComments(followed: Followed): Promise<Ask[]> {
  const { link, pull, record } = followed;
  const { known } = record.following;
  const threads = await link.forge.threads(pull.number);
  const writers = await writersAmong(link.forge, peopleIn(threads, known));
  const { asks, passedOver, outsiders } = readThreads(threads, { known, writers, author: pull.author });
  await passOver(followed, passedOver, outsiders);
  return asks.slice(0, MAX_THREADS);
}

async function newChecks({ link, record }: Followed, head: string): Promise<Ask[]> {
  const { known } = record.following;
  const failed = (await link.forge.failedChecks(head)).filter(({ name }) => !known.has(checkId(head, name)));
  const checks: { name: string; report: string }[] = [];
  for (const { name, summary, log } of failed.slice(0, MAX_CHECKS)) {
    checks.push({ name, report: `${summary}\n${(checks.length < MAX_LOGS && (await log?.())) || ''}` });
  }
  return checks.length > 0 ? [checksAsk(head, checks)] : [];
}

/** A forge also says "not mergeable" of a draft, and while it is working that out. So git has the last word. */
async function conflictingBase(followed: Followed, head: string): Promise<Round['merge']> {
  const { link, pull, record, stored, home, runId } = followed;
  const commit = pull.mergesCleanly ? undefined : await link.target.tip(pull.base);
  if (!commit || record.following.known.has(pairOf(head, commit))) return undefined;
  await link.push.fetch(head);
  await link.target.fetch(commit);
  const clone = await openClone(join(home.runDir(runId), 'repo.git'), stored.repo, head);
  for (const each of [head, commit]) if (!(await clone.has(each))) await fetchHistory(clone, each);
  if ((await conflictsBetween(clone, head, commit))?.length) return { commit, name: clip(oneLine(pull.base), 100) };
  await passOver(followed, [pairOf(head, commit)]);
  return undefined;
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

async function passOver(followed: Followed, ids: string[], outsiders: string[] = []): Promise<void> {
  if (ids.length > 0) await note(followed, digest(ids.join()), { type: 'passed-over', ids, outsiders });
}

export async function note({ store, runId, hold }: Attempt, key: string, ...events: RunEvent[]): Promise<void> {
  await store.journal.append(runId, keyed(key, events), hold);
}

/** Begins a round, or else asks at the limit. */
export async function start(followed: Followed, wanted: Omit<Round, 'runId'>): Promise<Partial<Look>> {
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
  const round = { ...wanted, runId: newRunId(), title: `#${stored.number}: ${wanted.title}` };
  const ended: RunEvent[] = current ? [{ type: 'round-ended', outcome: 'joined', replies: [] }] : [];
  // Keyed by its place, so that of two attempts only one begins it. The next look stores the run that the journal names.
  await note(followed, `begin${rounds.length + 1}`, ...ended, { type: 'round-begun', round });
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
