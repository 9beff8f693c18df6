// The gate alone, as `septet gate` runs it: no model, no Temporal and no Postgres of Septet's own.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { isPartial, partlyProtected, skippedWarnings } from '../../domain/gate/baselines';
import type { GateCommands, GateObservation, GateVerdict, Protection } from '../../domain/gate/gate';
import type { Origins } from '../../domain/gate/origins';
import { judgeAlone } from '../../domain/gate/verdict';
import { loadConfig } from '../../infra/config';
import { askGit, inspectSource } from '../../infra/git';
import type { Home } from '../../infra/home';
import { readRecord, saveRecord } from '../../infra/save-file';
import { isConfined } from '../sandbox/sandbox';
import { hashOf, surroundings } from '../workspace/dependencies/key';
import type { WorkArea } from '../workspace/types';
import { openWorkArea, removeWorkArea } from '../workspace/work-area';
import { changesSeptetYaml, commandsAgainstBase, findCommands, gateCommands } from './commands';
import { judgeCommit, retriedBase, whatFailed, type Judged } from './judge';
import { observeCommit } from './observe';
import { toolchainWarnings } from './pins';

const RUNS_UNCONFINED = 'No sandbox works here, so the commands run unconfined. septet doctor says why.';

export interface GateOptions {
  repo: string;
  base?: string;
  excuses: string[];
  configFile?: string;
  home: Home;
  signal?: AbortSignal;
  onProgress?(line: string): void;
}

export interface GateOutcome extends GateVerdict {
  /** The commit whose tests were protected. */
  base?: string;
  commands: GateCommands;
  /** Where each of them came from. */
  origins: Origins;
  warnings: string[];
  /** For a red gate: its reasons, the failing tests' messages and the end of the log. */
  explanation?: string;
}

export async function runGate(options: GateOptions): Promise<GateOutcome> {
  const [{ home }, { env }] = [options, process];
  const config = loadConfig({ file: options.configFile, home, env });
  // Side by side, since each is several programs in a row. The sandbox's probe is remembered.
  const [head, branch, confined] = await Promise.allSettled([
    inspectSource(options.repo),
    options.base === undefined ? undefined : inspectSource(options.repo, options.base),
    isConfined(config.sandbox.mode, { home, progress: options.onProgress }),
  ]);
  if (head.status === 'rejected') throw head.reason;
  const { source, commit, dirty } = head.value;
  if (!commit) throw new UsageError(`${source} has no commit yet. Commit the project and its tests first.`);
  if (branch.status === 'rejected') throw branch.reason;
  if (confined.status === 'rejected') throw confined.reason;
  // Where HEAD left the base branch: tests that the branch gained since then are not HEAD's to keep.
  const tip = branch.value?.commit;
  const base = tip && ((await askGit(['merge-base', tip, commit], { cwd: source })) ?? tip);

  const dir = join(home.dir, 'gates', randomUUID().slice(0, 8));
  try {
    const otherCommits = base ? [base] : [];
    const setting = { config, env, home, endsWithCaller: true, forModels: false };
    const area = await openWorkArea({ ...setting, dir, source, commit, otherCommits, trusted: base ?? null });
    // Nobody is asked: the person named this commit, and its commands are those that they would run themselves.
    const unconfined = !confined.value && config.sandbox.mode === 'auto';
    if (unconfined) options.onProgress?.(RUNS_UNCONFINED);
    const outcome = await judgeHead(area, commit, base, options);
    outcome.warnings.unshift(...(await area.warnings()), ...(await area.refusedHosts()));
    if (unconfined) outcome.warnings.unshift(RUNS_UNCONFINED);
    if (dirty) outcome.warnings.unshift('Uncommitted changes do not count: the gate ran on HEAD.');
    return outcome;
  } finally {
    await removeWorkArea(dir);
  }
}

async function judgeHead(
  area: WorkArea,
  commit: string,
  base: string | undefined,
  options: GateOptions,
): Promise<GateOutcome> {
  const { signal, excuses, onProgress } = options;
  const [baseCommands, { commands, origins }] = await Promise.all([
    base ? gateCommands(area, base) : undefined,
    base ? commandsAgainstBase(area, commit, base) : findCommands(area, commit),
  ]);
  if (!commands.test) {
    throw new UsageError(
      `No test command was found in ${area.source}. Name one under gate.test, in a committed septet.yaml or in the configuration.`,
    );
  }
  const observe = async (seen: string, using: GateCommands, protections: Protection[]): Promise<GateObservation> => {
    onProgress?.(`Running ${using.test} on ${seen.slice(0, 7)}`);
    const observation = await observeCommit({ area, commit: seen, commands: using, protections, signal, epoch: 1 });
    const asBaseline = { commit: seen, perTest: observation.perTest, tests: observation.tests, flaky: [] };
    if (whatFailed(observation) === 'nothing') saveRecord(baselineFile(area, seen, using), asBaseline);
    return observation;
  };

  let baseline: GateObservation | undefined;
  if (base && baseCommands?.test) {
    baseline = readRecord(baselineFile(area, base, baseCommands)) ?? (await observe(base, baseCommands, []));
    refuseMissingToolchain(baseline);
  }
  const judge = (): Promise<Judged> =>
    judgeCommit({
      ...{ base: baseline, excuses, required: [] },
      observe: async (protections) => ({ observation: await observe(commit, commands, protections) }),
    });
  let judged = await judge();
  const retry = async (): Promise<{ observation: GateObservation }> => ({
    observation: await observe(base!, baseCommands!, []),
  });
  const retried = baseline && (await retriedBase(baseline, judged.observation, retry));
  if (retried) {
    baseline = retried.observation;
    judged = await judge();
  }
  const { observation, verdict, explanation } = judged;
  if (!baseline) refuseMissingToolchain(observation);
  const warnings = [...warningsOf(observation, base, baseline), ...(await toolchainWarnings(area, commit))];
  if (base && baseCommands?.test && (await changesSeptetYaml(area, base, commit))) {
    warnings.push(
      `HEAD's septet.yaml differs from the base's, and the base's commands were used: a commit does not choose how it is judged. To try HEAD's, leave out --base.`,
    );
  }
  return { ...verdict, base, commands, origins, warnings, explanation };
}

function baselineFile(area: WorkArea, commit: string, commands: GateCommands): string {
  const given = Object.entries(commands).filter(([, value]) => value);
  return join(area.cacheDir, 'baselines', `${hashOf([area.source, commit, given.sort(), surroundings(area)])}.json`);
}

function refuseMissingToolchain({ failure }: GateObservation): void {
  if (!failure?.missingProgram) return;
  throw new UsageError(
    `The ${failure.step} command needs ${failure.missingProgram}, which was not found. Install it and put it on PATH, or name another command under gate.${failure.step}.`,
  );
}

function warningsOf(
  observation: GateObservation,
  base: string | undefined,
  baseline: GateObservation | undefined,
): string[] {
  const warnings: string[] = [];
  if (!base) warnings.push('No test is protected, so one that was deleted or weakened goes unseen. Name a --base.');
  else if (!baseline?.tests.some((test) => test.status === 'passed')) {
    const why = baseline && judgeAlone(baseline).reasons[0];
    warnings.push(`No test is protected, because none passed on ${base.slice(0, 7)}. ${why ?? ''}`.trim());
  } else if (isPartial(baseline)) {
    warnings.push(`${partlyProtected(base.slice(0, 7))} ${judgeAlone(baseline).reasons.join(' ')}`);
  } else if (base === observation.commit) warnings.push('The base is HEAD itself, so no change was judged.');
  const counted = baseline ?? observation;
  warnings.push(...skippedWarnings(judgeAlone(counted).tests, counted.commit.slice(0, 7)));
  if (!observation.perTest) {
    warnings.push('The runner gave no per-test results, so only its exit code counts. Set gate.junit to its report.');
  }
  return warnings;
}
