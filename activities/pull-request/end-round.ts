// From a follow-up's result to a push, and to one answer in each thread.
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { answerBody, threadAnswer } from '../../domain/pull-request/answers';
import type { BegunRound } from '../../domain/pull-request/following';
import type { Ask, Look } from '../../domain/pull-request/round';
import type { Message } from '../../domain/questions/questions';
import type { RunRecord } from '../../domain/run/record';
import { hasEnded, isDone } from '../../domain/run/run-view';
import { shortCommit } from '../../domain/text/wording';
import { ForgeRefusal } from '../../lib/forge/types';
import { appendEvents, type Attempt } from '../run/context';
import { baseOf, runOf, startRound } from './begin-round';
import { Description } from './describe';
import { answeredAmong, headOf, type Followed } from './followed';

/** The wait while a follow-up is at work, so that its result is soon pushed. */
const BUSY_MS = 15_000;
const CANCEL_POLL_MS = 500;

export async function carryRound(followed: Followed, round: BegunRound): Promise<Partial<Look>> {
  const soon = { restMs: Math.min(followed.config.follow.every, BUSY_MS) };
  const { status } = await runOf(followed, round);
  if (!hasEnded(status)) return status === 'running' ? soon : {};
  const { end, work } = await followed.store.record(round.runId);
  const commit = isDone(status) ? end?.commit : undefined;
  if (!commit || round.pushed) return endRound(followed, round);

  const { store, stored, link } = followed;
  const { push, history } = link;
  const head = await headOf(followed);
  for (const each of [head, commit]) await push.fetch(each);
  if (!(await history.contains(head, commit))) {
    if (!(await history.contains(head, round.head))) {
      // To merge would bring back what somebody has just taken out.
      await appendEvents(
        { ...followed, key: round.runId },
        { type: 'round-ended', round: round.runId, outcome: 'outdated', replies: [] },
      );
      return { restMs: 0 };
    }
    if (!(await history.contains(commit, head))) {
      const sides = { head, from: commit };
      return startRound(followed, {
        ...{ ...sides, parent: round.runId, asks: round.asks, joins: true, title: "merge others' pushes" },
        merge: { commit: head, name: stored.branch },
        base: await baseOf(followed, sides, work.base),
      });
    }
    if (!(await push.push(commit, stored.branch))) return soon;
  }
  const isOvertaken = stored.commit !== commit && (await history.contains(stored.commit, commit));
  if (!isOvertaken || round.rewritten) await store.pullRequests.update(stored.id, { runId: round.runId, commit });
  await appendEvents({ ...followed, key: round.runId }, { type: 'round-pushed', round: round.runId, commit });
  return { restMs: 0 };
}

async function endRound(followed: Followed, round: BegunRound): Promise<Partial<Look>> {
  const { store, stored, link, pull, runId } = followed;
  const { pushed } = round;
  const record = pushed ? await store.record(round.runId) : undefined;
  const description = await Description.of(followed, link, stored.runId);
  if (pushed) await description.update(pull);
  await postAnswers(followed, round, (ask) => {
    const answer = threadAnswer(answerTo(ask, record));
    return { ...answer, text: description.hide(answer.text) };
  });
  const replies = round.asks.flatMap((ask) => {
    const answer = ask.kind === 'note' && answerTo(ask, record);
    return answer ? [{ id: ask.covers[0]!.slice(`${runId}.`.length), answer }] : [];
  });
  await appendEvents(
    { ...followed, key: round.runId },
    { type: 'round-ended', round: round.runId, outcome: pushed ? 'pushed' : 'stopped', replies },
  );
  return { restMs: 0 };
}

function answerTo({ covers: [first] }: Ask, record: RunRecord | undefined): Message['answer'] {
  return record?.messages.numbered.findLast(({ covers }) => covers?.[0] === first)?.answer;
}

async function postAnswers(
  followed: Followed,
  { asks, pushed, head }: BegunRound,
  answerOf: (ask: Ask) => ReturnType<typeof threadAnswer>,
): Promise<void> {
  const { pull } = followed;
  const { forge } = followed.link;
  const threads = await forge.threads(pull.number);
  const answered = await answeredAmong(followed, threads);
  for (const ask of asks) {
    const { kind, covers } = ask;
    if (kind === 'note' || covers.some((id) => answered.has(id))) continue;
    const body = (to?: string): string => answerBody(answerOf(ask), { covers, commit: pushed, to });
    if (kind === 'checks') {
      await forge.comment(pull.number, body(`the checks that failed on ${shortCommit(ask.commit ?? head)}`));
      continue;
    }
    const thread = threads.find(({ comments }) => comments.some(({ id }) => covers.includes(id)));
    // Whoever has deleted a comment wants no answer to it.
    if (!thread) continue;
    const { place, comments } = thread;
    if (place && (await forge.reply(pull, { place, comments }, body()))) continue;
    await forge.comment(pull.number, body(comments.find(({ id }) => covers.includes(id))?.url || 'a comment'));
  }
}

/** The pull request has ended. What was pushed still gets its answers, if the forge takes them. */
export async function dropRound(followed: Followed, round: BegunRound): Promise<void> {
  if (!round.pushed) return stopRound(followed, round);
  await endRound(followed, round).catch((error: unknown) =>
    error instanceof ForgeRefusal ? stopRound(followed, round) : Promise.reject(error),
  );
}

/** For a cancel. It needs neither the forge nor the configuration, either of which may be what is broken. */
export async function stopFollowing(attempt: Attempt): Promise<object> {
  const round = (await attempt.store.record(attempt.runId)).following.current;
  if (round) await stopRound(attempt, round);
  return {};
}

/** A follow-up that nobody will push must not go on spending. */
async function stopRound(attempt: Attempt, { runId, pushed }: BegunRound): Promise<void> {
  const { store, signal } = attempt;
  for (let run; (run = await store.runs.get(runId)) && !hasEnded(run.status);) {
    const cancelling = Context.current().client.workflow.getHandle(runId).cancel();
    // It has no workflow until the keeper's next sweep.
    await cancelling.catch((error: Error) => error.name === 'WorkflowNotFoundError' || Promise.reject(error));
    await sleep(CANCEL_POLL_MS, undefined, { signal });
  }
  const warning = pushed
    ? `Run ${runId} was pushed, and its answers were not all posted. septet report ${runId} has them.`
    : `Following ended before run ${runId} was pushed, so what it was asked has no answer on the forge.`;
  await appendEvents(
    { ...attempt, key: runId },
    { type: 'warned', warnings: [warning] },
    { type: 'round-ended', round: runId, outcome: pushed ? 'pushed' : 'stopped', replies: [] },
  );
}
