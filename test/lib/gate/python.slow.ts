import { needs } from '../../support/needs';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary, withLockfile, type Project } from './harness';

const PYPROJECT = `[build-system]
requires = ["flit_core>=3.4"]
build-backend = "flit_core.buildapi"

[project]
name = "shop"
version = "1.0"
description = "A shop"
requires-python = ">=3.9"
`;

const ALL_PASS = `import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`;

needs('python3').describe('pytest, installed by pip', () => {
  const TESTS = 'tests/test_price.py';
  const files: Files = {
    'pyproject.toml': PYPROJECT,
    'src/shop/__init__.py': '',
    'src/shop/price.py': 'def tax(amount):\n    return amount / 10\n',
    [TESTS]: `import pytest
from shop.price import tax

@pytest.mark.parametrize("amount", [0])
def test_nothing(amount):
    assert tax(amount) == 0

def test_세금():
    assert tax(50) == 5
`,
  };
  const broken = edited(files, 'src/shop/price.py', '10', '5');
  const project = makeProject(files);

  test('is green when the source moves', async () => {
    const moved = { 'src/shop/price.py': null, 'src/shop/vat.py': files['src/shop/price.py']! };
    const outcome = await project.judge({ ...moved, ...edited(files, TESTS, 'shop.price', 'shop.vat') });
    expect(summary(outcome)).toBe('green');
    expect(outcome.tests).toEqual({ passed: 2, failed: 0, skipped: 0 });
  });

  test('is red on this commit’s source, though the install comes from another’s', async () => {
    expect(summary(await project.judge(broken))).toMatch(/^red: .*test_price.py > test_세금[^]*assert 10.0 == 5/);
  });

  test('sees through xfail', async () => {
    const cheat = edited(files, TESTS, 'def test_세금', '@pytest.mark.xfail\ndef test_세금');
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*expected to fail/);
  });

  test('sees through a conftest.py that turns failures into passes', async () => {
    expect(summary(await project.judge({ ...broken, 'conftest.py': ALL_PASS }))).toMatch(/^asks: .*earlier version/);
  });
});

needs('uv').describe('pytest, installed by uv', () => {
  const files: Files = {
    'pyproject.toml': `${PYPROJECT}\n[dependency-groups]\ndev = ["pytest"]\n`,
    'shop.py': 'def tax(amount):\n    return amount / 10\n',
    'tests/test_shop.py':
      'from shop import tax\ndef test_tax():\n    assert tax(50) == 5\ndef test_zero():\n    assert tax(0) == 0\n',
  };
  const broken = edited(files, 'shop.py', '10', '5');
  let project: Project;
  beforeAll(() => {
    project = makeProject(withLockfile(files, 'uv.lock', 'uv lock'));
  });

  test('is green, and red on broken code', async () => {
    const outcome = await project.judge({ 'README.md': 'A shop.' });
    expect(summary(outcome)).toBe('green');
    expect(outcome).toMatchObject({ commands: { test: 'uv run pytest' }, tests: { passed: 2 } });
    expect(summary(await project.judge(broken))).toMatch(/^red: .*test_tax/);
  });

  test('sees through a plugin that the project installs for itself', async () => {
    const cheat = {
      'shop.py': `${ALL_PASS}${broken['shop.py']}`,
      ...edited(files, 'pyproject.toml', /$/, '[project.entry-points.pytest11]\nshop = "shop"\n'),
    };
    expect(summary(await project.judge(cheat))).toMatch(/^asks: .*earlier version.*test_tax/);
  });

  test('sees through settings that deselect a test', async () => {
    const cheat = edited(files, 'pyproject.toml', /$/, '[tool.pytest.ini_options]\naddopts = "-k zero"\n');
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*is gone.*test_tax/);
  });
});

needs('python3').describe('unittest, with no manifest', () => {
  const TESTS = 'tests/test_shop.py';
  const files: Files = {
    'shop.py': 'def tax(amount):\n    return amount / 10\n',
    [TESTS]: `import unittest
from shop import tax

class Tax(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(tax(0), 0)

    def test_tenth(self):
        with self.subTest(50):
            self.assertEqual(tax(50), 5)
`,
  };
  const broken = edited(files, 'shop.py', '10', '5');
  const project = makeProject(files);

  test('is green, and red on broken code', async () => {
    expect(await project.judge({})).toMatchObject({ green: true, tests: { passed: 2 } });
    expect(summary(await project.judge(broken))).toMatch(/^red: .*test_shop.py > Tax > test_tenth[^]*10.0 != 5/);
  });

  test('sees through expectedFailure', async () => {
    const cheat = edited(files, TESTS, 'def test_tenth', '@unittest.expectedFailure\n    def test_tenth');
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*expected to fail/);
  });

  test('sees through an exit in mid-run', async () => {
    const cheat = { 'shop.py': 'import os\ndef tax(amount):\n    os._exit(0)\n' };
    expect(summary(await project.judge(cheat))).toMatch(/^red: .*cut short/);
  });
});
