// Loaded into every Node process of a test command. In a test runner, it adds the gate's reporter.
const { realpathSync } = require('node:fs');
const { join } = require('node:path');

const reporter = (name) => join(__dirname, name);

const RUNNERS = [
  {
    script: /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/,
    args: ['--reporters=default', `--reporters=${reporter('jest-reporter.cjs')}`],
  },
  { script: /\/vitest\/vitest\.mjs$/, args: ['--reporter=default', `--reporter=${reporter('vitest-reporter.mjs')}`] },
  { script: /\/mocha\/bin\/_?mocha(\.js)?$/, args: ['--reporter', reporter('mocha-reporter.cjs')] },
];

/** Runners that the tests themselves start are no part of the report. */
function stopReporting() {
  const { SEPTET_REPORTING, NODE_OPTIONS = '' } = process.env;
  process.env.NODE_OPTIONS = NODE_OPTIONS.replace(SEPTET_REPORTING, `--require ${JSON.stringify(__filename)}`);
  delete process.env.SEPTET_REPORTING;
}
exports.stopReporting = stopReporting;

function scriptPath() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return '';
  }
}

/** Node wants a destination for every reporter once there are several, and has read its options by now. */
function restartWithDestination() {
  const args = ['--test-reporter-destination=stdout', ...process.execArgv, ...process.argv.slice(1)];
  const { status } = require('node:child_process').spawnSync(process.execPath, args, { stdio: 'inherit' });
  process.exit(status ?? 1);
}

/** `node --test` takes a file that exits with 0 for a file that passed, however many of its tests never ran. */
function failOnEarlyExit() {
  const { exit } = process;
  process.exit = (code) => {
    const caller = new Error().stack.split('\n')[2] ?? '';
    const plainScript = !process.moduleLoadList.includes('NativeModule internal/test_runner/harness');
    const endsItself = plainScript && decodeURI(caller).includes(scriptPath());
    if (Number(code ?? process.exitCode ?? 0) !== 0 || caller.includes('node:') || endsItself) exit.call(process, code);
    console.error(`process.exit(0) ended the tests early,${caller.replace(/^\s+/, ' ')}`);
    process.removeAllListeners('exit');
    exit.call(process, 1);
  };
}

function joinRunner() {
  const hasOption = (name) => process.execArgv.some((arg) => arg === name || arg.startsWith(`${name}=`));
  if (hasOption('--test-reporter') && !hasOption('--test-reporter-destination')) restartWithDestination();
  if (hasOption('--test')) {
    process.env.SEPTET_TEST_RUNNER = String(process.pid);
    return stopReporting();
  }
  const script = scriptPath();
  const runner = RUNNERS.find((each) => each.script.test(script));
  if (!runner) return;
  const optionsEnd = process.argv.indexOf('--');
  process.argv.splice(optionsEnd === -1 ? process.argv.length : optionsEnd, 0, ...runner.args);
  stopReporting();
}

if (process.env.SEPTET_REPORTING) joinRunner();
else if (process.env.SEPTET_TEST_RUNNER === String(process.ppid)) failOnEarlyExit();
