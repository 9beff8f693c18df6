// Jest gives the code under test no `import()`, so Octokit comes through Node's own loader.
const { pathToFileURL } = require('node:url');
const { constants, runInThisContext } = require('node:vm');

const importModuleDynamically = constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;

exports.loadOctokit = () =>
  runInThisContext(`import("${pathToFileURL(require.resolve('octokit'))}")`, { importModuleDynamically });
