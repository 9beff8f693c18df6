// The gate's part of the environment. Every process that has it may report, so a runner takes it away from its tests.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const SHIMS = join(__dirname, '..', 'septet-shims');
const PRELOAD = readFileSync(join(__dirname, '..', 'preload'), 'utf8').trim();

const without = (folder, list = '') =>
  list
    .split(':')
    .filter((each) => each !== folder)
    .join(':');
const withoutPreload = (options = '') => options.replaceAll(PRELOAD, '').trim();

function set(env, values) {
  for (const [name, value] of Object.entries(values)) {
    if (value) env[name] = value;
    else delete env[name];
  }
}

exports.removeGate = (env) =>
  set(env, {
    PATH: without(SHIMS, env.PATH),
    PYTHONPATH: without(__dirname, env.PYTHONPATH),
    NODE_OPTIONS: withoutPreload(env.NODE_OPTIONS),
    SEPTET_SHIM: '',
    SEPTET_TEST_SCRIPT: '',
    SEPTET_TEST_RUNNER: '',
  });

/** Last, because Yarn's own preload must come before any other. */
exports.addPreload = (env) => set(env, { NODE_OPTIONS: `${withoutPreload(env.NODE_OPTIONS)} ${PRELOAD}`.trim() });

exports.addShims = (env) => set(env, { PATH: env.PATH && `${SHIMS}:${without(SHIMS, env.PATH)}` });
