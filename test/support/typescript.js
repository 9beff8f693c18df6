// `node -r` this to run the programs under test/, which the build leaves out.
const { transformFileSync } = require('@swc/core');

const OPTIONS = { module: { type: 'commonjs' }, jsc: { target: 'es2022' } };

require.extensions['.ts'] = (module, file) => module._compile(transformFileSync(file, OPTIONS).code, file);
