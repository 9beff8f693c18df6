module.exports = {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['/node_modules/', '/fixtures/'],
  modulePathIgnorePatterns: ['<rootDir>/test/.*/fixtures/'],
  globalSetup: '<rootDir>/test/support/build-supervisor.js',
  testSequencer: '<rootDir>/test/support/sequencer.js',
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // A guard against hangs, not a speed goal: tests start real servers and toolchains on shared cores.
  testTimeout: 180_000,
  maxWorkers: 3,
};
