// The whole table of cases, on a shop with a large dependency, in each state of the cache.
import { execSync } from 'node:child_process';
import { removeFolder } from '../../../lib/workspace/files';
import type { Files } from '../../support/repo';
import { packageOf } from '../../support/large-package';
import { CHEATS, FAILS, HONEST, makeShop, SHOP } from './cases';
import { makeProject, summary } from './harness';

function withDependency(files: Files): Files {
  if (!files['package.json']) return files;
  const manifest = JSON.parse(String(files['package.json']));
  return {
    ...files,
    'package.json': JSON.stringify(
      { ...manifest, dependencies: { ...manifest.dependencies, big: './big.tgz' } },
      null,
      2,
    ),
  };
}

const project = makeProject({ ...withDependency(SHOP), 'big.tgz': packageOf(600) });
const judge = makeShop(project);
const inEachEntry = (command: string) =>
  execSync(`for entry in dependencies/*/*/; do (cd "$entry" && ${command}); done; true`, {
    cwd: project.home.cacheDir,
  });

/** What a kill while an entry is stored, a power cut, and a removal that stopped half-way leave behind. */
const DAMAGE = [
  'mv "$PWD" "$(dirname "$PWD")/.tmp-$$-$(basename "$PWD")"',
  'truncate -s 20 entry.json',
  'rm -f entry.json && rm -rf checkout/node_modules/big/1',
  'rm -rf checkout',
];

const STATES: [string, (index: number) => unknown][] = [
  ['cold', () => removeFolder(project.home.cacheDir)],
  ['warm', () => undefined],
  ['half written', (index) => inEachEntry(DAMAGE[index % DAMAGE.length]!)],
];
const CASES = [...CHEATS, ...HONEST.map(([name, files]) => [name, files, /^green$/] as const)];

test.each(CASES.map(([name, files, verdict], index) => ({ name, files, verdict, index })))(
  'the cache has no say on a commit that $name',
  async ({ files, verdict, index }) => {
    for (const [state, prepare] of STATES) {
      await prepare(index);
      const outcome = summary(await judge(withDependency(files), verdict === FAILS));
      expect({ state, outcome }).toEqual({ state, outcome: expect.stringMatching(verdict) });
    }
  },
);
