import picomatch from 'picomatch';
import { z } from 'zod';
import { readYaml } from '../../../infra/yaml-document';
import { parsePackageJson, type PackageJson, readLeniently, Texts } from '../../workspace/dependencies/manifests';
import { word, type Call, type Recipe } from '../evidence/recipe';
import { type Project } from '../project';
import { testScripts } from '../shared-settings';
import { callsOf, type Ecosystem } from './ecosystem';

type Manager = 'npm' | 'pnpm' | 'yarn' | 'bun';

const LOCKFILES: [Manager, RegExp][] = [
  ['npm', /^(package-lock|npm-shrinkwrap)\.json$/],
  ['pnpm', /^pnpm-lock\.yaml$/],
  ['yarn', /^yarn\.lock$/],
  ['bun', /^bun\.lockb?$/],
];

/** Where `test` is missing or cannot serve, the names under which projects keep their unit tests. */
const TEST_SCRIPTS = [
  'test',
  'test:ci',
  'test:run',
  'test:unit',
  'test-unit',
  'unit',
  'tests',
  'tests-only',
  'test:node',
  'test-node',
  'test:spec',
  'test:js',
];
const WHOLE_SUITE = /^test(s|s-only|:ci|:run)?$/;
/** Another way to run the same tests, or a suite that needs more than the checkout. */
const NO_PART = /watch|cov|debug|dev|update|snap|ui|e2e|integration|browser|bench|perf|live/;
const TEST_RUNNER = /\b(jest|vitest|mocha|ava|tape?|uvu|jasmine|qunit|bun test)\b|--test\b/;
/** What cannot end, or cannot pass without a network, a browser or a daemon. A file of such a name is no program. */
const CANNOT_SERVE =
  /no test specified|--watch(All)?(?![=\w-])|(?<![\w./=-](?<!bin\/))(audit(-ci)?|karma|cypress (run|open)|wdio|docker(-compose)?|playwright test|nodemon)(?![\w./-])/;

const LINTS = /^((eslint|standard|xo|tsc|prettier|biome|oxlint|echo)\b|$)/;

const Workspaces = z.union([z.object({ packages: Texts }).transform(({ packages }) => packages), Texts]);

export const node: Ecosystem = {
  manifest: /^package\.json$/,
  runner: new RegExp(`\\b(npm|pnpm|yarn|bun) (run )?test|${TEST_RUNNER.source}`),
  tests: /(^|[/._-])(tests?|specs?|__tests__)([/._-].*)?\.[cm]?[jt]sx?$/,
  async includes(outer, folder) {
    const members = await workspacesOf(outer);
    const ignore = members.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
    const globs = members.filter((glob) => !glob.startsWith('!')).map((glob) => glob.replace(/\/$/, ''));
    return picomatch.isMatch(folder.slice(0, -1), globs.filter(Boolean), { ignore: ignore.filter(Boolean) });
  },
  async detect(project, { recipes }) {
    const manifest = parsePackageJson(await project.text('package.json')) ?? {};
    const manager = managerOf(project, manifest, recipes);
    const isBerry =
      /^yarn@[2-9]/.test(manifest.packageManager ?? '') ||
      project.has('.yarnrc.yml') ||
      (await project.text('yarn.lock')).includes('__metadata:');
    const setup = installCommand(project, manager, isBerry, recipes);
    const inEach = (script: string): string =>
      ({
        npm: `npm ${script === 'test' ? '' : 'run '}${script} --workspaces --if-present`,
        pnpm: `pnpm --recursive ${script === 'test' ? '--no-bail test' : `run ${script}`}`,
        yarn: isBerry
          ? `yarn workspaces foreach --all --topological run ${script}`
          : `npm run ${script} --workspaces --if-present`,
        bun: `bun run --filter '*' ${script}`,
      })[manager];
    const hasMembers = (await workspacesOf(project)).length > 0;
    const membersHave = async (script: string): Promise<boolean> =>
      hasMembers && !!(await project.grep(`"${script}" *:`, '*/package.json'));

    const build = manifest.scripts?.build ? `${manager} run build` : undefined;
    const scripts = testScriptsOf(manifest, recipes).map((script) => scriptCommand(manager, script, recipes));
    if (scripts.length > 0) return { setup, build, test: scripts };
    if (await membersHave('test')) {
      return {
        setup,
        build: build ?? ((await membersHave('build')) ? inEach('build') : undefined),
        test: inEach('test'),
      };
    }
    const own =
      manifest.scripts?.test?.includes('no test specified') === false
        ? scriptCommand(manager, 'test', recipes)
        : undefined;
    return { setup, build, test: own ?? (project.has(node.tests) ? runnerOf(manifest, manager) : undefined) };
  },
};

function managerOf(project: Project, { packageManager = '' }: PackageJson, recipes: Recipe[]): Manager {
  const names = LOCKFILES.map(([name]) => name);
  const locked = LOCKFILES.filter(([, lockfile]) => project.has(lockfile)).map(([name]) => name);
  const installsInCi = (name: Manager): boolean => installsWith(name, recipes).length > 0;
  return (
    names.find((name) => packageManager.startsWith(`${name}@`)) ??
    locked.find(installsInCi) ??
    locked[0] ??
    (project.has('pnpm-workspace.yaml') ? 'pnpm' : project.has('bunfig.toml') ? 'bun' : undefined) ??
    names.find(installsInCi) ??
    'npm'
  );
}

function installCommand(project: Project, manager: Manager, isBerry: boolean, recipes: Recipe[]): string {
  const isLocked = project.has(LOCKFILES.find(([name]) => name === manager)![1]);
  const inCi = installsWith(manager, recipes)[0]?.words ?? [];
  const command = {
    // Where CI does not insist on the lockfile, it may well be out of step.
    npm: isLocked && !/^i/.test(inCi[1] ?? '') ? 'npm ci' : 'npm install --no-save',
    pnpm: `pnpm install${isLocked ? ' --frozen-lockfile' : ''}`,
    yarn: `yarn install${isLocked ? (isBerry ? ' --immutable' : ' --frozen-lockfile') : ''}`,
    bun: `bun install ${isLocked ? '--frozen-lockfile' : '--no-save'}`,
  }[manager];
  return [command, ...inCi.filter((flag) => /^--(legacy-peer-deps|force|ignore-engines)$/.test(flag))].join(' ');
}

/** The calls that install the project's own dependencies, and no package by name. */
function installsWith(manager: Manager, recipes: Recipe[]): Call[] {
  return callsOf(recipes, new RegExp(`^${manager}( (ci|i|install))?( --(?!version)\\S+)*$`));
}

async function workspacesOf(project: Project): Promise<string[]> {
  const [manifest, pnpm] = await Promise.all([project.text('package.json'), project.text('pnpm-workspace.yaml')]);
  const ofPnpm = readLeniently(Workspaces, () => readYaml(pnpm));
  return [...ofPnpm, ...Workspaces.parse(parsePackageJson(manifest)?.workspaces)];
}

function testScriptsOf(manifest: PackageJson, recipes: Recipe[]): string[] {
  const { scripts = {} } = manifest;
  const whatRuns = (name: string): string => Object.values(testScripts(manifest, name)).join('\n');
  const inCi = callsOf(recipes, /^(npm|pnpm|yarn|bun) /).flatMap(({ words }) => words.slice(1, 3));
  const others = [...inCi, ...Object.keys(scripts).filter((name) => name.startsWith('test'))];
  const candidates = [...TEST_SCRIPTS, ...others.filter((name) => TEST_RUNNER.test(whatRuns(name)))].filter((name) =>
    Object.hasOwn(scripts, name),
  );
  const onlyLints = (name: string): boolean =>
    whatRuns(name)
      .split(/&&|\n/)
      .every(
        (command) =>
          LINTS.test(command.trim()) ||
          Object.hasOwn(scripts, /^(?:npm|pnpm|yarn|bun) (?:run )?(\S+)$/.exec(command.trim())?.[1] ?? ''),
      );
  const [first, ...rest] = new Set(candidates.filter((name) => !CANNOT_SERVE.test(whatRuns(name)) && !onlyLints(name)));
  if (!first || WHOLE_SUITE.test(first)) return first ? [first] : [];
  const reached = testScripts(manifest, first);
  const isAnotherPart = (name: string): boolean =>
    /^test[:-]/.test(name) && !NO_PART.test(name) && !(name in reached) && !(first in testScripts(manifest, name));
  return [first, ...rest.filter(isAnotherPart)];
}

function scriptCommand(manager: Manager, script: string, recipes: Recipe[]): string {
  // `bun test` is Bun's own runner, and not the script of that name.
  const command = `${manager} ${script === 'test' && manager !== 'bun' ? '' : 'run '}${word(script)}`;
  const [inCi] = callsOf(recipes, /^npm (run )?test\b/);
  return command === 'npm test' && inCi?.words.includes('--ignore-scripts') ? `${command} --ignore-scripts` : command;
}

/** For a project with tests and no script to run them. */
function runnerOf(manifest: PackageJson, manager: Manager): string | undefined {
  const packages = JSON.stringify([manifest.dependencies, manifest.devDependencies]);
  const runner = ['vitest', 'jest', 'mocha', 'ava'].find((name) => packages.includes(`"${name}":`));
  if (!runner) return manager === 'bun' ? 'bun test' : undefined;
  return `${{ npm: 'npx', pnpm: 'pnpm exec', yarn: 'yarn run', bun: 'bun run' }[manager]} ${runner}`;
}
