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
    report.end(testResults.flatMap(testsOf));
  }
};
