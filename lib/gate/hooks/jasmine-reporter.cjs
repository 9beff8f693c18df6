const report = require('./report.cjs');

/** It takes the place of Jasmine's own reporter, so it also writes the log. */
module.exports = class {
  tests = [];
  suites = [];

  add({ filename, failedExpectations }, titles, status, container) {
    const message = failedExpectations.map((each) => `${each.message}\n${each.stack ?? ''}`).join('\n');
    const file = filename?.startsWith('file:') ? require('node:url').fileURLToPath(filename) : filename;
    this.tests.push({ file, titles, status, message, container });
    process.stdout.write(`${status}: ${titles.join(' ')}\n${message && `${message}\n`}`);
  }

  jasmineStarted() {
    report.begin();
  }

  suiteStarted({ description }) {
    this.suites.push(description);
  }

  specDone(spec) {
    const status = spec.status === 'passed' || spec.status === 'failed' ? spec.status : 'skipped';
    this.add(spec, [...this.suites, spec.description], status);
  }

  suiteDone(suite) {
    if (suite.failedExpectations.length > 0) this.add(suite, [...this.suites], 'failed', true);
    this.suites.pop();
  }

  jasmineDone(run) {
    if (run.failedExpectations.length > 0) this.add(run, ['(outside the suites)'], 'failed', true);
    report.end(this.tests);
  }
};
