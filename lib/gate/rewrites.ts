// An install script, a build or a new test could weaken the tests in the checkout, where no diff shows it.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFails } from '../../domain/errors';
import type { GateCommands, Protection } from '../../domain/gate/gate';
import { readPlainFile } from '../workspace/git/checkout-files';
import type { WorkArea } from '../workspace/types';
import { testSideOf } from './earlier-version';

/** An install in a fixture's folder may bring these up to date. */
const LOCKFILE = /(-lock\.(json|yaml)|\.lock|go\.sum)$/;

/** Gives the watched files that are no longer as they were committed. */
type Watch = () => Promise<string[]>;

interface Watched {
  area: WorkArea;
  commit: string;
  commands: GateCommands;
  protections: Protection[];
}

/** Watches the files that protected tests ran from, and their fixtures, helpers and settings. */
export async function watchTestSide(dir: string, watched: Watched): Promise<Watch> {
  const sides = watched.protections
    .filter(({ tests }) => tests.length > 0)
    .map(async (protection) => {
      const files = await watched.area.repository.listFiles(protection.commit);
      const side = await testSideOf({ ...watched, protection }, new Set(files));
      const ranFrom = protection.tests.flatMap((test) => test.file ?? []);
      return [...ranFrom, ...files.filter((file) => side.holds(file) && !LOCKFILE.test(file))];
    });
  return watch(dir, (await Promise.all(sides)).flat(), watched);
}

/** Fixtures can be large, so only a file whose change time moved is read. */
function watch(dir: string, files: string[], { area, commit }: Watched): Watch {
  const stamps = [...new Set(files)].map((file) => ({ file, stamp: stampOf(join(dir, file)) }));
  return async () => {
    const rewritten: string[] = [];
    for (const { file, stamp } of stamps) {
      const now = stamp && stampOf(join(dir, file));
      if (now === stamp) continue;
      const content = now ? readPlainFile(join(dir, file)) : undefined;
      if (unformatted(content) !== unformatted(await area.repository.readCheckedOut(commit, file)))
        rewritten.push(file);
    }
    return rewritten;
  };
}

function stampOf(path: string): string | undefined {
  const stats = unlessFails(() => lstatSync(path));
  return stats?.isFile() ? `${stats.ino} ${stats.ctimeMs}` : undefined;
}

function unformatted(content: Buffer | undefined): string | undefined {
  return content?.toString().replace(/[\s'"`;,()]/g, '');
}
