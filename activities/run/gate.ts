import { WHOLE_SUITE, type GateVerdict, type Protection, type TestResult } from '../../domain/gate/gate';
import { testsMatching } from '../../domain/gate/tests';
import { disputedAt } from '../../domain/review/rules';
import type { Red, RunEvent } from '../../domain/run/journal';
import { capped } from '../../domain/text/text';
import { keyed } from '../../infra/store/journal';
import { changesSeptetYaml } from '../../lib/gate/commands';
import { judgeCommit, retriedBase, type Judged } from '../../lib/gate/judge';
import { baseIsEmpty, baseTests, EXIT_CODE_ONLY, protectedCommit, runOnBase } from './baseline';
import { testsOfBothSides } from './catch-up';
import { appendEvents, type RunContext } from './context';
import { describeExcusable } from './excusable';
import { returnedFindings } from './fixed-findings';
import { observationName, observeOnce, storedObservation } from './observations';
import { rememberForBase, rememberForGreen } from './remember';

const MAX_NAMED_TESTS = 10;
const SEPTET_YAML_IGNORED = "This commit's septet.yaml was not used. Only the person can change a run's commands.";

/** Judges a handed-off commit, with the commands that the person approved. The verdict goes in the journal. */
export async function gate(
  given: RunContext,
  { stage, round, commit }: { stage: number; round: number; commit: string },
): Promise<'judged' | 'unprotected'> {
  await appendEvents(given, { type: 'phase', phase: 'gate', stage, round });
  const context = await withBaseline(given);
  const { record, area } = context;
  const sides = await protectedSides(context);
  // Green would mean next to nothing, so there is no verdict until the person has said to go on.
  if (!sides) return 'unprotected';
  await rememberForBase(context);
  const { ours: base, theirs } = sides;
  const criteria = (record.planning.plan?.stages ?? []).slice(0, stage).flatMap((built) => built.criteria);
  const checkpoints = await Promise.all(
    record.gates.checkpoints.map(async (one) => ({ ...one, seen: await storedObservation(context, one.observation) })),
  );
  const judged = await judgeCommit({
    base,
    checkpoints: [...(theirs ? [{ seen: { ...theirs, perTest: true, flaky: [] } }] : []), ...checkpoints],
    excuses: record.gates.planExcuses,
    shown: record.gates.shownExcuses,
    inReview: record.review !== undefined,
    required: criteria.flatMap(({ tests }) => tests),
    observe: (protections) => observeOnce(context, { commit, commands: record.setup.commands, protections }),
  });
  if (record.review && (await adoptsRetriedBase(context, judged))) {
    return gate({ ...given, record: await given.store.record(given.runId) }, { stage, round, commit });
  }
  const { name, observation, protections, verdict, startedAt, endedAt } = judged;
  const { green, reasons, tests, flaky } = verdict;
  const known = [
    WHOLE_SUITE,
    ...base.tests,
    ...protections.flatMap((protection) => protection.tests),
    ...observation.tests,
  ];
  const gated: RunEvent = {
    type: 'gated',
    gate: { stage, commit, green, reasons, tests, flaky, startedAt, endedAt },
    observation: name,
    excused: testsByExcuse(record.gates.excusePatterns, verdict, known),
    red: green ? undefined : await describeRed(context, judged),
    disputed: green ? disputedAt(commit, record.findings.all) : [],
    returned: green ? await returnedFindings(context, commit) : undefined,
  };
  const warnings = [...(green && !verdict.perTest ? [EXIT_CODE_ONLY] : []), ...(await area.refusedHosts())];
  if (record.review && green && tests.failed > 0) warnings.push(failingAsOnBase(observation.tests));
  const warned: RunEvent[] = warnings.length > 0 ? [{ type: 'warned', warnings }] : [];
  // Nobody has approved any command for a commit that is only under review.
  if (green && !record.review) await rememberForGreen(context, commit);
  // A retry after a timeout observes anew, and the journal must then end with what the workflow is told.
  await appendEvents({ ...context, key: `${context.key}:${name}` }, gated, ...warned);
  return 'judged';
}

/** A run asks the person about a base that fails, and a review asks nobody. */
async function adoptsRetriedBase(context: RunContext, { observation }: Judged): Promise<boolean> {
  const { record, store, runId } = context;
  const last = record.setup.baselines.adopted.at(-1);
  if (!last) return false;
  const base = await storedObservation(context, last.observation);
  const run = (await retriedBase(base, observation, () => runOnBase(context, record.setup.commands)))?.run;
  if (run) await store.journal.append(runId, keyed(run.observation, [{ type: 'baseline', ...run }]));
  return run !== undefined;
}

function failingAsOnBase(tests: TestResult[]): string {
  const ids = tests.filter(({ status }) => status === 'failed').map(({ id }) => id);
  return `These fail on the base too, and are not held against the change: ${capped(ids, MAX_NAMED_TESTS).join(', ')}`;
}

async function protectedSides(context: RunContext): Promise<{ ours: Protection; theirs?: Protection } | undefined> {
  const { work, setup } = context.record;
  const tests = await baseTests(context);
  if (work.incoming) return testsOfBothSides(context, work.incoming, tests);
  return setup.needsConsent ? undefined : { ours: { commit: protectedCommit(context), tests } };
}

/** Commands that were adopted after the start may find tests on the base commit that the first ones did not. */
async function withBaseline(context: RunContext): Promise<RunContext> {
  const { record, store, runId } = context;
  const name = observationName(protectedCommit(context), record.setup.commands);
  const isKnown = record.setup.baselines.adopted.some(({ observation }) => observation.startsWith(name));
  if (isKnown && !record.setup.needsConsent) return context;
  if (await baseIsEmpty(context)) return context;
  // The new commands may need files that the base lacks, so a failure there does not stop the run.
  const { run } = await runOnBase(context, record.setup.commands);
  await store.journal.append(runId, keyed(run.observation, [{ type: 'baseline', ...run }]));
  return { ...context, record: await store.record(runId) };
}

function testsByExcuse(
  patterns: readonly string[],
  verdict: GateVerdict,
  known: TestResult[],
): Record<string, string[]> {
  const ids = new Set(verdict.excused);
  const excused = [...new Map(known.filter(({ id }) => ids.has(id)).map((test) => [test.id, test])).values()];
  const covered = [...testsMatching(patterns, excused)];
  return Object.fromEntries(covered.map(([pattern, tests]) => [pattern, tests.map(({ id }) => id)]));
}

async function describeRed({ area }: RunContext, judged: Judged): Promise<Red> {
  const { verdict } = judged;
  const ignored = await changesSeptetYaml(area, area.base, verdict.commit);
  const explanation = judged.explanation + (ignored ? `\n\n${SEPTET_YAML_IGNORED}` : '');
  return { explanation, excusable: verdict.excusable.length > 0 ? await describeExcusable(area, judged) : undefined };
}
