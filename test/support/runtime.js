// Jest loads every module anew for each suite. Those below are loaded once for each of its processes, so a test cannot
// mock a part of one, and none sees what a test puts in `process.env`.
const { createRequire } = require('node:module');
const { basename } = require('node:path');
const { default: Runtime } = require('jest-runtime');

/** Loading them takes longer than most suites do. The providers' SDKs are not here, since tests plant their variables. */
const LARGE = /^(@temporalio\/(?!envconfig).*|fast-check|graphql|pg|playwright-core|yaml|zod)$/;

/** Jest's processes are as large as a worker, so they start git as a worker does. The spawner needs the watchdog. */
const BUILT = /\/(spawner|watchdog)$/;
let isDelegating = false;

function built(name) {
  if (!isDelegating) require('../../dist/infra/spawner').delegatePrograms();
  isDelegating = true;
  return require(`../../dist/infra/${basename(name)}`);
}

module.exports = class extends Runtime {
  requireModule(from, name, ...rest) {
    if (LARGE.test(name)) return createRequire(from)(name);
    // The unit tests run without a build.
    if (BUILT.test(name) && !this._environment.global.isUnitTest) return built(name);
    return super.requireModule(from, name, ...rest);
  }
};
