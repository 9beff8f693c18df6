/** The folders of test/ whose suites need no server. */
const UNIT = ['domain', 'lib/gateway', 'lib/tools', 'activities', 'workflows', 'docs'];

const common = {
  roots: ['<rootDir>/test'],
  testEnvironment: '<rootDir>/test/support/environment.js',
  runtime: '<rootDir>/test/support/runtime.js',
  modulePathIgnorePatterns: ['<rootDir>/test/.*/fixtures/'],
  moduleNameMapper: { '/load-octokit\\.cjs$': '<rootDir>/test/support/forges/load-octokit.js' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
};

module.exports = {
  projects: [
    {
      ...common,
      displayName: 'unit',
      testMatch: UNIT.map((folder) => `<rootDir>/test/${folder}/**/*.test.ts`),
      globals: { isUnitTest: true },
    },
    {
      ...common,
      displayName: 'system',
      testMatch: ['**/*.test.ts', ...(process.env.SLOW ? ['**/*.slow.ts'] : [])],
      testPathIgnorePatterns: UNIT.map((folder) => `<rootDir>/test/${folder}/.*\\.test\\.ts$`),
      globalSetup: '<rootDir>/test/support/programs.ts',
    },
  ],
  globalSetup: '<rootDir>/test/support/set-up.ts',
  globalTeardown: '<rootDir>/test/support/tear-down.ts',
  testSequencer: '<rootDir>/test/support/sequencer.js',
  // A guard against hangs, not a speed goal: tests start real servers and toolchains on shared cores.
  testTimeout: 180_000,
  maxWorkers: 3,
  // Each suite leaves memory behind, and a large process takes several times as long to start a program.
  workerIdleMemoryLimit: '500MB',
};
