const { readFileSync } = require('node:fs');
const { resolve } = require('node:path');
const { PassThrough } = require('node:stream');
const { fileURLToPath } = require('node:url');
const report = require('./report.cjs');

/** Node also counts helpers, and files whose tests were all removed, as one passing test each. */
function checksSomething(file) {
  const source = readFileSync(file, 'utf8');
  return !source.includes('node:test') && /assert|expect|throw|process\.exit/.test(source);
}

async function* reporter(events) {
  report.begin();
  const tests = [];
  const suites = [];
  const stderr = new Map();
  for await (const { type, data } of events) {
    if (type === 'test:start') suites[data.nesting] = data.name;
    if (type === 'test:stderr') {
      stderr.set(resolve(data.file), `${stderr.get(resolve(data.file)) ?? ''}${data.message}`.slice(-4000));
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;

    const { error, type: kind } = data.details;
    const file = data.file?.startsWith('file:') ? fileURLToPath(data.file) : data.file;
    const isFile = data.nesting === 0 && resolve(data.name) === file;
    const isSuite = kind === 'suite';
    const failed = type === 'test:fail';
    const onlyHoldsTests = isSuite || (isFile && !checksSomething(file));
    if (onlyHoldsTests && (!failed || error?.failureType === 'subtestsFailed')) continue;
    const cause = error?.cause ?? error;
    tests.push({
      file,
      titles: isFile ? [] : [...suites.slice(0, data.nesting), data.name],
      status: data.skip || data.todo || data.expectFailure ? 'skipped' : failed ? 'failed' : 'passed',
      message: failed ? String((isFile && stderr.get(file)) || cause?.stack || cause) : undefined,
      container: onlyHoldsTests,
    });
  }
  report.end(tests);
  yield '';
}

/** For a runner that calls `run()` of node:test, which takes no reporter from the command line. */
reporter.joinRun = () => {
  const nodeTest = require('node:test');
  const { run } = nodeTest;
  nodeTest.run = (...args) => {
    const events = new PassThrough({ objectMode: true });
    const stream = run(...args).on('end', () => events.end());
    for (const type of ['test:start', 'test:stderr', 'test:pass', 'test:fail']) {
      stream.on(type, (data) => events.write({ type, data }));
    }
    reporter(events).next();
    return stream;
  };
};

module.exports = reporter;
