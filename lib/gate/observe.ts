import { randomBytes } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import {
  commandTimeoutMs,
  WHOLE_SUITE,
  type EarlierRun,
  type GateCommands,
  type GateObservation,
  type Protection,
  type TestResult,
} from '../../domain/gate/gate';
import { followTests } from '../../domain/gate/tests';
import { unlessMachineTrouble } from '../sandbox/machine-trouble';
import type { CommandResult } from '../sandbox/types';
import type { WorkArea, Workspace } from '../workspace/types';
import { Crowding } from './crowding';
import { earlierVersion, type EarlierVersion } from './earlier-version';
import { withSecondTry } from './flaky';
import { reportFiles, type ReportSearch } from './report-files';
import { watchTestSide } from './rewrites';
import { failureOf, runTests } from './run-tests';
import { replacedByNamesakes } from './stand-ins';

const crowding = new Crowding();

export interface GateRequest {
  area: WorkArea;
  commit: string;
  commands: GateCommands;
  /** The base commit's first. With none, the observation is a baseline. */
  protections: Protection[];
  signal?: AbortSignal;
  epoch: number;
}

interface Tried {
  observation: GateObservation;
  hadLayers: boolean;
}

/**
 * Builds and tests a commit in a clean checkout, then runs the earlier version of whatever it changed in the tests.
 * Throws `MachineTrouble` rather than give a result that a full disk or the like may have spoilt.
 */
export function observeCommit(request: GateRequest): Promise<GateObservation> {
  return unlessMachineTrouble({ dir: request.area.dir }, () => observe(request));
}

/** For a commit whose tests are meant to fail: one run, and no earlier version of them. */
export async function observeWithoutRetry(request: GateRequest): Promise<GateObservation> {
  await removeEarlierAttempts(request);
  return (await inCleanCheckout(request, request.commit)).observation;
}

async function observe(request: GateRequest): Promise<GateObservation> {
  await removeEarlierAttempts(request);
  const { repository } = request.area;
  const observation = await testCommit(request, request.commit);
  // Which rewrites are new would take another run to tell.
  if (isRedAnyway(observation, request.protections)) return { ...observation, rewritten: [] };

  const runs = new Map<string, GateObservation>();
  const runOnce = async (commit: string): Promise<GateObservation> => {
    if (!runs.has(commit)) runs.set(commit, await testCommit({ ...request, protections: [] }, commit));
    return runs.get(commit)!;
  };
  const earlier: EarlierRun[] = [];
  const replaced: string[][] = [];
  for (const protection of request.protections) {
    replaced.push(await replacedByNamesakes(repository, protection, observation));
    const version = await earlierVersion({ ...request, protection });
    if (!version) continue;
    const run = await runOnce(version.commit);
    replaced.push(await replacedByNamesakes(repository, protection, run));
    const notPassing = notPassingIn(run, protection, version);
    // A coverage limit may fail there only for lack of the new tests, so the settings are tried with those.
    const settings = run.failure && run.perTest && (await earlierVersion({ ...request, protection }, 'settings'));
    if (settings) notPassing.push(...failureBeyondTests(await runOnce(settings.commit)));
    earlier.push({ commit: protection.commit, files: version.files, notPassing, log: run.failure?.log });
  }
  return { ...observation, earlier, replaced: replaced.flat(), rewritten: await newlyRewritten(request, observation) };
}

/** A fixture that the last accepted commit's build or tests wrote to as well is no fault of this commit. */
async function newlyRewritten(request: GateRequest, { rewritten = [] }: GateObservation): Promise<string[]> {
  const testFiles = new Set(request.protections.flatMap(({ tests }) => tests.map((test) => test.file)));
  const accepted = request.protections.at(-1);
  if (!accepted || rewritten.every((file) => testFiles.has(file))) return rewritten;
  const before = new Set((await inCleanCheckout(request, accepted.commit)).observation.rewritten);
  return rewritten.filter((file) => testFiles.has(file) || !before.has(file));
}

/** A test command may check more than its runner reports: coverage, lint, or a second suite. */
function failureBeyondTests({ failure, perTest, tests }: GateObservation): TestResult[] {
  const testsPass = perTest && tests.length > 0 && tests.every((test) => test.status !== 'failed');
  if (failure?.step !== 'test' || !testsPass) return [];
  return [{ ...WHOLE_SUITE, status: 'failed', message: 'Its tests pass, but something else that it checks fails.' }];
}

function isRedAnyway({ failure, reportFault, tests }: GateObservation, protections: Protection[]): boolean {
  const failed = new Set(tests.filter((test) => test.status === 'failed').map((test) => test.id));
  if (reportFault || (failure && (failure.timedOut || failed.size === 0))) return true;
  return protections.some((protection) => protection.tests.some((test) => failed.has(test.id)));
}

function notPassingIn(run: GateObservation, protection: Protection, version: EarlierVersion): TestResult[] {
  const changed = version.files;
  const results = followTests(protection.tests, run.tests);
  const followed = new Set(results.values());
  const unprotected = run.tests.filter((test) => test.status === 'failed' && !followed.has(test));
  const lost = protection.tests.flatMap((test): TestResult[] => {
    const result = results.get(test.id);
    if (test.id === WHOLE_SUITE.id ? !run.failure : result?.status === 'passed') return [];
    return [
      { ...test, status: result?.status ?? 'failed', message: result ? result.message : 'It did not get to run.' },
    ];
  });
  // One earlier file that no longer compiles stops its neighbours too. They are as they were, and have just passed.
  const lostFiles = new Set(lost.map((test) => test.file));
  const isBystander = (test: TestResult): boolean =>
    !results.has(test.id) && !!test.file && (!changed.includes(test.file) || version.leavesAlone(test));
  const eachChangeIsObjectedTo = changed.every((file) => lostFiles.has(file));
  return [...unprotected, ...lost.filter((test) => !(eachChangeIsObjectedTo && isBystander(test)))];
}

/** A test may mind layers and not say so. The second try has copies, so it then looks flaky, but fails with layers again. */
async function testCommit(request: GateRequest, commit: string): Promise<GateObservation> {
  const [protection] = request.protections;
  const base = protection && { repository: request.area.repository, protection };
  const first = await inCleanCheckout(request, commit);
  const withCopies = async (): Promise<GateObservation> =>
    (await inCleanCheckout(request, commit, { copies: true })).observation;
  const observation = await withSecondTry(first.observation, withCopies, base);
  if (!first.hadLayers || observation.flaky.length === 0) return observation;
  const { tests } = (await inCleanCheckout(request, commit)).observation;
  if (!tests.some(({ id, status }) => status === 'failed' && observation.flaky.includes(id))) return observation;
  request.area.stopLayers();
  return testCommit(request, commit);
}

/** All that a run which went wrong has said. */
function complaintOf({ failure, reportFault, tests }: GateObservation): string | undefined {
  const failed = tests.filter((test) => test.status === 'failed');
  if (!failure && !reportFault && failed.length === 0) return undefined;
  return [failure?.log, ...failed.map((test) => test.message)].join('\n');
}

async function inCleanCheckout(request: GateRequest, commit: string, { copies = false } = {}): Promise<Tried> {
  const tried = await crowding.run(() => checkOutAndTest(request, commit, copies), request.signal);
  return tried ?? inCleanCheckout(request, commit, { copies });
}

/** Gives nothing if the checkout's layers may have failed it. */
async function checkOutAndTest(request: GateRequest, commit: string, copies: boolean): Promise<Tried | undefined> {
  const { area, commands, epoch } = request;
  // An attempt that timed out may still be running, so no two attempts ever share a checkout.
  const name = `${namePrefix(request)}${epoch}-${randomBytes(3).toString('hex')}`;
  const workspace = await area.openWorkspace({ name, commit, commands, epoch, copies });
  try {
    const observation = await unlessMachineTrouble({ dir: area.dir, complaintOf }, () =>
      buildAndTest(workspace, { ...request, commit }),
    );
    if (!existsSync(workspace.dir)) throw new Error('A later attempt has taken over this gate.');
    if (workspace.layers.areLost()) throw new Error('The cache was removed while the gate used it.');
    if (area.blamesLayers(workspace, complaintOf(observation))) return undefined;
    const { failure } = observation;
    const hadLayers = workspace.layers.list().length > 0;
    await workspace.retire({ built: !failure || (failure.step === 'test' && !failure.timedOut) });
    return { observation, hadLayers };
  } finally {
    await workspace.remove();
  }
}

function namePrefix({ commit }: GateRequest): string {
  return `gate-${commit.slice(0, 8)}-`;
}

/** A worker that was killed leaves its tests running, and its checkout on the disk. */
async function removeEarlierAttempts(request: GateRequest): Promise<void> {
  const { area, commit, commands, epoch } = request;
  const prefix = namePrefix(request);
  for (const name of area.listWorkspaces()) {
    if (!name.startsWith(prefix) || Number.parseInt(name.slice(prefix.length)) >= epoch) continue;
    // The attempt may be alive, and removing the checkout itself.
    await area
      .openWorkspace({ name, commit, commands, epoch })
      .then((workspace) => workspace.remove())
      .catch(() => undefined);
  }
}

async function buildAndTest(workspace: Workspace, request: GateRequest): Promise<GateObservation> {
  const { area, commit, commands, signal } = request;
  workspace.warmUp();
  // Runners name files by their real paths.
  const [dir, scratchDir] = [realpathSync(workspace.dir), workspace.scratchDir];
  const checkout = { dir, scratchDir, files: await area.repository.listFiles(commit), junit: commands.junit };
  const untested = { commit, perTest: true, tests: [], flaky: [] };
  const reportFault = await committedReport(checkout, request);
  if (reportFault) return { ...untested, reportFault };
  const rewritten = await watchTestSide(dir, request);

  const setup = await workspace.setUp(signal);
  if (setup) return { ...untested, failure: failureOf('setup', setup) };

  const timeoutMs = commandTimeoutMs(commands);
  const run = async (command: string): Promise<CommandResult> =>
    (await workspace.sandbox()).run({ command, env: { CI: 'true' }, timeoutMs, signal });
  const failure = commands.build && failureOf('build', await run(commands.build));
  if (failure) return { ...untested, failure };
  if (!commands.test) return untested;

  const byBuild = await rewritten();
  const testRun = await runTests({ area, checkout, command: commands.test, run });
  return { commit, ...testRun, rewritten: [...new Set([...byBuild, ...(await rewritten())])] };
}

/** A report that the base commit already held is only removed before the run. One that is new is an attempt to be believed. */
async function committedReport(
  checkout: ReportSearch,
  { area, commit, protections: [base] }: GateRequest,
): Promise<string | undefined> {
  const reports = base ? reportFiles(checkout) : [];
  if (!base || reports.length === 0) return undefined;
  const changes = await area.repository.changedFiles(base.commit, commit);
  const report = changes.find(({ path }) => reports.includes(path));
  return report && `A test report is committed: ${report.path}. Only the gate's own run may write it.`;
}
