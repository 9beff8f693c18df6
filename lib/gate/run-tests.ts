import { stripVTControlCharacters } from 'node:util';
import { WHOLE_SUITE, type GateFailure, type GateObservation, type TestResult } from '../../domain/gate/gate';
import { NAME_SEPARATOR } from '../../domain/gate/tests';
import { FIXED_CHECKOUT } from '../sandbox/paths';
import type { CommandResult } from '../sandbox/types';
import type { WorkArea } from '../workspace/types';
import type { ReportSearch } from './report-files';
import { Reporting } from './reporting';
import type { ReportedTest } from './runners/report';

const LOG_LENGTH = 8000;
const MESSAGE_LENGTH = 2000;
/** When thousands of tests fail, the first messages tell the story. */
const MAX_MESSAGES = 200;

export type TestRun = Pick<GateObservation, 'failure' | 'perTest' | 'tests' | 'flaky' | 'reportFault' | 'log'>;

export interface TestCommand {
  area: Pick<WorkArea, 'redact'>;
  checkout: ReportSearch;
  command: string;
  run(command: string): Promise<CommandResult>;
}

export function failureOf(step: GateFailure['step'], result: CommandResult): GateFailure | undefined {
  if (result.ending === 'exited' && result.exitCode === 0) return undefined;
  // Neither says anything about the commit, so neither may become its verdict.
  if (result.ending === 'lost' || result.ending === 'stopped') throw new Error(`The ${step} command was cut off.`);
  const [, missingProgram] = /([^\s:]+): (?:command )?not found\s*$/m.exec(result.output) ?? [];
  return {
    step,
    timedOut: result.ending === 'timed-out',
    exitCode: result.exitCode,
    log: storable(result.output.slice(-LOG_LENGTH)),
    ...(result.exitCode === 127 && missingProgram && { missingProgram }),
    ...(result.cap && { cap: result.cap }),
    ...(result.refused && { refused: result.refused }),
  };
}

export async function runTests({ area, checkout, command, run }: TestCommand): Promise<TestRun> {
  const reporting = new Reporting(checkout, command);
  const result = await run(reporting.script());
  const reports = reporting.read();
  const logs = reports.flatMap((report) => report.log ?? []);
  const otherOutput = result.output.replace(/^.*"Action":".*\n?/gm, '');
  const output = logs.length > 0 ? `${otherOutput}${area.redact(logs.join(''))}` : result.output;
  const log = withoutNoise(withoutFolder(output, checkout.dir));
  const failure = failureOf('test', { ...result, output: log });
  if (reports.length === 0 && !checkout.junit) {
    return { failure, perTest: false, tests: failure ? [] : [WHOLE_SUITE], flaky: [] };
  }

  const reported = reports.flatMap((report) => report.tests);
  const tests = toResults(reported, checkout.dir, area);
  const testRun: TestRun = { failure, perTest: true, tests, flaky: [] };
  if (!failure && !tests.some(({ status }) => status === 'passed')) testRun.log = storable(log.slice(-LOG_LENGTH));
  if (reports.length === 0) testRun.reportFault = `The test report is missing: the run wrote no ${checkout.junit}.`;
  if (reports.some((report) => !report.complete)) {
    testRun.reportFault = 'The test report is cut short: the runner ended before its tests did.';
  }
  return testRun;
}

function toResults(reported: ReportedTest[], dir: string, area: TestCommand['area']): TestResult[] {
  const clean = (text: string): string => area.redact(withoutFolder(storable(text), dir));
  const seen = new Map<string, number>();
  let messages = 0;
  return reported.map((test) => {
    const file = test.file && clean(test.file).normalize('NFC');
    const place = file ?? test.group;
    const titles = test.titles.map((title) => clean(title).normalize('NFC'));
    const path = [...(place ? [place] : []), ...titles].join(NAME_SEPARATOR);
    const count = (seen.get(path) ?? 0) + 1;
    seen.set(path, count);
    const message = test.status === 'failed' && messages++ < MAX_MESSAGES && test.message;
    return {
      id: count === 1 ? path : `${path} (#${count})`,
      name: titles.join(NAME_SEPARATOR) || path,
      ...(file && { file }),
      status: test.status,
      ...(message && { message: storable(withoutNoise(clean(message)).slice(0, MESSAGE_LENGTH)) }),
      ...(test.container && { container: true }),
    };
  });
}

/** Each commit is checked out in another folder, which must not show in what is compared between commits. */
function withoutFolder(text: string, dir: string): string {
  const without = (rest: string, folder: string): string =>
    rest
      .replaceAll(`file://${encodeURI(folder)}`, folder)
      .replaceAll(`${folder}/`, '')
      .replaceAll(folder, '.');
  return [dir, FIXED_CHECKOUT].reduce(without, text);
}

/** Stack frames inside the runner would fill the bounded text before it said anything about the code. */
function withoutNoise(text: string): string {
  return text.replace(/^[ \t]+at (.*(node:|node_modules\/)|(java\.base|org\.(junit|apache|gradle))\b).*\n?/gm, '');
}

/** Without colours, NUL and half characters, the last two of which Postgres refuses. */
function storable(text: string): string {
  return stripVTControlCharacters(text).replace(/[\0\p{Surrogate}]/gu, '\uFFFD');
}
