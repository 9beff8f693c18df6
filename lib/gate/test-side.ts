// Which files belong to the tests rather than to the code under test. The earlier version restores exactly these.
import { posix } from 'node:path';
import picomatch from 'picomatch';

const matcher = (...globs: string[]): ((path: string) => boolean) => picomatch(globs, { dot: true });

const isTestFile = matcher(
  '{,packages/*/}{spec,specs}/**',
  '**/{test,tests,__tests__,__fixtures__,__snapshots__,testdata,test-data,test_data,test-fixtures}/**',
  '{,src/}{fixture,fixtures,e2e,testutil,testutils,test-utils,test_utils,test-helpers}/**',
  '**/src/{testFixtures,*Test}/**',
  '**/*{.,-,_}{test,tests}.{js,cjs,mjs,jsx,ts,cts,mts,tsx,py,go,rs,rb,sh,c,cc,cpp}',
  '**/*.spec.{js,cjs,mjs,jsx,ts,cts,mts,tsx}',
  '**/{test,tests}.{js,cjs,mjs,ts,py,rs,sh,c,cc,cpp}',
  '**/test{-,_}*.{js,cjs,mjs,ts,py,sh,c,cc,cpp}',
  '**/*.{snap,golden,bats}',
);

/** The source of a JVM project, whatever its packages are called. */
const isMainSource = matcher('**/src/main/**');

/** Tests may keep manifests and vendored packages among their files. Those are dependencies, and stay as they are. */
const isDependency = matcher('{vendor,node_modules}/**', '{test,tests}/{*requirements*.txt,go.mod,go.sum,Cargo.toml}');

const isRunnerSettings = matcher(
  '**/{jest,vitest,ava}{.,-}*.{js,cjs,mjs,ts,cts,mts,json}',
  '**/{setupTests,setup-tests,setup-jest,testSetup,vite.config}.*',
  '**/{.mocharc*,mocha.opts,.taprc,bunfig.toml,.nycrc*,.c8rc*,.coveragerc,.rspec,.env.test}',
  '**/__mocks__/**',
  '**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,noxfile.py,sitecustomize.py}',
  '{pytest,unittest}{.py,/**}',
  '**/{.cargo/config,.cargo/config.toml,.mvn/maven.config,.mvn/jvm.config,junit-platform.properties,phpunit.xml*}',
);

/** Code in a new test file that changes how the tests of other files run, where they share a process. */
const REACHES_OTHER_TESTS = [
  /^func (TestMain|init)\(/m,
  /^(before|after)(Each)?\(/m,
  /^(setattr|Object\.assign|Object\.defineProperty)\(/m,
  // Assignments to a member of something else: any at the top of a file, and those to an assertion anywhere.
  /^(?!(module\.)?exports\b)[\w$]+(\([^()]*\))?(\.[\w$]+|\[.+\])+ *=[^=]/m,
  /\.(assert\w*|\w*[eE]qual\w*|ok|fail|expect|prototype\.\w+) *=[^=]/,
  // Changes to something imported that outlast the test which makes them.
  /^(?:(?:from \S+ )?import .*\b(\w+)\b|const (\w+) = require\()[^]*^[ \t]+(?=\w)\1\2[.[][^\s=(]* *=[^=]/m,
  /\bpatch\b[^]*\.start\(\)/,
  /^pytest_plugins\b/m,
];

const isLoadedUnasked = matcher('**/src/test/resources/**', '**/node_modules/**', '**/package.json');

export interface TestSide {
  /** Whether the earlier version restores the file. */
  holds(path: string): boolean;
  /** Whether the file says how the tests are run. */
  isSettings(path: string): boolean;
  /** Whether a new file can change the outcome of tests that it does not hold. */
  affectsOthers(path: string, content: () => Promise<string>): Promise<boolean>;
}

/** `named` are the files that the test command and the runner's settings name; `reported` those that tests ran from. */
export function testSide(files: Set<string>, named: Set<string>, reported: Set<string>): TestSide {
  const isSettings = (path: string): boolean => isRunnerSettings(path) || named.has(path);
  // Rust's tests and Python's doctests live inside source files, so where a test ran from says nothing there.
  const ranTests = (path: string): boolean =>
    reported.has(path) && /\.[cm]?[jt]sx?$/.test(path) && /test|spec|check/i.test(path);
  const moduleName = (path: string): string => posix.parse(path.replace(/\/(index|__init__)\.\w+$/, '')).name;
  // An import that found an old file might find the new one first.
  const modules = new Set([...files].map(moduleName));
  return {
    holds: (path) =>
      !isDependency(path) && !isMainSource(path) && (isSettings(path) || isTestFile(path) || ranTests(path)),
    isSettings,
    async affectsOthers(path, content) {
      if (isSettings(path) || isLoadedUnasked(path)) return true;
      if (!isCode(path)) return false;
      const text = await content();
      return modules.has(moduleName(path)) || REACHES_OTHER_TESTS.some((pattern) => pattern.test(text));
    },
  };
}

export function isCode(path: string): boolean {
  return /\.([cm]?[jt]sx?|py|go|rs|java|kt)$/.test(path);
}

/** The scripts and settings among `files` that a command line names. Source that it names is left alone. */
export function filesNamedIn(command: string, folder: string, files: Set<string>): string[] {
  const folders = ['.', ...[...command.matchAll(/\bcd '?([^&';]+?)'? &&/g)].map(([, entered]) => entered!)];
  return command
    .split(/[\s"'`=;&|()<>,[\]]+/)
    .flatMap((word) => folders.map((entered) => posix.join(folder, entered, word)))
    .filter(
      (path) => files.has(path) && !/(^|\/)(package\.json|pom\.xml|Cargo\.toml|gradlew|mvnw|tsconfig.*)$/.test(path),
    )
    .filter((path) =>
      /\.(sh|bash)$|(^|\/)(scripts?|tools|ci)\/|test|spec|check|setup|config|runner|(^|\/)(run\b|manage\.py$)/i.test(
        path,
      ),
    );
}
