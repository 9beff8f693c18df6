import { posix } from 'node:path';
import { z } from 'zod';
import { readToml, table, tableOf, Text, Texts } from '../../workspace/dependencies/manifests';
import { readIni } from '../evidence/python-tools';
import { commandLine, valuesOf, type Call } from '../evidence/recipe';
import { type Project } from '../project';
import { extrasThatTestsNeed } from './python-extras';

const Table = z.record(z.string(), z.unknown()).optional().catch(undefined);
const Pyproject = z.object({
  'build-system': Table,
  project: table({ name: Text, dependencies: Texts, dynamic: Texts, 'optional-dependencies': tableOf(Texts) }),
  'dependency-groups': tableOf(Texts),
  tool: table({
    uv: table({ sources: Table, 'dev-dependencies': Texts, workspace: table({ members: Texts }) }),
    pdm: table({ 'dev-dependencies': tableOf(Texts) }),
    poetry: table({
      name: Text,
      packages: z.unknown().optional(),
      dependencies: Table,
      extras: tableOf(Texts),
      group: tableOf(z.unknown()),
    }),
  }),
});
type Pyproject = z.infer<typeof Pyproject>;

export async function readPyproject(project: Project): Promise<Pyproject> {
  return readToml(Pyproject, await project.text('pyproject.toml'));
}

/** What the tests need beside the project itself. */
interface Needs {
  extras: string[];
  groups: string[];
  /** Requirements files. */
  files: string[];
  packages: string[];
}

export interface Install {
  command(withPytest: boolean): string;
  isUv: boolean;
  /** Whether the project's own manager decides what is installed. */
  mayLackPytest: boolean;
}

/** `calls` are those of the recipe that tests the project. Whichever manager installs, it does so into `.venv`. */
export async function pythonInstall(project: Project, calls: Call[]): Promise<Install> {
  const pyproject = await readPyproject(project);
  const needs = await needsOf(project, pyproject, calls);
  const managed = managerCommand(project, pyproject, needs, calls);
  if (!managed) {
    const steps = await pipSteps(project, pyproject, needs);
    const command = (withPytest: boolean): string => {
      const last = [...steps.at(-1)!, ...(withPytest && !needs.packages.some(isPytest) ? ['pytest'] : [])];
      const installs = [...steps.slice(0, -1), last].filter((args) => args.length > 0);
      return [
        'python3 -m venv .venv',
        ...installs.map((args) => commandLine(['.venv/bin/pip', 'install', ...args])),
      ].join(' && ');
    };
    return { command, isUv: false, mayLackPytest: false };
  }
  const declared = await project.grep('^(name = )?"?[a-z0-9._-]+"?( *[=:].*)?$', '*.lock', 'Pipfile');
  const known = `${declared}${await project.text('pyproject.toml')}`.toLowerCase();
  const isUv = managed[0] === 'uv';
  const command = (withPytest: boolean): string => {
    const wanted = [...needs.packages, ...(withPytest && !needs.packages.some(isPytest) ? ['pytest'] : [])];
    const lacking = wanted.filter((spec) => !new RegExp(`(^|["' ])${nameOf(spec)}(["' <>=~[]|$)`, 'm').test(known));
    const more = lacking.length > 0 ? [commandLine(['uv', 'pip', 'install', ...lacking])] : [];
    return [commandLine(managed), ...more].join(' && ');
  };
  return { command, isUv, mayLackPytest: true };
}

const nameOf = (spec: string): string => /^[\w.-]*/.exec(spec)![0].toLowerCase().replaceAll('_', '-');
const isPytest = (spec: string): boolean => nameOf(spec) === 'pytest';

function managerCommand(
  project: Project,
  pyproject: Pyproject,
  { extras, groups }: Needs,
  calls: Call[],
): string[] | undefined {
  const { uv, poetry, pdm } = pyproject.tool;
  const each = (flag: string, names: string[]): string[] => names.flatMap((name) => [flag, name]);
  const others = groups.filter((name) => name !== 'dev');
  const isWorkspace = uv.workspace.members.length > 0;
  if (project.has('uv.lock') || isWorkspace || uv.sources || uv['dev-dependencies'].length > 0) {
    const isFrozen = calls.some(({ words }) => words[0] === 'uv' && words.includes('--frozen'));
    const lock = project.has('uv.lock') ? [isFrozen ? '--frozen' : '--locked'] : [];
    return [
      'uv',
      'sync',
      ...lock,
      ...(isWorkspace ? ['--all-packages'] : []),
      ...each('--extra', extras),
      ...each('--group', others),
    ];
  }
  if (project.has('poetry.lock') || poetry.dependencies || Object.keys(poetry.group).length > 0) {
    const module = (poetry.name || pyproject.project.name).toLowerCase().replace(/[.-]/g, '_');
    // Poetry fails where it finds no package of the project's name to install.
    const hasRoot = poetry.packages || [module, `${module}.py`, `src/${module}`].some((path) => project.holds(path));
    return [
      'poetry',
      'install',
      ...(hasRoot ? [] : ['--no-root']),
      ...each('--extras', extras),
      ...each('--with', groups),
    ];
  }
  if (project.has('pdm.lock') || Object.keys(pdm['dev-dependencies']).length > 0) {
    return ['pdm', 'install', ...(project.has('pdm.lock') ? ['--frozen-lockfile'] : []), ...each('--group', extras)];
  }
  return project.has('Pipfile') ? ['pipenv', project.has('Pipfile.lock') ? 'sync' : 'install', '--dev'] : undefined;
}

/** The arguments of each `pip install`. */
async function pipSteps(project: Project, pyproject: Pyproject, needs: Needs): Promise<string[][]> {
  const { extras, groups, files, packages } = needs;
  const texts = await Promise.all(files.map((file) => project.text(file)));
  // One requirement with a hash makes pip want a hash for all that the same call installs.
  const hashed = files.filter((_file, index) => texts[index]!.includes('--hash='));
  const itself = extras.length > 0 ? `.[${extras.join(',')}]` : '.';
  return [
    // Dependency groups came with pip 25.1, which is newer than what most Pythons bring.
    groups.length > 0 ? ['--upgrade', 'pip'] : [],
    ...hashed.map((file) => ['-r', file]),
    [
      ...files.filter((file) => !hashed.includes(file)).flatMap((file) => ['-r', file]),
      ...(isPackage(project, pyproject) ? ['-e', itself] : []),
      ...(isPackage(project, pyproject) ? [] : dependenciesOf(pyproject, extras)),
      ...groups.flatMap((name) => ['--group', name]),
      ...packages,
    ],
  ];
}

/** An application may have a `[project]` table and yet nothing that setuptools could install. */
function isPackage(project: Project, pyproject: Pyproject): boolean {
  if (project.has('setup.py') || pyproject['build-system']) return true;
  const tops = project.files.flatMap((file) => /^([^/]+)(\/.*)?\.py$/.exec(file)?.[1] ?? []);
  const modules = new Set(
    tops.filter((name) => !/^(\.|test|conftest|docs?$|examples?$|scripts$|tools$|noxfile)/.test(name)),
  );
  return !!pyproject.project.name && (modules.has('src') || modules.size <= 1);
}

function dependenciesOf({ project }: Pyproject, extras: string[]): string[] {
  return [...project.dependencies, ...extras.flatMap((name) => project['optional-dependencies'][name] ?? [])];
}

const TEST_NAME = /^(tests?|testing)$/;
/** What recipes install in order to install, lint or report. */
const TOOLING =
  /^(pip|setuptools|wheel|build|twine|virtualenv|uv|poetry|pdm|hatch|flit|pipenv|(tox|nox)(-.*)?|coveralls|codecov|pre-commit|sphinx.*)$/;
/** Every option but the known switches: a value that passed for a package would be a stranger's, from PyPI. */
const TAKES_VALUE =
  /^(-[Ccefirt]|--(?!(upgrade|quiet|verbose|user|system|pre|force-reinstall|ignore-installed|prefer-binary|require-hashes|break-system-packages|disable-.*|no-(?!binary).*)$)[\w-]+)$/;

async function needsOf(project: Project, pyproject: Pyproject, calls: Call[]): Promise<Needs> {
  const extras = await extrasOf(project, pyproject);
  const groups = Object.keys({ ...pyproject['dependency-groups'], ...pyproject.tool.poetry.group });
  const said = needsIn(calls, project, [...extras.keys()], groups);
  const saysEnough = Object.values(said).some((list) => list.length > 0);
  // A `dev` list also holds linters and what the documents need, so it is the last resort.
  const forTests = (names: string[], nameIn = (name: string): string => name): string[] => {
    const named = names.filter((name) => TEST_NAME.test(nameIn(name)));
    return named.length > 0 || saysEnough
      ? named
      : names.filter((name) => /^(dev|develop(ment)?|local)$/.test(nameIn(name)));
  };
  const requirements = project.files.filter((file) => /^(\w+[-_/])?requirements([-_/.]\w+)?\.txt$/.test(file));
  const purposeOf = (file: string): string => file.replace(/[-_/.]?requirements[-_/.]?|\.?txt$/g, '');
  const union = (...lists: string[][]): string[] => [...new Set(lists.flat())];
  const chosenExtras = union(said.extras, forTests([...extras.keys()]));
  const base = requirements.filter((file) => /^(base|common|)$/.test(purposeOf(file)));
  return {
    extras: union(chosenExtras, await extrasThatTestsNeed(project, extras, chosenExtras)),
    groups: union(said.groups, forTests(groups)),
    files: union(
      saysEnough && isPackage(project, pyproject) ? [] : base,
      said.files,
      said.files.length > 0 ? [] : forTests(requirements, purposeOf),
    ),
    packages: union(said.packages),
  };
}

function needsIn(calls: Call[], project: Project, extras: string[], groups: string[]): Needs {
  const installs = calls
    .map(({ words }) => words)
    .filter((words) => /\b(pip3? install|uv (sync|run)|(poetry|pdm) install)\b/.test(words.join(' ')));
  const words = installs.flat().flatMap((each) => (/^-r./.test(each) ? ['-r', each.slice(2)] : each));
  const listed = (...flags: string[]): string[] => valuesOf(words, ...flags).flatMap((value) => value.split(/[, ]+/));
  const inBrackets = words.flatMap((each) => /^\.\/?\[(.*)\]$/.exec(each)?.[1]!.split(/, */) ?? []);
  const named = [...inBrackets, ...listed('--extra', '--extras', '-E')];
  const specs = installs
    .filter((install) => install.some((each) => /(^|\/)pip3?$/.test(each)))
    .map((install) => install.slice(install.indexOf('install') + 1))
    .flatMap((args) => args.filter((_arg, at) => !TAKES_VALUE.test(args[at - 1] ?? '')));
  return {
    extras: words.includes('--all-extras') ? extras : named.filter((name) => extras.includes(name)),
    groups: listed('--group', '--with').filter((name) => groups.includes(name)),
    files: listed('-r', '--requirement')
      .map(posix.normalize)
      .filter((file) => project.has(file)),
    packages: specs.filter(
      (spec) => /^[a-z][\w.-]*(\[.*\])? *([<>=!~;][^$]*)?$/i.test(spec) && !TOOLING.test(nameOf(spec)),
    ),
  };
}

/** The project's extras, each with its requirements. */
async function extrasOf(project: Project, pyproject: Pyproject): Promise<Map<string, string[]>> {
  const [setupCfg, setupPy] = await Promise.all([project.text('setup.cfg'), project.text('setup.py')]);
  const [inSetupPy = ''] = /extras(_require)?["']? *[=:] *(\{|dict\()[^]*/i.exec(setupPy) ?? [];
  const entries = inSetupPy
    .split(/\}|^\s*\),?$/m)[0]!
    .matchAll(/([\w-]+)["']? *[=:] *(\[[^]*?\](?!["'<>=~])|[a-z_]+\b(?!\())/gi);
  return new Map([
    ...[...entries].map(([, name, list]) => [name!, list!.match(/(?<=["'])\w[^"']*(?=["'])/g) ?? []] as const),
    ...(readIni(setupCfg).get('options.extras_require') ?? []),
    ...Object.entries({ ...pyproject.tool.poetry.extras, ...pyproject.project['optional-dependencies'] }),
  ]);
}
