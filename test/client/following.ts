// A followed pull request with no worker: the test takes each look itself, and ends each follow-up by hand.
import { look } from '../../activities/pull-request/look';
import type { RunEvent } from '../../domain/run/journal';
import type { Home } from '../../infra/home';
import { createFollowing } from '../../infra/store/following';
import { keyed } from '../../infra/store/journal';
import type { Store } from '../../infra/store/store';

export async function followByHand(store: Store, delivered: string, worker: { home: Home; env: object }) {
  const { id } = (await store.pullRequests.of(delivered))!;
  const { repo, configFile, limits } = (await store.runs.get(delivered))!;
  const runId = `f${delivered}`;
  const run = { runId, repo, configFile, limits, host: 'elsewhere', title: 'Follow', task: 'Follow', from: undefined };
  await createFollowing(store, id, { ...run, options: { kind: 'follow', approvedBy: 'me' } });
  let appended = 0;
  const append = (to: string, ...events: RunEvent[]) => store.journal.append(to, keyed(`test${++appended}`, events));
  const view = async () => (await store.view(runId)).following!;
  const current = async () => (await view()).rounds.at(-1)!.runId;
  return {
    ...{ runId, view, current, append },
    /** Looks until a look asks for a rest, as the workflow does. */
    async look() {
      for (;;) {
        const seen = await look({ store, ...worker, runId } as any);
        if (seen.restMs > 0) return seen;
      }
    },
    /** Ends the latest follow-up as delivered, with the commit that `build` makes from its start. */
    async deliver(build: (from: string) => string) {
      const runId = await current();
      const { work, messages } = await store.record(runId);
      const commit = build(work.start!);
      const answers = messages.unanswered.map(({ id }) => ({ id, answer: 'Done.', outcome: 'changed' as const }));
      await append(
        runId,
        { type: 'handed-off', commit, message: 'Answer', answers, newPackages: [] },
        { type: 'stage-passed', stage: 1, commit },
        { type: 'ended', status: 'delivered', branch: `septet/${runId}`, commit },
      );
      return commit;
    },
  };
}
