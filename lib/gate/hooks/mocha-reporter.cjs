const report = require('./report.cjs');

/** Mocha takes one reporter only, so this one also writes the log. */
module.exports = function reporter(runner) {
  const tests = [];
  const record = (status) => (test, error) => {
    const message = error && String(error.stack || error.message);
    tests.push({ file: test.file, titles: test.titlePath(), status, message, container: test.type === 'hook' });
    process.stdout.write(`${status}: ${test.fullTitle()}\n${message ? `${message}\n` : ''}`);
  };
  // With --bail, the tests after a failure that is expected or excused would never run.
  const runAll = (suite) => suite.bail(false).suites.forEach(runAll);
  runAll(runner.suite);
  report.begin();
  runner.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('skipped'));
  runner.once('end', () => report.end(tests));
};
