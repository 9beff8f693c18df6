import type { FollowingView } from '../../domain/run/run-view';
import type { RunRecord } from '../../domain/run/record';
import { appendEvents, keyed } from './journal';
import type { PullRequests } from './pull-requests';
import { Runs, type NewRun } from './runs';

type Tables = { runs: Runs; pullRequests: PullRequests };

/** Stores the run that is to follow a pull request. False if another one does. */
export function createFollowing({ pullRequests }: Tables, id: string, run: NewRun): Promise<boolean> {
  return pullRequests.follow(id, run.runId, async (query) => {
    await new Runs(query).create(run);
    await appendEvents(query, run.runId, keyed('start', [{ type: 'phase', phase: 'follow' }]));
  });
}

/** By all the runs of a pull request. A round is a follow-up that a following started. */
export async function usedBy({ runs, pullRequests }: Tables, id: string): Promise<{ rounds: number; usd: number }> {
  const used = { rounds: 0, usd: 0 };
  for (const runId of await pullRequests.runs(id)) {
    const run = await runs.get(runId);
    used.usd += run?.usd ?? 0;
    if (run?.options?.share) used.rounds++;
  }
  return used;
}

export async function viewFollowing(
  tables: Tables,
  runId: string,
  { following, questions: { allowed } }: RunRecord,
): Promise<FollowingView | undefined> {
  const pull = await tables.pullRequests.of(runId);
  if (!pull?.look) return undefined;
  const { at: lookedAt, trouble, rounds: mostRounds, usd: mostUsd } = pull.look;
  const rounds: FollowingView['rounds'] = [];
  for (const { runId, title, at, pushed, outcome, head } of following.rounds) {
    const { status = 'running', usd = 0 } = (await tables.runs.get(runId)) ?? {};
    rounds.push({ runId, title, at, status, usd, outcome, pushed: pushed === head ? undefined : pushed });
  }
  return {
    ...{ lookedAt, trouble, rounds },
    used: await usedBy(tables, pull.id),
    limits: { rounds: Math.max(mostRounds, allowed.rounds), usd: Math.max(mostUsd, allowed.usd) },
    outsiders: [...following.outsiders],
  };
}
