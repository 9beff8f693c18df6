// Small projects that pass with their own tools, judged with no configuration.
import { needs } from '../../support/needs';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary } from './harness';

const passes = (count) => ({ green: true, tests: { passed: count, failed: 0, skipped: 0 } });

async function judged(files: Files) {
  const outcome = await makeProject(files).judge({}, { base: undefined });
  expect(summary(outcome)).toBe('green');
  return outcome;
}

needs('python3').describe('Python', () => {
  test('tests find the environment’s programs, and the extra that they need', async () => {
    const outcome = await judged({
      'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n[project.optional-dependencies]\nold = ["six"]\n',
      'requirements.txt': 'pyflakes\n',
      'shop.py': '',
      'prices.py': '',
      'test_shop.py': `import os, pytest, shutil, subprocess, sys
def test_program():
    subprocess.run(["pyflakes", "--version"], check=True)
    assert shutil.which("pyflakes").startswith(sys.prefix) and os.environ["VIRTUAL_ENV"] == sys.prefix
def test_extra():
    pytest.importorskip("six")
`,
    });
    expect(outcome).toMatchObject(passes(2));
  });

  test('slow: Poetry installs its dev group, and what it installed is there on the next commit', async () => {
    const files = {
      'pyproject.toml': `[tool.poetry]
name = "shop"
version = "1.0"
[tool.poetry.dependencies]
python = "^3.10"
[tool.poetry.group.dev.dependencies]
pytest = "*"
pytest-mock = "*"
[build-system]
requires = ["poetry-core"]
build-backend = "poetry.core.masonry.api"
`,
      'src/shop/__init__.py': 'RATE = 10\n',
      'tests/test_shop.py': 'import shop\ndef test_rate(mocker):\n    assert shop.RATE == 10\n',
    };
    const project = makeProject(files, 'septet-poetry-');
    const outcome = await project.judge(edited(files, 'src/shop/__init__.py', '10', '5'));
    expect(outcome.commands.setup).toBe('poetry install --with dev');
    expect(summary(outcome)).toMatch(/^red: - A test fails: tests\/test_shop.py > test_rate[^]*assert 5 == 10/);
  });
});

test('slow: Bun installs a workspace, and runs its tests', async () => {
  const files = {
    'package.json': '{"workspaces": ["packages/*"]}',
    'packages/tax/package.json': '{"name": "tax", "version": "1.0.0"}',
    'packages/tax/index.js': 'export const rate = 10;',
    'packages/shop/package.json': '{"name": "shop", "dependencies": {"tax": "workspace:*"}}',
    'packages/shop/shop.test.ts': `import { expect, test } from 'bun:test';
import { rate } from 'tax';
test('rate', () => expect(rate).toBe(10));`,
  };
  const lock = JSON.stringify({
    lockfileVersion: 1,
    workspaces: {
      '': {},
      'packages/shop': { name: 'shop', dependencies: { tax: 'workspace:*' } },
      'packages/tax': { name: 'tax', version: '1.0.0' },
    },
    packages: { shop: ['shop@workspace:packages/shop'], tax: ['tax@workspace:packages/tax'] },
  });
  const outcome = await makeProject({ ...files, 'bun.lock': lock }).judge(
    edited(files, 'packages/tax/index.js', '10', '5'),
  );
  expect(outcome.commands).toEqual({ setup: 'bun install --frozen-lockfile', test: 'bun test' });
  expect(summary(outcome)).toMatch(/^red: - A test fails: packages\/shop\/shop.test.ts > rate/);
});

test('the pinned package manager runs, and a pinned Node that is not installed is named', async () => {
  const outcome = await judged({
    '.nvmrc': 'v19.0.1\r\n',
    'package.json': '{"packageManager": "pnpm@9.15.4", "scripts": {"test": "node --test"}}',
    'a.test.js': `require('node:test')('pnpm', () => require('assert').match(process.env.npm_config_user_agent, /^pnpm.9.15.4 /));`,
  });
  expect(outcome).toMatchObject(passes(1));
  expect(outcome.warnings).toContainEqual(
    expect.stringMatching(/^.nvmrc asks for Node v19.0.1, which is not installed/),
  );
});

const C = {
  'tax.c': 'int tax(int amount) { return amount / 10; }\n',
  'test.c': 'int tax(int);\nint main(void) { return tax(50) != 5; }\n',
};
const brokenTax = edited(C, 'tax.c', '10', '5');

needs('make', 'cc').test('a makefile’s test rule is used, and its test may not be weakened', async () => {
  const project = makeProject({ ...C, Makefile: 'test:\n\t$(CC) tax.c test.c -o run\n\t./run\n' });
  expect(await project.judge({})).toMatchObject({ green: true, commands: { test: 'make test' } });
  expect(summary(await project.judge({ ...brokenTax, ...edited(C, 'test.c', '!= 5', '< 0') }))).toMatch(/^asks: /);
});

needs('cmake', 'cc').test('CMake builds with its tests switched on, and CTest runs them', async () => {
  const project = makeProject({
    ...C,
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)
project(shop C)
option(SHOP_BUILD_TESTS "" OFF)
if(SHOP_BUILD_TESTS)
  enable_testing()
  add_executable(run tax.c test.c)
  add_test(NAME tenth COMMAND run)
endif()
`,
  });
  expect(summary(await project.judge(brokenTax))).toMatch(/^red: - A test fails: .*tenth/);
});

needs('go').test('slow: projects below the root are all tested', async () => {
  const files = {
    'frontend/package.json': '{"scripts": {"test": "node --test"}}',
    'frontend/page.test.js': "require('node:test')('page', () => {});",
    'backend/go.mod': 'module shop\n\ngo 1.21\n',
    'backend/tax_test.go': 'package shop\n\nimport "testing"\n\nfunc TestTax(t *testing.T) { t.Fail() }\n',
  };
  const outcome = await makeProject(files).judge({}, { base: undefined });
  expect(outcome).toMatchObject({
    reasons: ['A test fails: backend/tax_test.go > TestTax'],
    tests: { passed: 1, failed: 1 },
  });
});
