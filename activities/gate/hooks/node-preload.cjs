// Loaded into every Node process of a test command. In a test runner, it adds the gate's reporter.
const { readFileSync, realpathSync, statSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');

const reporter = (name) => join(__dirname, name);

const RUNNERS = [
  {
    script: /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/,
    args: ['--reporters=default', `--reporters=${reporter('jest-reporter.cjs')}`],
  },
  { script: /\/vitest\/vitest\.mjs$/, args: ['--reporter=default', `--reporter=${reporter('vitest-reporter.mjs')}`] },
  { script: /\/mocha\/bin\/_?mocha(\.js)?$/, args: ['--reporter', reporter('mocha-reporter.cjs')] },
];

function scriptPath() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return '';
  }
}

/** Node has read its options by now, and wants a destination for each reporter once there are several. */
function restartWithReporter() {
  const toStdout = (name) => [`--test-reporter=${name}`, '--test-reporter-destination=stdout'];
  const options = [
    ...toStdout(pathToFileURL(reporter('node-test-reporter.cjs'))),
    ...(hasOption('--test-reporter') ? [] : ['--test-reporter=spec']),
    ...(hasOption('--test-reporter-destination') ? [] : ['--test-reporter-destination=stdout']),
  ];
  const args = [...options, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, SEPTET_TEST_RUNNER: String(process.pid) };
  process.exit(require('node:child_process').spawnSync(process.execPath, args, { stdio: 'inherit', env }).status ?? 1);
}

function hasOption(name) {
  const options = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(' ')];
  return options.some((option) => option === name || option.startsWith(`${name}=`));
}

function usesNodeTest(script) {
  const isOwnFile = script && !script.includes('/node_modules/') && statSync(script).isFile();
  return isOwnFile && /['"]node:test['"]/.test(readFileSync(script, 'utf8'));
}

/** Whether a path, or a stack frame, is in the tests or in a package rather than in the code under test. */
function isOutsideSource(place) {
  const inProject = place.split(process.cwd()).at(-1).split(pathToFileURL(process.cwd()).pathname).at(-1);
  return /node_modules|[/._-](tests?|specs?)[/._-]/.test(inProject);
}

/** A test file that exits with 0 passes, however many of its tests never ran. A plain script may end itself so. */
function failOnEarlyExit() {
  const { exit } = process;
  process.exit = (code) => {
    const caller = new Error().stack.split('\n')[2] ?? '';
    const plainScript = !process.moduleLoadList.includes('NativeModule internal/test_runner/harness');
    const endsItself = plainScript && isOutsideSource(caller);
    if (Number(code ?? process.exitCode ?? 0) !== 0 || caller.includes('node:') || endsItself) exit.call(process, code);
    console.error(`process.exit(0) ended the tests early,${caller.replace(/^\s+/, ' ')}`);
    process.removeAllListeners('exit');
    exit.call(process, 1);
  };
}

function joinRunner() {
  const script = scriptPath();
  const runner = RUNNERS.find((each) => each.script.test(script));
  if (!runner && !hasOption('--test') && !usesNodeTest(script)) {
    if (process.env.SEPTET_TEST_SCRIPT || script.includes('/node_modules/') || !isOutsideSource(script)) return;
    process.env.SEPTET_TEST_SCRIPT = script;
    return failOnEarlyExit();
  }
  // Runners that the tests themselves start are no part of the report.
  delete process.env.SEPTET_REPORTING;
  if (!runner) restartWithReporter();
  const optionsEnd = process.argv.indexOf('--');
  process.argv.splice(optionsEnd === -1 ? process.argv.length : optionsEnd, 0, ...runner.args);
}

function main() {
  if (process.env.SEPTET_REPORTING) joinRunner();
  else if (process.env.SEPTET_TEST_RUNNER === String(process.ppid)) {
    if (hasOption('--test')) process.env.SEPTET_TEST_RUNNER = String(process.pid);
    else failOnEarlyExit();
  }
}

// A worker thread loads this too, and its exit ends only itself.
if (require('node:worker_threads').isMainThread) main();
