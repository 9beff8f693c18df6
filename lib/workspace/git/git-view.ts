import { existsSync, readFileSync } from 'node:fs';
import { cp, readFile, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '../files';
import type { BareRepository } from './bare-repository';
import { viewConversions } from './conversions';
import { filtersOf } from './filters';
import { settingsText } from './git-config';
import { usesLfs } from './lfs';
import { NEVER_COMMITTED } from './staging';
import { declaredSubmodules, gitlinksOf, submoduleClone } from './submodules';
import type { WorkTree } from './work-tree';

export const BRANCH = 'septet';

/** With no filters, git would take a filtered file for changed whenever it read it, so it must not need to. */
const BY_TIME_AND_SIZE = settingsText([
  ['core.checkStat', 'minimal'],
  ['core.trustctime', 'false'],
]);

interface View {
  files: WorkTree;
  head: string;
  ignored: string[];
}

/** A new git folder for commands to use. It borrows the clone's objects and tags, and what is written to it stays in it. */
export async function writeGitView(dir: string, { files: { clone, index }, head, ignored }: View): Promise<void> {
  const fromClone = async (name: string): Promise<string> => readFile(join(clone.gitDir, name), 'utf8');
  const { settings, attributes } = await viewConversions(clone);
  const filtered = usesLfs(clone) || (await filtersOf(clone)).named.length > 0;
  const more = [settings, await submoduleSettings(clone, head), filtered ? BY_TIME_AND_SIZE : ''];
  const files: Record<string, string> = {
    config: (await fromClone('config')).replace('bare = true', 'bare = false') + more.join(''),
    'objects/info/alternates': `${join(clone.gitDir, 'objects')}\n`,
    'info/attributes': attributes,
    'info/exclude': [...NEVER_COMMITTED, ...ignored.map((path) => `/${path.replace(/[[*?\\ ]/g, '\\$&')}`), ''].join(
      '\n',
    ),
    [`refs/heads/${BRANCH}`]: `${head}\n`,
    HEAD: `ref: refs/heads/${BRANCH}\n`,
  };
  for (const name of ['shallow', 'packed-refs']) {
    if (existsSync(join(clone.gitDir, name))) files[name] = await fromClone(name);
  }
  await Promise.all(Object.entries(files).map(([name, content]) => writeAtomically(join(dir, name), content)));
  await cp(index, join(dir, 'index'), { preserveTimestamps: true });
  // Git also reads the files that are no older than the index.
  const later = new Date((await stat(index)).mtimeMs + 1000);
  if (filtered) await utimes(join(dir, 'index'), later, later);
}

/** The paths that a view was written to ignore. */
export function ignoredIn(dir: string): string[] {
  const file = join(dir, 'info/exclude');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return lines
    .filter((line) => line.startsWith('/') && !NEVER_COMMITTED.includes(line))
    .map((line) => line.slice(1).replace(/\\(.)/g, '$1'));
}

/** Shows the submodules as initialised, so that a script's `git submodule update --init` has nothing to write. */
async function submoduleSettings(clone: BareRepository, head: string): Promise<string> {
  const gitlinks = await gitlinksOf(clone, head);
  if (gitlinks.length === 0) return '';
  const declared = await declaredSubmodules(clone, head);
  return settingsText(
    gitlinks.flatMap(({ path, commit }): [string, string][] => {
      const { name = path, url = path } = declared.get(path) ?? {};
      return [
        [`submodule.${name}.url`, url],
        [`submodule.${name}.active`, 'true'],
        [`submodule.${name}.update`, submoduleClone(clone, commit) ? 'checkout' : 'none'],
      ];
    }),
  );
}
