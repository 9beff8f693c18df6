import { detectCommands, isManifest } from '../../../lib/gate/detect';
import type { Files } from '../../support/repo';
import { makeProject, areaOf } from './harness';

async function detected(files: Files) {
  const project = makeProject(files);
  return detectCommands((await areaOf(project)).repository, project.base);
}

const PIP = 'python3 -m venv .venv && .venv/bin/pip install';
const PYTEST = '.venv/bin/python -m pytest';
const LIBRARY = {
  'pyproject.toml': '[build-system]\n[project]\nname = "shop"\n',
  'shop.py': '',
  'tests/test_a.py': '',
};
const GO = { 'go.mod': '', 'a_test.go': '' };
const extras = (list) => `${LIBRARY['pyproject.toml']}[project.optional-dependencies]\n${list}`;
const scripts = (table, more = {}) => JSON.stringify({ scripts: table, ...more });
const workflow = (job) => ({ '.github/workflows/ci.yml': JSON.stringify({ jobs: { test: job } }) });
const steps = (...lines) => workflow({ steps: lines.map((run) => ({ run })) });

test.each<[string, Files, object]>([
  [
    'tox.ini, as Windows saves it',
    {
      ...LIBRARY,
      'tox.ini': `\uFEFF[testenv]
deps =
    {[base]deps}

    dj42: Django~=4.2
    mysql: mysqlclient
    py{310,311,312}: ipython
setenv =
    SHOP_MODE = unit tests
commands = pytest --cov={envsitepackagesdir} -m "not slow" {posargs:tests}
[base]
deps = freezegun>=1  # clocks
`.replaceAll('\n', '\r\n'),
    },
    {
      setup: `${PIP} -e . 'freezegun>=1' Django ipython pytest`,
      test: `SHOP_MODE='unit tests' ${PYTEST} -m 'not slow' tests`,
    },
  ],
  [
    'doctests that tox runs in the installed package',
    {
      ...LIBRARY,
      'src/cart/a.py': '',
      'tox.ini': '[testenv]\ncommands = pytest --doctest-modules {envsitepackagesdir}/cart {toxinidir}/tests',
    },
    { test: `${PYTEST} --doctest-modules src/cart tests` },
  ],
  [
    'Hatch',
    { ...LIBRARY, 'hatch.toml': '[envs.test]\ndependencies = ["pytest>=8", "respx"]\nscripts.run = "pytest {args}"' },
    { setup: `${PIP} -e . 'pytest>=8' respx`, test: PYTEST },
  ],
  [
    'nox',
    {
      ...LIBRARY,
      'noxfile.py':
        '@nox.session\ndef tests(session):\n    session.install("-e", ".", "respx")\n    session.run("python", "-m", "unittest", *session.posargs)\n',
    },
    { setup: `${PIP} -e . respx`, test: '.venv/bin/python -m unittest' },
  ],
  [
    'a CI job’s packages and database, and all the folders that it tests',
    {
      ...LIBRARY,
      'more/test_b.py': '',
      ...workflow({
        services: { db: { image: 'postgres:16' } },
        env: { DATABASE_URL: 'postgres://localhost/ci', KEY: '${{ secrets.KEY }}' },
        steps: [
          { run: 'pip install -U pip \\\n respx ${{ matrix.extra }}' },
          { run: 'pytest tests > log\npytest more' },
        ],
      }),
    },
    { setup: `${PIP} -e . respx pytest`, test: `${PYTEST} tests more`, services: ['postgres'] },
  ],
  [
    'evidence as text, never as shell',
    {
      ...LIBRARY,
      ...workflow({ env: { A: 'x; touch y', 'B; z': '1' }, steps: [{ run: 'pytest -c "a b.ini" `id` $(id)' }] }),
    },
    { test: `A='x; touch y' ${PYTEST} -c 'a b.ini'` },
  ],
  ['broken evidence as none', { ...LIBRARY, 'tox.toml': '[[', '.github/workflows/ci.yml': '{ : ]' }, { test: PYTEST }],
  [
    'the extras that tests import or skip for, and no others',
    {
      ...LIBRARY,
      'pyproject.toml': extras(
        'all = ["Pillow", "PyYAML", "torch"]\nimages = ["Pillow"]\nyaml = ["PyYAML"]\ngpu = ["torch"]',
      ),
      'tests/test_a.py': 'from PIL import Image\n@pytest.mark.skipif(not HAS_YAML)\ndef test_a(): pass',
    },
    { setup: `${PIP} -e '.[images,yaml]' pytest` },
  ],
  [
    'an application that setuptools could not install',
    {
      'pyproject.toml': '[project]\nname = "a"\ndependencies = ["flask>=3"]',
      'app.py': '',
      'db.py': '',
      'test_a.py': '',
    },
    { setup: `${PIP} 'flask>=3' pytest` },
  ],
  [
    'Django',
    { 'requirements/base.txt': 'django', 'site/manage.py': '', 'site/shop/tests.py': '' },
    { setup: `${PIP} -r requirements/base.txt`, test: '.venv/bin/python site/manage.py test site' },
  ],
  [
    'Django with pytest',
    { 'requirements.txt': 'pytest-django', 'manage.py': '', 'shop/test_a.py': '' },
    { test: PYTEST },
  ],
  ['PDM', { ...LIBRARY, 'pdm.lock': 'name = "pytest"' }, { setup: 'pdm install --frozen-lockfile', test: PYTEST }],
  [
    'Pipenv',
    { Pipfile: '[dev-packages]\npytest = "*"', 'Pipfile.lock': '', 'test_a.py': '' },
    { setup: 'pipenv sync --dev', test: PYTEST },
  ],
  [
    'a test script that needs the network',
    { 'package.json': scripts({ test: 'npm run tests-only', posttest: 'npm audit', 'tests-only': 'tape test.js' }) },
    { test: 'npm run tests-only' },
  ],
  [
    'a root test script that only lints',
    {
      'package.json': scripts({ test: 'npm run lint', lint: 'eslint .' }, { workspaces: ['a'] }),
      'a/package.json': scripts({ test: 'jest' }),
    },
    { test: 'npm test --workspaces --if-present' },
  ],
  [
    'scripts around the test script that CI leaves out',
    { 'package.json': scripts({ test: 'tap', posttest: 'check-origin' }), ...steps('npm test --ignore-scripts') },
    { test: 'npm test --ignore-scripts' },
  ],
  [
    'CMake’s options',
    {
      'CMakeLists.txt': `project(a)\nenable_testing()\n${['A_TESTS', 'ZIP', 'SIMD', 'ASAN', 'GUI'].map((name) => `option(${name} "")\n`).join('')}`,
      ...steps('cd out && cmake .. -DZIP=ON -DSIMD=ON -DASAN=ON', 'cmake -DSIMD=OFF'),
    },
    { build: expect.stringContaining('-B build -DA_TESTS=ON -DZIP=ON && ') },
  ],
  [
    'how CI installs',
    { 'package.json': '{}', 'package-lock.json': '', ...steps('npm i -g npm', 'npm install --legacy-peer-deps') },
    { setup: 'npm install --no-save --legacy-peer-deps' },
  ],
  [
    'what CI generates for the tests',
    { ...LIBRARY, 'generate.py': '', 'upload.sh': '', ...steps('./upload.sh', 'python generate.py -q', 'tox') },
    { build: '{ python generate.py -q || true; }' },
  ],
  [
    'a suite that is split over several scripts',
    { 'package.json': scripts({ 'test:api': 'mocha api', 'test:unit': 'mocha unit', 'test:coverage': 'c8 mocha' }) },
    { test: 'code=0; npm run test:unit || code=$?; npm run test:api || code=$?; exit $code' },
  ],
  [
    'tests with no manifest beside a project',
    { 'web/package.json': scripts({ test: 'jest' }), 'web/a.test.js': '', 'api/test_a.py': 'import unittest' },
    { test: 'code=0; (cd web && npm test) || code=$?; (cd api && python3 -m unittest) || code=$?; exit $code' },
  ],
  [
    'a Gradle build inside another',
    { 'build.gradle': '', 'app/build.gradle': '', 'app/gradlew': '', 'app/src/test/A.java': '' },
    { test: expect.stringContaining('(cd app && ./gradlew ') },
  ],
  [
    'a test script that watches',
    { 'package.json': scripts({ test: 'jest --watch', once: 'jest' }), ...steps('npm run once') },
    { test: 'npm run once' },
  ],
  [
    'Go’s tags',
    { ...GO, Makefile: 'TAGS := sqlite\ntest: lint\n\tgo test -race -tags $(TAGS) ./...\nlint:\n\tgolint' },
    { test: 'go test -tags sqlite ./...' },
  ],
  [
    'a makefile that prepares the tests',
    { ...GO, Makefile: 'test: data\n\tgo test ./...\ndata:\n\t./make-data.sh' },
    { setup: 'go mod download', test: 'make test' },
  ],
  [
    'a makefile that starts containers',
    { ...GO, Makefile: 'test:\n\tdocker compose run app go test' },
    { test: 'go test ./...' },
  ],
  [
    'a makefile with tests of its own',
    { ...GO, Makefile: 'check:\n\t$(CC) t.c && ./a.out' },
    { test: 'code=0; go test ./... || code=$?; make check || code=$?; exit $code' },
  ],
  [
    'Rust’s features',
    { 'Cargo.toml': '', ...steps('cargo +nightly test --features simd', 'cargo test --all-features') },
    { test: 'cargo test --workspace --all-features' },
  ],
  [
    'no project in a workspace’s members, examples or fixtures',
    {
      'package.json': scripts({ test: 'vitest' }, { workspaces: { packages: ['packages/*'] } }),
      ...Object.fromEntries(
        ['packages/a', 'examples/b', 'test/fixtures/c'].flatMap((folder) => [
          [`${folder}/package.json`, scripts({ test: 'jest' })],
          [`${folder}/a.test.js`, ''],
        ]),
      ),
    },
    { test: 'npm test' },
  ],
  [
    'a Go module inside another',
    { ...GO, 'my tools/go.mod': '', 'my tools/a_test.go': '' },
    { test: "code=0; go test ./... || code=$?; (cd 'my tools' && go test ./...) || code=$?; exit $code" },
  ],
  [
    'a Python project inside another',
    { ...LIBRARY, 'api/requirements.txt': '', 'api/test_b.py': '' },
    {
      test: `code=0; ${PYTEST} --ignore api || code=$?; (cd api && . .venv/bin/activate && ${PYTEST}) || code=$?; exit $code`,
    },
  ],
  [
    'a project whose runner the gate does not know',
    { ...GO, 'api/Gemfile': '', 'api/spec/a_spec.rb': '' },
    { test: expect.stringContaining('(cd api && bundle exec rspec)') },
  ],
  [
    'the whole test folder, where one call names a part of it',
    {
      ...LIBRARY,
      ...Object.fromEntries(['unit', 'api', 'integration'].map((part) => [`tests/${part}/test_a.py`, ''])),
      'tox.ini': '[testenv:unit]\ncommands = pytest tests/unit\n[testenv:api]\ncommands = pytest tests/api',
    },
    { test: `${PYTEST} --ignore tests/integration tests` },
  ],
  [
    'all of Django’s calls, and no option without its value',
    {
      'manage.py': '',
      'a/tests.py': '',
      'b/tests.py': '',
      ...steps('pip show pytest', './manage.py test a --parallel 4 --settings $SETTINGS -v 2', './manage.py test b'),
    },
    { test: '.venv/bin/python ./manage.py test a b -v 2' },
  ],
  [
    'no package in an inner call of nox',
    {
      ...LIBRARY,
      'noxfile.py':
        'def tests(session):\n    session.install(*more(A, "b"), "respx", *groups(ALL, "test")\n    )\n    session.run("pytest")\n',
    },
    { setup: `${PIP} -e . respx pytest` },
  ],
  [
    'no package in the value of an option of pip',
    { ...LIBRARY, ...steps('pip install --find-links dist -e plugin --no-cache-dir respx', 'pytest') },
    { setup: `${PIP} -e . respx pytest` },
  ],
  [
    'a test script whose files are named like programs',
    { 'package.json': scripts({ test: 'mocha audit.js test/docker --ignore cypress', 'test:unit': 'mocha a.js' }) },
    { test: 'npm test' },
  ],
  [
    'a test script that needs a browser',
    { 'package.json': scripts({ test: 'node_modules/.bin/karma start', 'test:unit': 'mocha' }) },
    { test: 'npm run test:unit' },
  ],
  [
    'no option of CMake that switches the tests off',
    { 'CMakeLists.txt': 'project(a)\nenable_testing()\noption(DISABLE_TESTS "")\noption(SKIP_TESTS "")' },
    { build: expect.stringContaining('-B build && ') },
  ],
  [
    'Maven’s modules by their whole paths',
    {
      'pom.xml': '<module>core-api</module><module>./web</module>',
      ...Object.fromEntries(
        ['core', 'web'].flatMap((at) => [
          [`${at}/pom.xml`, ''],
          [`${at}/src/test/A.java`, ''],
        ]),
      ),
    },
    { test: 'code=0; mvn -B --offline test || code=$?; (cd core && mvn -B --offline test) || code=$?; exit $code' },
  ],
  [
    'a recipe past its blank lines and conditions',
    { ...GO, Makefile: 'test:\n\t./data.sh\n\n# all\nifdef A\n\tgo test ./...\nendif\nlint:\n\tgolint' },
    { test: 'make test' },
  ],
  ['a makefile that only lints', { ...LIBRARY, Makefile: 'check:\n\tpython3 -m flake8' }, { test: PYTEST }],
  [
    'variables that double, and a member with no name',
    {
      Makefile: `A = a\n${'A := $(A) $(A)\n'.repeat(40)}`,
      'package.json': scripts({ test: 'jest' }, { workspaces: ['', 'a'] }),
      'a/package.json': '{}',
      'a/a.test.js': '',
    },
    { test: 'npm test' },
  ],
  [
    'GitLab’s long forms',
    {
      ...LIBRARY,
      '.gitlab-ci.yml':
        'test: { services: [{ name: postgres }], variables: { DATABASE_URL: x, A: { value: b } }, script: pytest }',
    },
    { test: `A=b ${PYTEST}`, services: ['postgres'] },
  ],
])('reads %s', async (_name, files, commands) => {
  expect(await detected(files)).toMatchObject(commands);
});

test('manifests are the files that commands are detected from', () => {
  const files = ['Makefile', 'api/go.mod', 'tox.ini', 'septet.yaml', 'uv.lock', 'src/a.js', 'examples/package.json'];
  expect(files.filter(isManifest)).toEqual(files.slice(0, 4));
});
