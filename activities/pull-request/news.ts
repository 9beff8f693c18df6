// What has happened on a followed pull request that no round has taken yet.
import { join } from 'node:path';
import { pairOf } from '../../domain/pull-request/following';
import { checkId, checksAsk, peopleIn, readThreads } from '../../domain/pull-request/news';
import type { Ask, Round } from '../../domain/pull-request/round';
import { clip, oneLine } from '../../domain/text/text';
import { digest } from '../../infra/hash';
import { fetchHistory, openClone } from '../../lib/workspace/git/clone';
import { conflictsBetween } from '../../lib/workspace/git/merge';
import { appendEvents } from '../run/context';
import { answeredAmong, type Followed } from './followed';
import { writersAmong } from './link';

/** The rest are left for the next round. */
const MAX_THREADS = 50;
const MAX_CHECKS = 100;
const MAX_LOGS = 5;

export async function newComments(followed: Followed): Promise<Ask[]> {
  const { link, pull, record } = followed;
  const { known } = record.following;
  const threads = await link.forge.threads(pull.number);
  const writers = await writersAmong(link.forge, peopleIn(threads, known));
  const { asks, passedOver, outsiders } = readThreads(threads, { known, writers, author: pull.author });
  await passOver(followed, passedOver, outsiders);
  return asks.slice(0, MAX_THREADS);
}

export async function newChecks(followed: Followed, head: string): Promise<Ask[]> {
  const { link, pull, record } = followed;
  const { known } = record.following;
  const unseen = (await link.forge.failedChecks(head)).filter(({ name }) => !known.has(checkId(head, name)));
  if (unseen.length === 0) return [];
  // An earlier following of the pull request may have had its try.
  const answered = await answeredAmong(followed, await link.forge.threads(pull.number));
  const tried = unseen.map(({ name }) => checkId(head, name)).filter((id) => answered.has(id));
  await passOver(followed, tried);
  const failed = unseen.filter(({ name }) => !answered.has(checkId(head, name)));
  const checks: { name: string; report: string }[] = [];
  for (const { name, summary, log } of failed.slice(0, MAX_CHECKS)) {
    checks.push({ name, report: `${summary}\n${(checks.length < MAX_LOGS && (await log?.())) || ''}` });
  }
  return checks.length > 0 ? [checksAsk(head, checks)] : [];
}

export function newNotes({ record, runId }: Followed): Ask[] {
  const { known } = record.following;
  return record.messages.unanswered
    .map(({ id, about, text, by }): Ask => ({ kind: 'note', covers: [`${runId}.${id}`], about, text, by }))
    .filter(({ covers }) => !known.has(covers[0]!));
}

/** A forge also says "not mergeable" of a draft, and while it is working that out. So git has the last word. */
export async function conflictingBase(followed: Followed, head: string): Promise<Round['merge']> {
  const { link, pull, record, stored, home, runId, run, config } = followed;
  const commit = pull.mergesCleanly ? undefined : await link.target.tip(pull.base);
  if (!commit || record.following.known.has(pairOf(head, commit))) return undefined;
  await link.push.fetch(head);
  await link.target.fetch(commit);
  const clone = await openClone(join(home.runDir(runId), 'repo.git'), stored.repo, head, {
    author: run.author,
    config,
  });
  for (const each of [head, commit]) if (!(await clone.has(each))) await fetchHistory(clone, each);
  if ((await conflictsBetween(clone, head, commit))?.length) return { commit, name: clip(oneLine(pull.base), 100) };
  await passOver(followed, [pairOf(head, commit)]);
  return undefined;
}

async function passOver(followed: Followed, ids: string[], outsiders: string[] = []): Promise<void> {
  if (ids.length > 0)
    await appendEvents({ ...followed, key: digest(ids.join()) }, { type: 'passed-over', ids, outsiders });
}
