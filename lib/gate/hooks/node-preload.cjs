// Loaded into every Node process of a test command. In a test runner, it adds the gate's reporter.
const { readFileSync, realpathSync, statSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { addPreload, removeGate } = require('./environment.cjs');

const reporter = (name) => join(__dirname, name);

const RUNNERS = [
  {
    script: /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/,
    join: () => addArguments('--reporters=default', `--reporters=${reporter('jest-reporter.cjs')}`),
  },
  {
    script: /\/vitest\/vitest\.mjs$/,
    join: () => addArguments('--reporter=default', `--reporter=${reporter('../node_modules/vitest-reporter.mjs')}`),
  },
  { script: /\/mocha\/bin\/_?mocha(\.js)?$/, join: () => addArguments('--reporter', reporter('mocha-reporter.cjs')) },
  {
    script: /\/jasmine\/bin\/jasmine\.js$/,
    join: () => addArguments(`--reporter=${reporter('jasmine-reporter.cjs')}`),
  },
  { script: /\/ava\/(entrypoints\/)?cli\.m?js$/, join: (script) => require('./ava-reporter.cjs').joinAva(script) },
  { script: /\/borp\/borp\.js$/, join: () => require('./node-test-reporter.cjs').joinRun() },
  { script: /\/uvu\/bin\.js$/, join: () => require('./uvu-reporter.cjs').joinUvu() },
];

/** These print TAP, when asked. The gate stays in their environment until they do, since some start themselves anew. */
const TAP_RUNNERS = [
  { script: /\/(tape\/bin\/tape|qunit\/bin\/qunit\.js)$/, args: [] },
  { script: /\/tap\/(bin\/run\.js|dist\/esm\/run\.mjs)$/, args: ['--reporter=tap'] },
  { script: /\/lab\/bin\/lab$/, args: process.argv.some((arg) => /^(-r|--reporter)$/.test(arg)) ? [] : ['-r', 'tap'] },
];

function addArguments(...args) {
  const optionsEnd = process.argv.indexOf('--');
  process.argv.splice(optionsEnd === -1 ? process.argv.length : optionsEnd, 0, ...args);
}

function scriptPath() {
  try {
    // nyc before 15 runs every script through a wrapper, which takes the script as an argument.
    const isWrapped = /node-spawn-wrap-[^/]+\/[^/]+$/.test(process.argv[1]);
    return realpathSync(isWrapped ? process.argv.slice(2).find((arg) => !arg.startsWith('-')) : process.argv[1]);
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
  removeGate(process.env);
  const env = { ...process.env, SEPTET_TEST_RUNNER: String(process.pid) };
  addPreload(env);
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

function joinCommand() {
  const script = scriptPath();
  const runner = RUNNERS.find((each) => each.script.test(script));
  const tapRunner = TAP_RUNNERS.find((each) => each.script.test(script));
  if (runner) {
    removeGate(process.env);
    runner.join(script);
  } else if (tapRunner) {
    addArguments(...tapRunner.args);
    require('./tap.cjs').recordTap();
  } else if (hasOption('--test') || usesNodeTest(script)) restartWithReporter();
  else if (/\/(node_modules|\.yarn)\/|\/(npm-cli|pnpm|yarn)(\.[cm]?js)?$/.test(script)) {
    require('./launchers.cjs').joinLauncher(script);
  } else if (isOutsideSource(script)) {
    require('./tap.cjs').recordTap();
    if (!process.env.SEPTET_TEST_SCRIPT) failOnEarlyExit();
    process.env.SEPTET_TEST_SCRIPT = script;
  }
}

function main() {
  const { SEPTET_TEST_RUNNER: runner, TAP_CHILD_ID: tapChild } = process.env;
  if (!runner && !tapChild) return joinCommand();
  const isRunnersChild = runner === String(process.ppid);
  if (isRunnersChild && hasOption('--test')) process.env.SEPTET_TEST_RUNNER = String(process.pid);
  else {
    removeGate(process.env);
    if (isRunnersChild) failOnEarlyExit();
  }
}

// A worker thread loads this too, and its exit ends only itself.
if (require('node:worker_threads').isMainThread) main();
