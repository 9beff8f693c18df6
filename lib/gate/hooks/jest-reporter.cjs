const report = require('./report.cjs');

function statusOf({ status, failing }) {
  if (status === 'failed') return 'failed';
  return status === 'passed' && !failing ? 'passed' : 'skipped';
}

function testsOf({ testFilePath: file, testResults, testExecError, failureMessage }) {
  const tests = testResults.map((test) => ({
    file,
    titles: [...test.ancestorTitles, test.title],
    status: statusOf(test),
    message: test.failureMessages.join('\n'),
  }));
  if (testExecError) tests.push({ file, titles: [], status: 'failed', message: failureMessage ?? '', container: true });
  return tests;
}

module.exports = class {
  onRunStart() {
    report.begin();
  }

  onRunComplete(_contexts, { testResults }) {
    // A file that several projects run has namesakes, which are numbered in the order of the report.
    const project = ({ displayName }) => String(displayName?.name);
    report.end([...testResults].sort((a, b) => project(a).localeCompare(project(b))).flatMap(testsOf));
  }
};
