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
const FOUND_BY_PYTEST = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;

export const python: Ecosystem = {
  manifest: /^(pyproject\.toml|setup\.(py|cfg)|manage\.py|Pipfile|tox\.ini|(.*[-_])?requirements([-_].*)?\.txt)$/,
  runner: /\b(pytest|py\.test|unittest|manage\.py test)\b/,
  tests: /(^|\/)(test[^/]*|[^/]*_test)\.py$/,
  async includes(outer, folder) {
    const inner = outer.in(folder);
    const { members } = (await readPyproject(outer)).tool.uv.workspace;
    if (picomatch.isMatch(folder.slice(0, -1), members.filter(Boolean))) return true;
    // A Django work area, or a folder with settings of its own, often has its requirements one folder up.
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
      : withAllLabels(run, runs, project);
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
  if (words.some((each) => /^(install|uninstall|show|which|add|sync|echo|rm|--version|--collect-only)$/.test(each)))
    return undefined;
  for (const [index, each] of words.entries()) {
    const [name, rest] = [posix.basename(each), words.slice(index + 1)];
    const args = rest.filter((arg, at) => !isLeftOut(arg, rest[at - 1], rest[at + 1]));
    if (words[index - 1]?.startsWith('--with')) continue;
    if (name === 'pytest' || name === 'py.test') return { start: PYTEST, args: rest, env };
    if (name === 'unittest') return { start: ['-m', 'unittest'], args, env };
    if (/^django(-admin(\.py)?)?$/.test(name) && rest[0] === 'test') return { start: ['-m', 'django'], args, env };
    const isScript = (name === 'manage.py' && rest[0] === 'test') || /^run_?tests\.py$/.test(name);
    if (isScript && project.holds(each)) return { start: [each], args, env };
  }
  return undefined;
}

/** Options of unittest and of Django's runner. */
const TAKES_VALUE = /^(-[kpst]|--(settings|configuration|pythonpath|pattern|verbosity|(exclude-)?tag))$/;

/** An option and its value go together: Django would take the 4 of `--parallel 4` for a test's name. */
function isLeftOut(arg: string, before = '', after = ''): boolean {
  if (arg.includes('$') || /^--(parallel|failfast)|^-f$/.test(arg)) return true;
  if (before === '--parallel') return /^(\d+|auto)$/.test(arg);
  return after.includes('$') && TAKES_VALUE.test(arg);
}

/** The arguments of unittest's or Django's call, with the modules that the project's other calls name. */
function withAllLabels(run: Run, runs: Run[], project: Project): string[] {
  const isLabel = (arg: string, at: number, args: string[]): boolean =>
    arg !== 'test' &&
    !TAKES_VALUE.test(args[at - 1] ?? '') &&
    [arg, arg.replaceAll('.', '/')].some((path) => project.holds(path) || project.has(`${path}.py`));
  if (run.args.includes('discover') || !run.args.some(isLabel)) return run.args;
  const alike = runs.filter(({ start, args }) => start.join() === run.start.join() && !args.includes('discover'));
  const more = alike.flatMap(({ args }) => args.filter(isLabel)).filter((label) => !run.args.includes(label));
  // Python's parser of arguments wants them side by side.
  return run.args.toSpliced(run.args.findLastIndex(isLabel) + 1, 0, ...new Set(more));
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
  const given = paths.every((each) => each.length > 0) ? paths.flat().map((path) => posix.join(path, '.')) : [];
  const { named, aside } = wholeFolders(given, project);
  // unittest finds test.py and tests.py, which pytest runs only when they are named.
  const unnamed = named.length > 0 || project.has(FOUND_BY_PYTEST) ? [] : ['-o', 'python_files=test*.py'];
  return [
    ...args.filter((arg) => KEPT_FLAGS.test(arg)),
    ...options,
    ...(marks ? ['-m', marks] : []),
    ...unnamed,
    ...[...inner, ...aside].flatMap((folder) => ['--ignore', folder]),
    ...named.filter((path) => !named.some((other) => path.startsWith(`${other}/`))),
  ];
}

/** The parts of a test folder that a project runs apart, since they need more than a checkout or hold only samples. */
const RUN_APART =
  /integration|e2e|end.to.end|functional|acceptance|system|live|remote|network|browser|slow|manual|bench|perf|fuzz|typing|mypy|pyright|downstream|examples?$|fixtures?$|data$/i;

/**
 * One call may name a part of the test folder, and leave the rest to a call that detection cannot read. The gate runs
 * the whole folder, so that neither those tests nor new ones are left out of a green result.
 */
function wholeFolders(given: string[], project: Project): { named: string[]; aside: string[] } {
  const folderOf = (path: string): string | undefined =>
    project.has(path) && !FOUND_BY_PYTEST.test(path) ? undefined : /^((?:.*?\/)??tests?)\//.exec(path)?.[1];
  const parts = [...new Set(given.flatMap((path) => folderOf(path) ?? []))].flatMap((folder) =>
    project
      .in(`${folder}/`)
      .files.filter((file) => FOUND_BY_PYTEST.test(file))
      .map((file) => `${folder}/${file.split('/')[0]}`),
  );
  const isGiven = (part: string): boolean =>
    given.some((path) => `${path}/`.startsWith(`${part}/`) || part.startsWith(`${path}/`));
  return {
    named: [...new Set(given.map((path) => folderOf(path) ?? path))],
    aside: [...new Set(parts)].filter((part) => RUN_APART.test(posix.basename(part)) && !isGiven(part)),
  };
}

/** unittest does not look into a folder that is no package. */
export function unittestStart(project: Project): string[] {
  const folder = ['tests', 'test'].find(
    (name) => project.has(new RegExp(`^${name}/test`)) && !project.has(`${name}/__init__.py`),
  );
  return folder ? ['discover', '-s', folder] : [];
}
