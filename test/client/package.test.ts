import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, expectToWorkWhenInstalledFrom, INSTALL_TIMEOUT_MS, run, source } from './package';

test(
  'installed from npm pack, the demo runs and the library imports with its types',
  async () => {
    symlinkSync(join(CHECKOUT, 'node_modules'), join(source, 'node_modules'));
    // The copy holds the build. The install from a git URL is the one that builds.
    await run(source, ['npm', 'pack', '--ignore-scripts']);
    await expectToWorkWhenInstalledFrom(
      join(
        source,
        readdirSync(source).find((name) => name.endsWith('.tgz'))!,
      ),
    );
  },
  INSTALL_TIMEOUT_MS,
);
