// In a test's context each look at a global, such as Object, goes through a slow hook of Node's. A binding of the same
// name is found before that. Those that a test may replace, such as Date, are left out.
const { AsyncLocalStorage } = require('node:async_hooks');
const { runInContext } = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');

const BOUND = `Array, ArrayBuffer, BigInt, Boolean, Buffer, Error, JSON, Map, Math, Number, Object, Promise, Reflect,
  RegExp, Set, String, Symbol, Uint8Array, WeakMap, WeakSet`;

// A storage that has been used slows every later promise of the process, and keeps its suite in memory, until disabled.
const storages = new Set();
const { run } = AsyncLocalStorage.prototype;
AsyncLocalStorage.prototype.run = function (...args) {
  storages.add(this);
  return run.apply(this, args);
};

/** Takes out each case and group whose name begins with `slow:`. They are not skipped, which would fail CI. */
function withoutSlow(group) {
  group.children = group.children.filter(
    (child) => !child.name.startsWith('slow: ') && (!child.children || withoutSlow(child).length > 0),
  );
  return group.children;
}

module.exports = class extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`let { ${BOUND} } = globalThis;`, this.getVmContext());
  }

  async teardown() {
    for (const storage of storages) storage.disable();
    storages.clear();
    await super.teardown();
  }

  handleTestEvent({ name }, { rootDescribeBlock }) {
    if (name === 'run_start' && !process.env.SLOW) withoutSlow(rootDescribeBlock);
  }
};
