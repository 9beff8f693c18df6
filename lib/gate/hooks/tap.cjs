const { removeGate } = require('./environment.cjs');
const report = require('./report.cjs');

/** Keeps what this process prints as its report, from the line on that announces TAP. */
exports.recordTap = () => {
  const { write } = process.stdout;
  let record;
  let unwritten = '';
  process.stdout.write = function (chunk, ...rest) {
    if (!record && /^TAP version \d+$/m.test(String(chunk))) {
      record = report.open('tap');
      removeGate(process.env);
    }
    if (record) {
      unwritten += chunk;
      try {
        record(unwritten);
        unwritten = '';
      } catch {
        // A test has changed a built-in that Node's fs needs. The plan at the end tells if this is never made up for.
      }
    }
    return write.call(this, chunk, ...rest);
  };
};
