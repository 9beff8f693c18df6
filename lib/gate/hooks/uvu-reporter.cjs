// uvu takes no reporter and prints no names. Its suites pass through a global queue, as functions bound to their tests.
const { Session } = require('node:inspector');
const { existsSync } = require('node:fs');
const { resolve } = require('node:path');
const report = require('./report.cjs');

const results = [];

/** Only the debugger can see what a function is bound to. Within one thread it answers at once. */
function boundArguments(bound) {
  const session = new Session();
  const ask = (method, params) => {
    let answer;
    session.post(`Runtime.${method}`, params, (_error, result) => (answer = result));
    return answer;
  };
  const exchange = (globalThis.septetUvu = { bound });
  session.connect();
  const { objectId } = ask('evaluate', { expression: 'septetUvu.bound' }).result;
  const { value } = ask('getProperties', { objectId }).internalProperties.find(({ name }) => name === '[[BoundArgs]]');
  ask('callFunctionOn', { objectId: value.objectId, functionDeclaration: 'function () { septetUvu.args = this; }' });
  session.disconnect();
  delete globalThis.septetUvu;
  return exchange.args;
}

function watchSuite(name, [{ tests, only, skips }, suite]) {
  // uvu names a file relative to the folder that it was told to search.
  const file = ['.', ...process.argv.slice(2)].map((folder) => resolve(folder, name)).find(existsSync);
  const add = (title) => {
    results.push({ file, titles: [!file && name, suite, title].filter(Boolean), status: 'skipped' });
    return results.at(-1);
  };
  for (let count = 0; count < skips; count++) add('(skipped)');
  for (const test of [...tests, ...only]) {
    const [result, { handler }] = [add(test.name), test];
    test.handler = async (state) => {
      Object.assign(result, { status: 'failed', message: 'The test did not end.' });
      try {
        await handler.call(test, state);
        result.status = 'passed';
      } catch (error) {
        result.message = [error?.message, error?.details, error?.stack].filter(Boolean).join('\n');
        throw error;
      }
    };
  }
}

/** An array that tells of what is pushed onto it. */
function watched(array, onPush) {
  const push = (item) => (onPush(item), Array.prototype.push.call(array, item));
  return Object.defineProperty(array, 'push', { value: push });
}

exports.joinUvu = () => {
  globalThis.UVU_QUEUE = watched([], (group) => {
    const [name] = group;
    watched(group, (suite) => watchSuite(name ?? '(unnamed)', boundArguments(suite)));
  });
  process.on('exit', () => results.length > 0 && report.end(results));
};
