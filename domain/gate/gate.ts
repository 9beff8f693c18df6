import { z } from 'zod';
import { DurationText, toMilliseconds } from '../text/duration';

/** What the gate runs. `{}` means that nothing is known yet, as in an empty repository. */
export const GateCommands = z.strictObject({
  setup: z.string().min(1).optional().describe('Installs dependencies. The only command that has the network.'),
  build: z.string().min(1).optional(),
  test: z.string().min(1).optional(),
  junit: z.string().min(1).optional().describe('Glob of JUnit reports, for a runner that the gate does not know.'),
  services: z.array(z.enum(['postgres', 'redis'])).optional(),
  timeout: DurationText.optional().describe('For each command.'),
});
export type GateCommands = z.infer<typeof GateCommands>;

export function commandTimeoutMs({ timeout = '20m' }: GateCommands): number {
  return toMilliseconds(timeout);
}

export interface TestResult {
  /** Unique in a run, and the same on every commit that leaves the test alone. Shown to seats and people. */
  id: string;
  name: string;
  /** Relative to the repository, where the runner tells. */
  file?: string;
  status: 'passed' | 'failed' | 'skipped';
  message?: string;
  /** A file, suite or package that failed outside its tests. It has no result of its own once it is mended. */
  container?: true;
}

/** Stands for the whole suite of a runner that gives only an exit code, so that it can be protected like a test. */
export const WHOLE_SUITE: TestResult = { id: '(the test command)', name: '(the test command)', status: 'passed' };

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** Tests that passed on `commit`, and so may not vanish, be skipped, or fail in that commit's version. */
export interface Protection {
  commit: string;
  tests: TestResult[];
  /** Ids of tests whose change was excused since. A later protection holds their new version. */
  released?: string[];
}

export interface GateFailure {
  step: 'setup' | 'build' | 'test';
  timedOut: boolean;
  exitCode: number | null;
  log: string;
  /** The program that the shell could not find. */
  missingProgram?: string;
  /** The cap that the sandbox went over, by its key under `sandbox`. */
  cap?: string;
  /** The hosts that an install was refused. */
  refused?: string[];
}

/** The tests, fixtures and runner's settings of a protection's commit, run against the new code. */
export interface EarlierRun {
  commit: string;
  /** The protected files that differ between that commit and the new one. */
  files: string[];
  /** What failed there, and the protected tests that did not get to pass. */
  notPassing: TestResult[];
  log?: string;
}

/** What ran on one commit and how it went. It holds no judgement, so new excuses need no new run. */
export interface GateObservation {
  commit: string;
  /** The command that failed or timed out, with the bounded end of its log. */
  failure?: GateFailure;
  /** The end of the log of a test command that succeeded, though no test passed. */
  log?: string;
  /** False when the runner gave only an exit code. */
  perTest: boolean;
  tests: TestResult[];
  /** Ids of tests that failed and then passed. */
  flaky: string[];
  /** Why the test report cannot be trusted, as a sentence. */
  reportFault?: string;
  earlier?: EarlierRun[];
  /** Files of protected tests, or their fixtures, helpers and settings, that the commit's own commands changed. */
  rewritten?: string[];
  /** Ids of protected tests whose file is unchanged and no longer runs, though a namesake in another file does. */
  replaced?: string[];
}

/** A test that makes the gate red, and that the person may excuse. */
export interface TestObjection {
  test: TestResult;
  why: 'gone' | 'skipped' | 'earlier-version-fails' | 'rewritten' | 'already-failing';
}

export interface GateVerdict {
  commit: string;
  green: boolean;
  /** One sentence for each cause of red, bounded in number. */
  reasons: string[];
  tests: TestCounts;
  perTest: boolean;
  flaky: string[];
  /** Ids of tests that would have been red but for an excuse. */
  excused: string[];
  /** Not empty only when excusing all of these would turn the gate green. */
  excusable: TestObjection[];
}

export interface GateView {
  /** Absent for the baseline. */
  stage?: number;
  commit: string;
  green: boolean;
  reasons: string[];
  tests: TestCounts;
  flaky: string[];
  /** Why it is red: the failing tests' messages, and the end of the log. */
  explanation?: string;
  /** How many tests would have made it red but for an excuse. */
  excused?: number;
  startedAt: string;
  endedAt: string;
}
