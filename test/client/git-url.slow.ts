import { pathToFileURL } from 'node:url';
import { expectToWorkWhenInstalledFrom, INSTALL_TIMEOUT_MS, source } from './package';

test(
  'installed from a git URL, the demo runs and the library imports with its types',
  () => expectToWorkWhenInstalledFrom(`git+${pathToFileURL(source).href}`),
  INSTALL_TIMEOUT_MS,
);
