import type { Recipe } from '../evidence/recipe';
import type { Project } from '../project';
import type { Ecosystem } from './ecosystem';

const SOURCES = ['*CMakeLists.txt', '*.cmake'];
const BUILDS_TESTS =
  /(^(?!(DISABLE|SKIP|NO|WITHOUT|EXCLUDE)_)[a-z\d]+|(^|_)(BUILD|ENABLE|WITH))_(UNIT_?)?TEST(S|ING)?$/i;
const NEEDS_TOOLS = /SAN|VALGRIND|COV|FUZZ|ERROR|BENCH|DOC|TIDY|CUDA/i;

export const cmake: Ecosystem = {
  manifest: /^CMakeLists\.txt$/,
  runner: /\bctest\b/,
  tests: /test/i,
  async detect(project, { ci }) {
    const isWhole = /^\s*project *\(/im.test(await project.text('CMakeLists.txt'));
    if (!isWhole || !(await project.grep('^[^#]*(enable_testing|include *\\( *CTest)', ...SOURCES))) return {};
    const folder = buildFolder(project);
    const options = optionsToSwitchOn(await project.text('CMakeLists.txt'), ci).map((name) => ` -D${name}=ON`);
    const configure = `cmake -S . -B ${folder}${options.join('')}`;
    const build = `cmake --build ${folder} --parallel "$(getconf _NPROCESSORS_ONLN)"`;
    const test = `ctest --test-dir ${folder} --output-on-failure`;
    if (!(await project.grep('FetchContent_Declare|CPMAddPackage', ...SOURCES))) {
      return { build: `${configure} && ${build}`, test };
    }
    // What setup configured names the checkout that it ran in, so only its downloads are used.
    const again = `rm -f ${folder}/CMakeCache.txt && ${configure} -DFETCHCONTENT_FULLY_DISCONNECTED=ON`;
    return { setup: configure, build: `${again} && ${build}`, test };
  },
};

/** The options that build the tests, and the parts that CI switches on and never off. */
function optionsToSwitchOn(lists: string, ci: Recipe[]): string[] {
  const inCi = JSON.stringify(ci);
  const isSet = (name: string, value: string): boolean =>
    new RegExp(`-D ?${name}(:BOOL)?=(${value})\\b`, 'i').test(inCi);
  const isOnInCi = (name: string): boolean =>
    isSet(name, 'ON|1|TRUE') && !isSet(name, 'OFF|0|FALSE') && !NEEDS_TOOLS.test(name);
  const names = [...lists.matchAll(/^[^#\n]*option *\( *(\w+)/gim)].map(([, name]) => name!);
  return [...new Set(names)].filter((name) => BUILDS_TESTS.test(name) || isOnInCi(name));
}

function buildFolder(project: Project): string {
  return project.holds('build') ? 'build-tests' : 'build';
}

export const meson: Ecosystem = {
  manifest: /^meson\.build$/,
  runner: /\bmeson test\b/,
  tests: /test/i,
  async detect(project) {
    // Beside these it is a second way to build the same code, or Python's build backend.
    if (project.has(/^(CMakeLists\.txt|pyproject\.toml)$/)) return {};
    if (!(await project.grep('^[[:space:]]*test *\\(', '*meson.build'))) return {};
    const folder = buildFolder(project);
    return {
      setup: project.has(/^subprojects\/[^/]+\.wrap$/) ? 'meson subprojects download' : undefined,
      build: `meson setup --reconfigure ${folder} && meson compile -C ${folder}`,
      test: `meson test -C ${folder} --print-errorlogs`,
    };
  },
};

export const autotools: Ecosystem = {
  manifest: /^configure\.ac$/,
  runner: /\bmake check\b/,
  tests: /test/i,
  async detect(project) {
    if (project.has(/^(CMakeLists\.txt|meson\.build)$/)) return {};
    if (!(await project.grep('^(TESTS *\\+?=|check(-local)? *:)', '*Makefile.am', '*Makefile.in'))) return {};
    return {
      build: `${project.has('configure') ? '' : 'autoreconf --install && '}./configure && make`,
      test: 'make check',
    };
  },
};
