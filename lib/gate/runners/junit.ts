import { posix } from 'node:path';
import { SaxesParser } from 'saxes';
import type { Report, ReportedTest } from './report';

type Attributes = Record<string, string>;

/** Reads a JUnit XML report. */
export function readJunit(xml: string, fileOfClass: (className: string) => string | undefined): Report {
  return readCases(xml, (testcase, suites) => toTest(testcase, suites.at(-1) ?? {}, fileOfClass));
}

/** Bun has a suite for each file, and in it one for each `describe`. */
export function readBunJunit(xml: string, folder: string): Report {
  return readCases(xml, ({ name = '', file }, [root, ...suites]) => ({
    file: posix.join(folder, file ?? root?.name ?? ''),
    titles: [...suites.map((suite) => suite.name ?? ''), name],
    status: 'passed',
    container: name === '(unhandled error)',
  }));
}

function readCases(xml: string, testOf: (testcase: Attributes, suites: Attributes[]) => ReportedTest): Report {
  const tests: ReportedTest[] = [];
  const suites: Attributes[] = [];
  let test: ReportedTest | undefined;
  let inFailure = false;

  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => {
    if (name === 'testsuite') suites.push(attributes);
    else if (name === 'testcase') tests.push((test = testOf(attributes, suites)));
    else if (test && name === 'skipped' && test.status !== 'failed') test.status = 'skipped';
    else if (test && (name === 'failure' || name === 'error')) {
      Object.assign(test, { status: 'failed', message: `${attributes.message ?? ''}\n` });
      inFailure = true;
    }
  });
  parser.on('closetag', ({ name }) => {
    inFailure = false;
    if (name === 'testsuite') suites.pop();
    if (name === 'testcase') test = undefined;
  });
  const addText = (text: string): void => {
    if (test && inFailure) test.message += text;
  };
  parser.on('text', addText);
  parser.on('cdata', addText);
  // Runners copy test output into reports as it is, though XML forbids control characters such as those of colours.
  parser.on('error', (error) => {
    if (!/disallowed character|malformed character entity/.test(error.message)) throw error;
  });
  parser.write(xml).close();
  return { tests, complete: true };
}

function toTest(
  { name = '', classname, file, status = '' }: Attributes,
  suite: Attributes,
  fileOfClass: (className: string) => string | undefined,
): ReportedTest {
  const group = classname || suite.name || '';
  const source = fileOfClass(group);
  return {
    file: source ?? file ?? suite.file,
    // A class keeps its simple name when it moves to another package, which its file already tells.
    titles: [source ? group.split('.').at(-1)! : group, name].filter(Boolean),
    status: /^(notrun|disabled|skipped)$/.test(status) ? 'skipped' : 'passed',
    container: name === '' || name === 'initializationError',
  };
}

/** Finds the source of a JVM class by the end of its path. */
export function classFinder(files: string[]): (className: string) => string | undefined {
  const sources = files.flatMap((file) => {
    const [, path] = /(?:^|\/)src\/[^/]+\/[^/]+\/(.+)\.(?:java|kt|groovy|scala)$/.exec(file) ?? [];
    return path ? [[path.replaceAll('/', '.'), file] as const] : [];
  });
  const byClass = new Map(sources);
  return (className) => byClass.get(className.split('$')[0]!);
}
