// What a follow-up adds to preparing and to the gate: the merge, the gate that it inherits, and the other side's tests.
import { protectsTests } from '../../domain/gate/baselines';
import type { GateCommands, Protection, TestResult } from '../../domain/gate/gate';
import { mergeTests } from '../../domain/gate/merged-tests';
import { differingKeys, layered, sameCommands, type SourcedCommands } from '../../domain/gate/origins';
import { leavesCodeNothing } from '../../domain/run/inherit';
import type { HandOff, RunEvent } from '../../domain/run/journal';
import type { Lineage } from '../../domain/run/lineage';
import { keyed } from '../../infra/store/journal';
import { declaredCommands, operatorLayers } from '../../lib/gate/commands';
import { newPackages } from '../../lib/workspace/dependencies/new';
import { mergeCommits, mergeForEachSide } from '../../lib/workspace/git/catch-up';
import { cloneOf } from '../../lib/workspace/git/repository';
import { protectedCommit, runOnBase } from './baseline';
import { keepCommit, keepDiff } from './bundles';
import { appendEvents, type RunContext } from './context';

/** Makes the merge that the run was asked for, once, and returns the run as it then stands. */
export async function withMerge(context: RunContext): Promise<RunContext> {
  const { record, area, store, runId } = context;
  const { merge } = record.lineage ?? {};
  if (!merge || record.work.merge) return context;
  const { start = area.base, reviewed = area.base } = record.work;
  const merged = await mergeCommits(cloneOf(area), { ours: start, theirs: merge.commit, name: merge.name });
  if (merged) await keepCommit(context, start, merged.commit);
  const event: RunEvent = merged
    ? { type: 'merged', ...merged, incoming: merge.commit, reviewed: reviewed === start ? merged.commit : area.base }
    : { type: 'warned', warnings: [`There was nothing to catch up: the branch already held ${merge.name}.`] };
  await appendEvents({ ...context, key: 'merge' }, event);
  return { ...context, record: await store.record(runId) };
}

/**
 * The operator's commands, over those that the earlier run had. What a new base declares differently is only proposed,
 * since nobody has approved it for this work.
 */
export async function inheritedCommands(
  { area }: RunContext,
  gate: NonNullable<Lineage['gate']>,
): Promise<SourcedCommands & Pick<HandOff, 'proposal'>> {
  const over = (commands: GateCommands): SourcedCommands => layered(['remembered', commands], ...operatorLayers(area));
  const present = over(gate.commands);
  if (gate.base === area.base || !(await area.repository.has(gate.base))) return present;
  const [before, after] = await Promise.all([gate.base, area.base].map((commit) => declaredCommands(area, commit)));
  if (!before || !after?.test) return present;
  const changes = Object.fromEntries(differingKeys(before, after).map((key) => [key, after[key]]));
  const { commands } = over({ ...gate.commands, ...changes });
  const reason = `The new base, ${area.base.slice(0, 7)}, has changed how the project is built or tested.`;
  return sameCommands(commands, present.commands) ? present : { ...present, proposal: { commands, reason } };
}

/** Where a follow-up leaves Code nothing to do, the program itself hands its commit to the gate. */
export async function ownHandOff(context: RunContext, proposal: HandOff['proposal']): Promise<HandOff[]> {
  const { record, area } = context;
  const { head: commit = area.base, merge } = record.work;
  if (record.lineage) await keepDiff(context, commit);
  if (!leavesCodeNothing(record)) return [];
  const packages = await newPackages(area.repository, area.base, commit);
  const message = merge?.message ?? 'No change';
  return [{ type: 'handed-off', commit, message, answers: [], newPackages: packages, proposal }];
}

/**
 * After a merge both sides' tests are protected, each as the other side has left them.
 * Undefined if the other side's tests no longer run, and the person has yet to say to go on.
 */
export async function testsOfBothSides(
  context: RunContext,
  incoming: string,
  own: TestResult[],
): Promise<Record<'ours' | 'theirs', Protection> | undefined> {
  const { record, area, store, runId, key } = context;
  const commits = await mergeForEachSide(cloneOf(area), protectedCommit(context), incoming);
  const theirs = await runOnBase(context, record.setup.commands, incoming);
  const ancestor = await runOnBase(context, record.setup.commands, commits.ancestor);
  const runs = protectsTests(theirs.run) && !theirs.run.partial;
  const failure = theirs.run.partial || (!runs && protectsTests(ancestor.run)) ? theirs.run.explanation : undefined;
  if (failure !== record.setup.incomingFailure) {
    await store.journal.append(
      runId,
      keyed(`${key}:${theirs.run.observation}`, [{ type: 'incoming-tested', failure }]),
    );
  }
  if ((await store.record(runId)).setup.needsConsent) return undefined;
  // A side whose tests do not run has not removed them.
  const merged = mergeTests(ancestor.observation.tests, { ours: own, theirs: theirs.observation.tests });
  const tests = runs ? merged : { ours: own, theirs: theirs.run.partial ? merged.theirs : [] };
  return {
    ours: { commit: commits.ours, tests: [...tests.ours, ...tests.theirs.filter(({ status }) => status === 'failed')] },
    theirs: { commit: commits.theirs, tests: tests.theirs },
  };
}
