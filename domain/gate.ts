import { z } from 'zod';
import { DurationText } from './duration';

/** What the gate runs. `{}` means that nothing is known yet, as in an empty repository. */
export const GateCommands = z.strictObject({
  setup: z.string().min(1).optional().describe('Installs dependencies. The only command that has the network.'),
  build: z.string().min(1).optional(),
  test: z.string().min(1).optional(),
  junit: z.string().min(1).optional().describe('Glob of JUnit reports, for a runner that the gate does not know.'),
  services: z.array(z.enum(['postgres'])).optional(),
  timeout: DurationText.optional().describe('For each command.'),
});
export type GateCommands = z.infer<typeof GateCommands>;

export interface TestResult {
  /** Unique in a run, and the same on every commit that leaves the test alone. Shown to seats and people. */
  id: string;
  name: string;
  /** Relative to the repository, where the runner tells. */
  file?: string;
  status: 'passed' | 'failed' | 'skipped';
  message?: string;
}

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** Tests that passed on `commit`, and so may not vanish, be skipped, or fail in that commit's version. */
export interface Protection {
  commit: string;
  tests: TestResult[];
}

/** What ran on one commit and how it went. It holds no judgement, so new excuses need no new run. */
export interface GateObservation {
  commit: string;
  /** The command that failed or timed out, with the bounded end of its log. */
  failure?: { step: 'setup' | 'build' | 'test'; timedOut: boolean; exitCode: number | null; log: string };
  /** False when the runner gave only an exit code. */
  perTest: boolean;
  tests: TestResult[];
  /** Ids of tests that failed and then passed. */
  flaky: string[];
}

/** A test that makes the gate red, and that the person may excuse. */
export interface TestObjection {
  test: TestResult;
  why: 'gone' | 'skipped' | 'earlier-version-fails' | 'already-failing';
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
