// AVA takes no reporter, and its TAP names no files. So this listens where its own reporters do.
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const report = require('./report.cjs');

const FILE_FAILURES =
  /^(hook-failed|uncaught-exception|unhandled-rejection|internal-error|worker-failed|process-exit)$/;

const tests = new Map();

function note({ type, testFile: file, title, skip, todo, knownFailing, err }) {
  const set = (titles, status, more) => tests.set(`${file} ${titles}`, { file, titles, status, ...more });
  const details = (err?.formattedDetails ?? err?.values ?? []).map(({ label, formatted }) => `${label}\n${formatted}`);
  const message = [err?.message, ...details, err?.formattedError, err?.stack].filter(Boolean).join('\n');
  if (type === 'selected-test') set([title], skip || todo ? 'skipped' : 'failed', { message: 'The test did not end.' });
  else if (type === 'test-passed') set([title], knownFailing ? 'skipped' : 'passed');
  else if (type === 'test-failed') set([title], 'failed', { message });
  else if (FILE_FAILURES.test(type) && file && !tests.has(`${file} `)) set([], 'failed', { message, container: true });
}

exports.joinAva = async (script) => {
  const root = script.replace(/(\/ava)\/(entrypoints\/)?cli\.m?js$/, '$1');
  const { default: RunStatus } = await import(pathToFileURL(join(root, 'lib', 'run-status.js')));
  const { emitStateChange } = RunStatus.prototype;
  RunStatus.prototype.emitStateChange = function (event) {
    note(event);
    return emitStateChange.call(this, event);
  };
  process.on('exit', () => tests.size > 0 && report.end([...tests.values()]));
};
