// In a test's context each look at a global, such as Object, goes through a slow hook of Node's. A binding of the same
// name is found before that. Those that a test may replace, such as Date, are left out.
const { runInContext } = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');

const BOUND = `Array, ArrayBuffer, BigInt, Boolean, Buffer, Error, JSON, Map, Math, Number, Object, Promise, Reflect,
  RegExp, Set, String, Symbol, Uint8Array, WeakMap, WeakSet`;

module.exports = class extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`let { ${BOUND} } = globalThis;`, this.getVmContext());
  }
};
