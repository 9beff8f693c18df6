import picomatch from 'picomatch';
import { posix } from 'node:path';
import { pythonToolRecipes } from '../evidence/python-tools';
import { commandLine, valuesOf, type Call, type Recipe } from '../evidence/recipe';
import type { Project } from '../project';
import type { Ecosystem } from './ecosystem';
import { pythonInstall, readPyproject } from './python-install';

/** A call of a test runner, as arguments for `python`. */
interface Run {
  start: string[];
  args: string[];
  env: Call['env'];
}

const PYTEST = ['-m', 'pytest'];

export const python: Ecosystem = {
  manifest: /^(pyproject\.toml|setup\.(py|cfg)|manage\.py|Pipfile|tox\.ini|(.*[-_])?requirements([-_].*)?\.txt)$/,
  runner: /\b(pytest|py\.test|unittest|manage\.py test)\b/,
  tests: /(^|\/)(test[^/]*|[^/]*_test)\.py$/,
  async includes(outer, folder) {
    const inner = outer.in(folder);
    const { members } = (await readPyproject(outer)).tool.uv.workspace;
    if (picomatch.isMatch(folder.slice(0, -1), members)) return true;
    // A Django site, or a folder with settings of its own, often has its requirements one folder up.
    const saysWhatItNeeds = inner.has(/^(setup\.py|Pipfile|[^/]*requirements[^/]*\.txt|requirements\/.*)$/);
    return !saysWhatItNeeds && !/^\[(project|tool\.poetry)\]/m.test(await inner.text('pyproject.toml'));
  },
  async detect(project, { recipes: others, inner }) {
    const own = await pythonToolRecipes(project);
    const recipes = [...own, ...others];
    const runsIn = (recipe: Recipe): Run[] => recipe.calls.flatMap((call) => runOf(call, project) ?? []);
    const testing = recipes.find((recipe) => runsIn(recipe).length > 0);
    // CI may split one suite over several jobs.
    const runs = (testing && own.includes(testing) ? [testing] : recipes).flatMap(runsIn);
    // A task runner leaves the install to whoever calls it.
    const callers = others.filter(({ calls }) =>
      calls.some(({ words }) => /^(make|just|task) .*test/.test(words.join(' '))),
    );
    const calls = [testing ?? [], callers.slice(0, 1)].flat().flatMap((recipe) => recipe.calls);

    const install = await pythonInstall(project, calls);
    const run = runs[0] ?? (await usualRun(project, install.mayLackPytest));
    const isPytest = run.start === PYTEST;
    const setup = install.command(isPytest);
    if (!project.has(python.tests)) return { setup };
    const args = isPytest
      ? pytestArgs(
          runs.filter(({ start }) => start === PYTEST),
          project,
          inner,
        )
      : run.args;
    const program = install.isUv
      ? ['uv', 'run', ...(isPytest ? ['pytest'] : ['python', ...run.start])]
      : ['.venv/bin/python', ...run.start];
    // At the root the sandbox has entered the environment already.
    const entered = (command: string): string => (project.folder ? `. .venv/bin/activate && ${command}` : command);
    const build = generatorsIn(others, project).join(' && ');
    return { setup, build: build && entered(build), test: entered(commandLine([...program, ...args], run.env)) };
  },
};

/** The scripts with which CI makes what the tests read. Each may lack a program of CI's, and then the tests will tell. */
function generatorsIn(recipes: Recipe[], project: Project): string[] {
  const tests = ({ words }: Call): boolean =>
    /\b(tox|nox|pytest|unittest)\b/.test(words.join(' ')) && !words.includes('install');
  const { calls = [] } = recipes.find((recipe) => recipe.calls.some(tests)) ?? {};
  return calls
    .slice(0, calls.findIndex(tests))
    .map(({ words }) => words)
    .filter((words) => {
      const script = /^(python3?|(ba)?sh)$/.test(words[0]!) ? words[1] : words[0];
      return !!script && /generate|compile/.test(script) && project.holds(script) && !words.join('').includes('$');
    })
    .map((words) => `{ ${commandLine(words)} || true; }`);
}

function runOf({ words, env }: Call, project: Project): Run | undefined {
  if (words.some((each) => /^(install|add|sync|echo|rm)$/.test(each))) return undefined;
  for (const [index, each] of words.entries()) {
    const [name, rest] = [posix.basename(each), words.slice(index + 1)];
    const args = rest.filter((arg) => !arg.includes('$') && !/^--(parallel|failfast)|^-f$/.test(arg));
    if (words[index - 1]?.startsWith('--with')) continue;
    if (name === 'pytest' || name === 'py.test') return { start: PYTEST, args: rest, env };
    if (name === 'unittest') return { start: ['-m', 'unittest'], args, env };
    if (/^django(-admin(\.py)?)?$/.test(name) && rest[0] === 'test') return { start: ['-m', 'django'], args, env };
    const isScript = (name === 'manage.py' && rest[0] === 'test') || /^run_?tests\.py$/.test(name);
    if (isScript && project.holds(each)) return { start: [each], args, env };
  }
  return undefined;
}

/** Where nothing says how the project is tested. */
async function usualRun(project: Project, mayLackPytest: boolean): Promise<Run> {
  const script = project.files.find((file) => /^([^/]+\/)?(manage|run_?tests)\.py$/.test(file));
  const usesPytest = (pattern: string): Promise<string> =>
    project.grep(pattern, '*.toml', '*.lock', '*.txt', '*.cfg', '*.ini', 'setup.py', 'Pipfile', '*test*.py');
  if (script && !(await usesPytest(script.endsWith('manage.py') ? 'pytest[-_.]django' : 'pytest'))) {
    // Django looks for tests under the folder that it is given.
    const args = script.endsWith('manage.py') ? ['test', ...(script.includes('/') ? [posix.dirname(script)] : [])] : [];
    return { start: [script], args, env: {} };
  }
  if (!mayLackPytest || (await usesPytest('pytest|^def test'))) return { start: PYTEST, args: [], env: {} };
  return { start: ['-m', 'unittest'], args: unittestStart(project), env: {} };
}

const KEPT_FLAGS = /^--(doctest-modules|nomigrations|no-migrations)$/;
const KEPT_OPTIONS = [
  '-c',
  '-o',
  '--ds',
  '--dc',
  '--import-mode',
  '--doctest-glob',
  '--asyncio-mode',
  '--ignore',
  '--deselect',
];

/** Of the project's own calls, what decides which tests run and how they load. Reports and coverage are left out. */
function pytestArgs(runs: Run[], project: Project, inner: string[]): string[] {
  const [{ args } = { args: [] }] = runs;
  const options = KEPT_OPTIONS.flatMap((flag) => valuesOf(args, flag).flatMap((value) => [flag, value]));
  const [marks] = valuesOf(args, '-m').filter((expression) => expression.startsWith('not '));
  const isValue = (before = ''): boolean =>
    KEPT_OPTIONS.includes(before) || /^(-[kmp]|--(cov|rootdir).*)$/.test(before);
  // A package is often named where it is installed: `{envsitepackagesdir}/shop`, or `--pyargs shop`.
  const inCheckout = (arg: string): string[] => {
    const path = arg.replace(/^\$\/(?=\w)/, '');
    return [path, `src/${path}`].filter((each) => project.holds(each)).slice(0, 1);
  };
  const paths = runs.map((run) => run.args.filter((_arg, at) => !isValue(run.args[at - 1])).flatMap(inCheckout));
  const named = paths.every((each) => each.length > 0)
    ? [...new Set(paths.flat().map((path) => posix.join(path, '.')))]
    : [];
  // unittest finds test.py and tests.py, which pytest runs only when they are named.
  const unnamed =
    named.length > 0 || project.has(/(^|\/)(test_[^/]*|[^/]*_test)\.py$/) ? [] : ['-o', 'python_files=test*.py'];
  return [
    ...args.filter((arg) => KEPT_FLAGS.test(arg)),
    ...options,
    ...(marks ? ['-m', marks] : []),
    ...unnamed,
    ...inner.flatMap((folder) => ['--ignore', folder]),
    ...named.filter((path) => !named.some((other) => path.startsWith(`${other}/`))),
  ];
}

/** unittest does not look into a folder that is no package. */
export function unittestStart(project: Project): string[] {
  const folder = ['tests', 'test'].find(
    (name) => project.has(new RegExp(`^${name}/test`)) && !project.has(`${name}/__init__.py`),
  );
  return folder ? ['discover', '-s', folder] : [];
}
