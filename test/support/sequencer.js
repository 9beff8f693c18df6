// With no timings from an earlier run, as in CI, Jest starts the largest files first. The slowest suites are short
// files, so they would start last and leave the other cores idle.
const { relative } = require('node:path');
const { default: Sequencer } = require('@jest/test-sequencer');

const SLOWEST_FIRST = [
  /cheats|honest/,
  /\/gate\/|long-run|chaos/,
  /\/e2e\/|released|workflows/,
  /^test\/(client|workers|infra)\//,
  /./,
];
const rank = ({ path, context }) =>
  SLOWEST_FIRST.findIndex((pattern) => pattern.test(relative(context.config.rootDir, path)));

module.exports = class extends Sequencer {
  sort(suites) {
    return super.sort(suites).sort((a, b) => rank(a) - rank(b));
  }
};
