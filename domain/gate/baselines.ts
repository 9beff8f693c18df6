import type { GateCommands, GateObservation, TestCounts, GateView } from './gate';
import { sameCommands } from './origins';

/** How one set of commands fared on the base commit. */
export interface BaseRun {
  /** The name of the stored observation. */
  observation: string;
  failing: string[];
  gate: GateView;
  /** Some tests passed, and the run stopped before its end. */
  partial?: true;
  /** Why it is red, with the end of the log. */
  explanation?: string;
  /** These hold only while it is the baseline. */
  warnings?: string[];
}

export interface Trial extends BaseRun {
  commands: GateCommands;
}

/** A green run counts without a number, since a runner that gives only an exit code has none. */
export function protectsTests(run: BaseRun | undefined): boolean {
  return run !== undefined && (run.gate.green || run.gate.tests.passed > 0);
}

/** Go reports a panic, an exit or its own timeout as one test's failure, and runs no more of that package. */
const ENDS_THE_PACKAGE = /^panic: |^The test did not end/m;

/** Nothing names the tests that such a run never reached, so they could be deleted unseen. */
export function isPartial({ failure, reportFault, tests }: GateObservation): boolean {
  const stopped = reportFault || failure?.timedOut || failure?.cap || failure?.missingProgram;
  const tookOthersDown = tests.some(({ message = '' }) => ENDS_THE_PACKAGE.test(message));
  return (Boolean(stopped) || tookOthersDown) && tests.some(({ status }) => status === 'passed');
}

export function partlyProtected(where = 'the base commit'): string {
  return `The tests did not run to their end on ${where}, so only those that passed are protected.`;
}

/** The runs of the gate on the base commit: with the commands that a run has had, and with those that were only tried. */
export class Baselines {
  readonly adopted: BaseRun[] = [];
  readonly trials: Trial[] = [];
  /** Commands whose setup waits for the person's leave to be tried, and the setups that got it. */
  wanted?: GateCommands;
  readonly allowedSetups: string[] = [];

  /** Commands that only work once the task is built say nothing of the base, so they do not displace any that did. */
  get current(): BaseRun | undefined {
    return this.adopted.findLast(protectsTests) ?? this.adopted.at(-1);
  }

  trialOf(commands: GateCommands): Trial | undefined {
    return this.trials.findLast((trial) => sameCommands(trial.commands, commands));
  }
}

const LARGE_SHARE = 0.2;

/** Every suite skips a few tests for other platforms. A large share more often lacks an extra, a service or a program. */
export function skippedWarnings({ passed, failed, skipped }: TestCounts, where: string): string[] {
  const all = passed + failed + skipped;
  if (skipped < 2 || skipped < all * LARGE_SHARE) return [];
  return [
    `${skipped} of ${all} tests (${Math.round((100 * skipped) / all)}%) are skipped on ${where}, so they protect nothing. They may need a package or a service that the gate's commands leave out.`,
  ];
}
