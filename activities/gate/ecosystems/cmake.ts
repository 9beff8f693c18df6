import type { Project } from '../project';
import type { Ecosystem } from './ecosystem';

const SOURCES = ['*CMakeLists.txt', '*.cmake'];
const TEST_OPTION =
  /option *\( *((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?|[A-Z\d]+_TEST(?:S|ING)?)\b/gi;

export const cmake: Ecosystem = {
  manifest: /^CMakeLists\.txt$/,
  runner: /\bctest\b/,
  tests: /test/i,
  async detect(project) {
    const isWhole = /^\s*project *\(/im.test(await project.text('CMakeLists.txt'));
    if (!isWhole || !(await project.grep('^[^#]*(enable_testing|include *\\( *CTest)', ...SOURCES))) return {};
    const folder = buildFolder(project);
    const options = [...(await project.text('CMakeLists.txt')).matchAll(TEST_OPTION)].map(
      ([, name]) => ` -D${name}=ON`,
    );
    const configure = `cmake -S . -B ${folder}${[...new Set(options)].join('')}`;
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

export function buildFolder(project: Project): string {
  return project.holds('build') ? 'build-tests' : 'build';
}
