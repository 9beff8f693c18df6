// The gate alone, as `septet gate` runs it: no model, no Temporal and no Postgres of Septet's own.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { skippedWarnings } from '../../domain/gate/baselines';
import type { GateCommands, GateObservation, GateVerdict, Protection } from '../../domain/gate/gate';
import type { Origins } from '../../domain/gate/origins';
import { explainRed, judgeAlone, judgeGate } from '../../domain/gate/verdict';
import { loadConfig } from '../../infra/config';
import { askGit, inspectSource } from '../../infra/git';
import type { Home } from '../../infra/home';
import { isConfined } from '../sandbox/sandbox';
import { hashOf, surroundings } from '../workspace/dependencies/key';
import { readRecord, writeAtomically } from '../workspace/files';
import type { WorkArea } from '../workspace/types';
import { openWorkArea, removeWorkArea } from '../workspace/work-area';
import { changesSeptetYaml, commandsAgainstBase, findCommands, gateCommands } from './commands';
import { observeCommit } from './observe';
import { toolchainWarnings } from './pins';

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
  const { home } = options;
  const config = loadConfig({ file: options.configFile, home, env: process.env });
  // Side by side, since each is several programs in a row. The sandbox's probe is remembered.
  const [head, branch] = await Promise.allSettled([
    inspectSource(options.repo),
    options.base === undefined ? undefined : inspectSource(options.repo, options.base),
    isConfined(config.sandbox.mode),
  ]);
  if (head.status === 'rejected') throw head.reason;
  const { source, commit, dirty } = head.value;
  if (!commit) throw new UsageError(`${source} has no commit yet. Commit the project and its tests first.`);
  if (branch.status === 'rejected') throw branch.reason;
  const base = branch.value && (await findBase(source, branch.value.commit!, commit));

  const dir = join(home.dir, 'gates', randomUUID().slice(0, 8));
  try {
    const area = await openWorkArea({
      dir,
      source,
      commit,
      otherCommits: base ? [base] : [],
      config,
      env: process.env,
      home,
      endsWithCaller: true,
    });
    const outcome = await judgeHead(area, commit, base, options);
    outcome.warnings.unshift(...(await area.warnings()));
    if (dirty) outcome.warnings.unshift('Uncommitted changes do not count: the gate ran on HEAD.');
    return outcome;
  } finally {
    await removeWorkArea(dir);
  }
}

/** Where HEAD left the base branch: tests that the branch gained since then are not HEAD's to keep. */
async function findBase(source: string, commit: string, head: string): Promise<string> {
  return (await askGit(['merge-base', commit, head], { cwd: source })) ?? commit;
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
  const observe = (observed: string, using: GateCommands, protections: Protection[]): Promise<GateObservation> => {
    onProgress?.(`Running ${using.test} on ${observed.slice(0, 7)}`);
    return observeCommit({ area, commit: observed, commands: using, protections, signal, epoch: 1 });
  };

  let baseline: GateObservation | undefined;
  if (base && baseCommands?.test) {
    baseline = await readRecord<GateObservation>(baselineFile(area, base, baseCommands));
    baseline ??= await keepAsBaseline(area, baseCommands, await observe(base, baseCommands, []));
    refuseMissingToolchain(baseline);
  }
  const baseTests = baseline?.tests ?? [];
  const protections =
    base && baseline ? [{ commit: base, tests: baseTests.filter((test) => test.status === 'passed') }] : [];
  const alreadyFailing = baseTests.filter((test) => test.status === 'failed');

  const observation = await keepAsBaseline(area, commands, await observe(commit, commands, protections));
  if (!baseline) refuseMissingToolchain(observation);
  const verdict = judgeGate(observation, { protections, alreadyFailing, excuses, required: [] });
  const explanation = verdict.green ? undefined : explainRed(observation, verdict);
  const warnings = [...warningsOf(observation, base, baseline), ...(await toolchainWarnings(area, commit))];
  if (base && baseCommands?.test && (await changesSeptetYaml(area, base, commit))) {
    warnings.push(
      `HEAD's septet.yaml differs from the base's, and the base's commands were used: a commit does not choose how it is judged. To try HEAD's, leave out --base.`,
    );
  }
  return { ...verdict, base, commands, origins, warnings, explanation };
}

function baselineFile(area: WorkArea, commit: string, commands: GateCommands): string {
  const key = hashOf([
    area.source,
    commit,
    Object.entries(commands)
      .filter(([, value]) => value)
      .sort(),
    surroundings(area),
  ]);
  return join(area.cacheDir, 'baselines', `${key}.json`);
}

/** Only a run in which nothing failed is kept: a failure may be the network's or the clock's, and would protect too little. */
async function keepAsBaseline(
  area: WorkArea,
  commands: GateCommands,
  observation: GateObservation,
): Promise<GateObservation> {
  const { commit, failure, reportFault, tests, perTest } = observation;
  if (!failure && !reportFault && tests.every((test) => test.status !== 'failed')) {
    await writeAtomically(baselineFile(area, commit, commands), JSON.stringify({ commit, perTest, tests, flaky: [] }));
  }
  return observation;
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
  } else if (base === observation.commit) warnings.push('The base is HEAD itself, so no change was judged.');
  const counted = baseline ?? observation;
  warnings.push(...skippedWarnings(judgeAlone(counted).tests, counted.commit.slice(0, 7)));
  if (!observation.perTest) {
    warnings.push('The runner gave no per-test results, so only its exit code counts. Set gate.junit to its report.');
  }
  return warnings;
}
