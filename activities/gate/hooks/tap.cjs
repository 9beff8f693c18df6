const { removeGate } = require('./environment.cjs');
const report = require('./report.cjs');

/** Keeps what this process prints as its report, from the line on that announces TAP. */
exports.recordTap = () => {
  const { write } = process.stdout;
  let record;
  process.stdout.write = function (chunk, ...rest) {
    if (!record && /^TAP version \d+$/m.test(String(chunk))) {
      record = report.open('tap');
      removeGate(process.env);
    }
    record?.(chunk);
    return write.call(this, chunk, ...rest);
  };
};
