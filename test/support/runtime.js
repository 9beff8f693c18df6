// Jest loads every module anew for each suite. Those below are loaded once for each of its processes, so no test may
// mock a part of one.
const { createRequire } = require('node:module');
const { default: Runtime } = require('jest-runtime');

/** Loading them takes longer than most suites do. */
const LARGE =
  /^(@anthropic-ai|@modelcontextprotocol|@temporalio|fast-check|graphql|openai|pg|playwright-core|undici|yaml|zod)(\/|$)/;

let spawner;

/** Jest's processes are as large as a worker, so they start git as a worker does. */
function builtSpawner() {
  if (!spawner) (spawner = require('../../dist/infra/spawner')).delegatePrograms();
  return spawner;
}

module.exports = class extends Runtime {
  requireModule(from, name, ...rest) {
    if (LARGE.test(name)) return createRequire(from)(name);
    // The unit tests run without a build.
    if (name?.endsWith('/spawner') && !from.endsWith('.test.ts') && !this._environment.global.isUnitTest)
      return builtSpawner();
    return super.requireModule(from, name, ...rest);
  }
};
