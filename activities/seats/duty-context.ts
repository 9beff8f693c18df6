import type { Assignment } from '../../domain/run/assignment';
import { keyed } from '../../infra/store/journal';
import { baseTests, runOnBase } from '../run/baseline';
import { keepCommit, keepDiff } from '../run/bundles';
import type { RunContext } from '../run/context';
import { storedObservation } from '../run/observations';
import { testOnce } from '../run/test-once';
import { runOnCleanCheckout } from './clean-run';
import type { DutyContext } from './duty';

/** The attempt's epoch and transcript exist only once it has claimed the assignment, under the duty's title. */
export function dutyContext<Given>(
  context: RunContext,
  assignment: Assignment & Given,
  attempt: { epoch(): number; seen(): readonly string[] },
): DutyContext<Given> {
  const { store, runId, run, record, config, area } = context;
  const { base, repository, redact, runsHooks } = area;
  return {
    ...{ assignment, task: run.task, record, limits: config.limits, area: { base, repository, redact, runsHooks } },
    instructions: config.instructions,
    seen: attempt.seen,
    events: () => store.journal.read(runId),
    observation: (name) => storedObservation(context, name),
    baseTests: (proposed) => baseTests(context, proposed),
    async tryOnBase(commands) {
      const trial = { ...(await runOnBase(context, commands)).run, commands };
      await store.journal.append(runId, keyed(trial.observation, [{ type: 'tried', ...trial }]));
      return trial;
    },
    testOnce: (commit) => testOnce(context, commit),
    runOnCleanCheckout: (request) => runOnCleanCheckout({ ...context, epoch: attempt.epoch() }, request),
    keepCommit: (since, commit) => keepCommit(context, since, commit),
    keepDiff: (commit) => keepDiff(context, commit),
  };
}
