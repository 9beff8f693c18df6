import type { TestResult } from '../../../domain/gate/gate';

/** A test as its runner reports it. */
export interface ReportedTest {
  /** Absolute, or relative to the checkout. */
  file?: string;
  /** What tells namesakes apart where the runner gives no file: a package or a class. */
  group?: string;
  /** From the outermost suite to the test. Empty for a result that stands for a whole file or group. */
  titles: string[];
  status: TestResult['status'];
  message?: string;
  container?: boolean;
}

export interface Report {
  tests: ReportedTest[];
  /** False when the runner stopped before it had reported every test. */
  complete: boolean;
  /** Replaces the command's output, where the gate made that output a matter for machines. */
  log?: string;
}
