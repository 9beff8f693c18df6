// Package managers and task runners: they must pass the gate on, run every package's tests, and replay nothing.
const { ChildProcess } = require('node:child_process');
const { addPreload, addShims } = require('./environment.cjs');
const report = require('./report.cjs');

const TURBO_COMMANDS =
  /^(bin|boundaries|completion|daemon|gen|generate|info|link|login|logout|ls|prune|query|scan|telemetry|unlink|watch)$/;

/** One package's failure, which the person may excuse, must not keep the others' tests from running. */
function keepGoing(script) {
  const args = process.argv.slice(2);
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const has = (pattern) => own.some((arg) => pattern.test(arg));
  const add = (option, at = own.length) => process.argv.splice(2 + at, 0, option);
  if (/\/turbo\/bin\/turbo$/.test(script)) {
    if (has(/^[^-]/) && !TURBO_COMMANDS.test(own[0]) && !has(/^--continue/)) add('--continue');
  } else if (/\/lerna\/(dist\/)?cli\.js$/.test(script)) {
    if (/^(run|exec)$/.test(own[0]) && !has(/bail/)) add('--no-bail');
  } else if (/\/pnpm(\.[cm]?js)?$/.test(script)) {
    const runsTests = has(/^(t|test.*|run|exec)$/) && !has(/^(build|bail|--(no-)?bail.*)$/);
    if (runsTests && has(/^(-r|--recursive|-F|--filter(=.*)?)$/)) add('--no-bail', 0);
  }
}

/** Tells of a package's script that failed, since the one exit code of the whole command cannot. */
function noteFailure(child, env, folder) {
  const script = env.npm_lifecycle_event;
  const isInherited =
    script === process.env.npm_lifecycle_event && env.npm_package_name === process.env.npm_package_name;
  if (!script || isInherited || script === 'npx') return;
  const since = Date.now();
  // Before the launcher's own listener, which may end the process.
  child.prependListener('exit', (code) => {
    if (code !== 0) report.open('part')(JSON.stringify({ name: `the ${script} script`, folder, since }));
  });
}

function watchChildren() {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    // A runner that has begun meanwhile has taken the gate out of the environment.
    if (options.envPairs && process.env.NODE_OPTIONS?.includes('node-preload.cjs')) {
      const env = Object.fromEntries(options.envPairs.map((pair) => /^([^=]*)=([^]*)$/.exec(pair).slice(1)));
      addPreload(env);
      addShims(env);
      options.envPairs = Object.entries(env).map((pair) => pair.join('='));
      noteFailure(this, env, require('node:path').resolve(options.cwd ?? '.'));
    }
    return spawn.call(this, options);
  };
}

exports.joinLauncher = (script) => {
  keepGoing(script);
  watchChildren();
};
