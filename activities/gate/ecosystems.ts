import type { GateCommands } from '../../domain/gate';
import { parsePackageJson } from './package-json';

/** A commit, as far as detection looks at it. */
export interface Project {
  files: string[];
  /** The text of a file at the root, for those that `MANIFESTS` lists. */
  text(file: string): string;
}

export const MANIFESTS = /^(package\.json|pyproject\.toml|setup\.(py|cfg)|tox\.ini|yarn\.lock|.*requirements.*\.txt)$/;

type Detected = Pick<GateCommands, 'setup' | 'build' | 'test'> | undefined;

function node({ files, text }: Project): Detected {
  if (!files.includes('package.json')) return undefined;
  const { scripts = {}, packageManager = '', workspaces } = parsePackageJson(text('package.json')) ?? {};
  const uses = (name: string, lockfile: string): boolean =>
    packageManager
      ? packageManager.startsWith(`${name}@`)
      : files.includes(lockfile) && !files.includes('package-lock.json');
  const manager = uses('pnpm', 'pnpm-lock.yaml') ? 'pnpm' : uses('yarn', 'yarn.lock') ? 'yarn' : 'npm';
  const setup = {
    npm: files.some((file) => /^(package-lock|npm-shrinkwrap)\.json$/.test(file)) ? 'npm ci' : 'npm install --no-save',
    pnpm: `pnpm install${files.includes('pnpm-lock.yaml') ? ' --frozen-lockfile' : ''}`,
    yarn: `yarn install ${text('yarn.lock').includes('__metadata:') ? '--immutable' : '--frozen-lockfile'}`,
  }[manager];
  const build = scripts.build ? `${manager} run build` : undefined;
  if (scripts.test && !scripts.test.includes('no test specified')) return { setup, build, test: `${manager} test` };
  if (manager === 'npm' && workspaces) return { setup, build, test: 'npm test --workspaces --if-present' };
  if (manager === 'pnpm' && files.includes('pnpm-workspace.yaml'))
    return { setup, build, test: 'pnpm --recursive test' };
  return { setup, build };
}

function python({ files, text }: Project): Detected {
  const hasTests = files.some((file) => /(^|\/)(test[^/]*|[^/]*_test)\.py$/.test(file));
  const [pyproject, setupCfg] = [text('pyproject.toml'), text('setup.cfg')];
  const requirements = files.filter((file) =>
    /^(requirements([-_/](dev|tests?|testing|base))?|(dev|tests?)[-_/]requirements)\.txt$/.test(file),
  );
  const installable = files.includes('setup.py') || /^\[(build-system|project|tool\.poetry)\]/m.test(pyproject);
  if (!installable && !pyproject && requirements.length === 0) return undefined;

  const extras = `${section(pyproject, 'project.optional-dependencies')}${section(setupCfg, 'options.extras_require')}`;
  const setupPyExtras = /extras_require[^]*/.exec(text('setup.py'))?.[0] ?? '';
  const named = (declarations: string): string | undefined =>
    ['test', 'tests', 'testing', 'dev'].find((name) =>
      new RegExp(`(^|["'])${name}["']? *[=:]`, 'm').test(declarations),
    );
  const [extra, group] = [named(`${extras}${setupPyExtras}`), named(section(pyproject, 'dependency-groups'))];

  if (files.includes('uv.lock')) {
    const setup = `uv sync --locked${extra ? ` --extra ${extra}` : ''}${group && group !== 'dev' ? ` --group ${group}` : ''}`;
    const runner = pyproject.includes('pytest') ? 'pytest' : `python -m unittest${unittestStart(files)}`;
    return { setup, test: hasTests ? `uv run ${runner}` : undefined };
  }
  const packages = [
    ...requirements.map((file) => `-r ${file}`),
    ...(installable && isPackage(files, pyproject) ? [extra ? `-e '.[${extra}]'` : '-e .'] : []),
    ...(group ? [`--group ${group}`] : []),
    'pytest',
  ];
  // Dependency groups came with pip 25.1, which is newer than what most Pythons bring.
  const upgrade = group ? ' && .venv/bin/pip install --upgrade pip' : '';
  return {
    setup: `python3 -m venv .venv${upgrade} && .venv/bin/pip install ${packages.join(' ')}`,
    test: hasTests ? `.venv/bin/python -m pytest${pytestStart(files)}` : undefined,
  };
}

/** An application may have a `[project]` table and yet nothing that setuptools could install. */
function isPackage(files: string[], pyproject: string): boolean {
  return (
    files.includes('setup.py') ||
    /^\[build-system\]|^(dependencies *= *\[\s*[^\]\s]|\[project\.optional)/m.test(pyproject) ||
    files.some((file) => file.startsWith('src/'))
  );
}

function section(text: string, name: string): string {
  return text.split(/^(?=\[)/m).find((part) => part.startsWith(`[${name}]`)) ?? '';
}

/** unittest finds test.py and tests.py, which pytest runs only when they are named. */
function pytestStart(files: string[]): string {
  return files.some((file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file)) ? '' : " -o 'python_files=test*.py'";
}

/** unittest does not look into a folder that is no package. */
function unittestStart(files: string[]): string {
  const folder = ['tests', 'test'].find(
    (name) => files.some((file) => file.startsWith(`${name}/test`)) && !files.includes(`${name}/__init__.py`),
  );
  return folder ? ` discover -s ${folder}` : '';
}

function go({ files }: Project): Detected {
  if (!files.includes('go.mod')) return undefined;
  // A lone main package would be written under its folder's name, which Go refuses where that folder is at the root.
  return { setup: 'go mod download', build: 'go build -o /dev/null ./...', test: 'go test ./...' };
}

function rust({ files }: Project): Detected {
  if (!files.includes('Cargo.toml')) return undefined;
  return { setup: 'cargo fetch', build: 'cargo test --workspace --no-run', test: 'cargo test --workspace' };
}

/** Maven fetches its test runner only on the way to running tests, so setup asks it for a test that does not exist. */
const MAVEN_FETCH = "-B -q test '-Dtest=*Test*#none' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false";

function maven({ files }: Project): Detected {
  if (!files.includes('pom.xml')) return undefined;
  const mvn = files.includes('mvnw') ? './mvnw' : 'mvn';
  return { setup: `${mvn} ${MAVEN_FETCH}`, test: `${mvn} -B --offline test` };
}

function gradle({ files }: Project): Detected {
  if (files.includes('pom.xml') || !files.some((file) => /^(build|settings)\.gradle(\.kts)?$/.test(file)))
    return undefined;
  const program = files.includes('gradlew') ? './gradlew' : 'gradle';
  return { setup: `${program} --no-daemon testClasses`, test: `${program} --no-daemon --offline --continue test` };
}

/** Tests that need no manifest, because their runner comes with the language. */
export function bareTests(files: string[], sample: string): Detected {
  if (sample.includes('node:test')) return { test: 'node --test' };
  if (/^(import|from) unittest/m.test(sample) && !sample.includes('pytest')) {
    return { test: `python3 -m unittest${unittestStart(files)}` };
  }
  if (!/^\s*def test/m.test(sample)) return undefined;
  return { setup: 'python3 -m venv .venv && .venv/bin/pip install pytest', test: '.venv/bin/python -m pytest' };
}

export const ECOSYSTEMS = [node, python, go, rust, maven, gradle];
