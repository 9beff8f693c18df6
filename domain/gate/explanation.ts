import { clip } from '../text/text';
import type { GateObservation, GateVerdict, TestResult } from './gate';

const MAX_TESTS = 8;
const MAX_FILES = 20;
const LINE_LENGTH = 300;
const MESSAGE_LENGTH = 1000;
const LOG_LENGTH = 4000;

/** What someone needs to mend a red gate: the reasons, the failing tests' messages and the end of the log. */
export function explainRed(observation: GateObservation, verdict: GateVerdict): string {
  const excused = new Set(verdict.excused);
  const unexcused = (tests: TestResult[]): TestResult[] => tests.filter((test) => !excused.has(test.id));
  const failing = unexcused(observation.tests).filter((test) => test.status === 'failed');
  const sections = [verdict.reasons.map((reason) => `- ${clip(reason, LINE_LENGTH)}`).join('\n')];
  if (failing.length > 0) sections.push(`Failing tests:\n\n${listTests(failing)}`);

  const { failure } = observation;
  const { step = 'test', log = observation.log } = { ...failure };
  if (log) sections.push(`The end of the ${step} log:\n\n${tail(log)}`);

  const earlier = observation.earlier?.find((run) => unexcused(run.notPassing).length > 0);
  if (earlier) {
    const files = earlier.files.slice(0, MAX_FILES).map((file) => clip(file, LINE_LENGTH));
    const restored = `${files.join(', ')}${earlier.files.length > MAX_FILES ? ' and more' : ''}`;
    sections.push(
      `With ${restored} as in ${earlier.commit.slice(0, 7)}:\n\n${listTests(unexcused(earlier.notPassing))}`,
    );
    if (earlier.log && !failure) sections.push(`The end of that log:\n\n${tail(earlier.log)}`);
  }
  return sections.join('\n\n');
}

function listTests(tests: TestResult[]): string {
  const listed = tests.slice(0, MAX_TESTS).map(({ id, message = '' }) => {
    const indented = clip(message.trim().replace(/^(?=.)/gm, '    '), MESSAGE_LENGTH);
    return `${clip(id, LINE_LENGTH)}\n${indented}`.trimEnd();
  });
  return [...listed, ...(tests.length > MAX_TESTS ? [`And ${tests.length - MAX_TESTS} more.`] : [])].join('\n\n');
}

function tail(log: string): string {
  return (log.length > LOG_LENGTH ? `…${log.slice(-LOG_LENGTH).replace(/^\p{Surrogate}/u, '')}` : log).trimEnd();
}
