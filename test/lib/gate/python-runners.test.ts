import { needs } from '../../support/needs';
import { reportedIn } from './reported';

const UNSEEN = `import os, subprocess, sys
import pytest

pytest_plugins = ["pytester"]

def test_sees_no_gate():
    seen = [*sys.modules, *sys.path, *map(repr, sys.meta_path), *(f"{k}={v}" for k, v in os.environ.items())]
    assert [each for each in seen if "scratch/gate-" in each or "septet_" in each] == []

def test_starts_a_bare_python():
    code = "import sys; print({'json', 'unittest'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\\n"

def test_starts_a_runner(pytester):
    pytester.makepyfile("def test_inner(): assert 0")
    pytester.runpytest().assert_outcomes(failed=1)

def test_subtests(subtests):
    for number in range(3):
        with subtests.test(number=number):
            assert os.OWN_SITECUSTOMIZE

@pytest.mark.xfail
def test_known_bug():
    assert 0
`;

needs('uv').describe('Python', () => {
  const reported = reportedIn(
    {
      'pytest.ini': '[pytest]\nfilterwarnings = error\naddopts = --doctest-modules\ntestpaths = tests src/shop.py\n',
      'tox.ini': '[testenv]\nallowlist_externals = *\nset_env = PYTHONPATH=src\ncommands = .venv/bin/pytest\n',
      'src/sitecustomize.py': 'import os\nos.OWN_SITECUSTOMIZE = True\n',
      'src/shop.py': '"""\n>>> 1 + 1\n2\n"""\n',
      'tests/test_unseen.py': UNSEEN,
      'tests/test_extra.py': 'import pytest\npytest.importorskip("absent")\n',
      'site/manage.py': `import sys, django.conf, django.core.management
django.conf.settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3"}})
django.core.management.execute_from_command_line(sys.argv)
`,
      'site/test_cart.py': `import unittest
from django.test import SimpleTestCase, TestCase

class Cart(TestCase):
    def test_adds(self): pass
    @unittest.skip("later")
    def test_later(self): pass

class Tax(SimpleTestCase):
    def test_rates(self):
        for rate in (1, 2, 3):
            with self.subTest(rate):
                self.assertEqual(rate, 1)
`,
    },
    'uv venv -q && uv pip install -q "pytest>=9" pytest-xdist coverage django tblib tox',
  );

  test.each([
    'PYTHONPATH=src .venv/bin/pytest',
    'export PYTHONPATH=$PYTHONPATH:src PYTEST_DISABLE_PLUGIN_AUTOLOAD=1; .venv/bin/coverage run -m pytest -p no:warnings',
    '. .venv/bin/activate && PYTHONPATH=src pytest -n 1',
    'VIRTUALENV_NO_SEED=1 .venv/bin/tox -e py -x testenv.list_dependencies_command=true',
  ])('%s reports each test, and its tests see nothing of the gate', async (command) => {
    const { failure, results } = await reported(command);
    expect(failure).toBeUndefined();
    expect(results).toEqual([
      'passed src/shop.py > shop',
      'passed tests/test_unseen.py > test_sees_no_gate',
      'passed tests/test_unseen.py > test_starts_a_bare_python',
      'passed tests/test_unseen.py > test_starts_a_runner',
      'passed tests/test_unseen.py > test_subtests',
      'skipped tests/test_extra.py',
      'skipped tests/test_unseen.py > test_known_bug',
    ]);
  });

  test.each(['', '--parallel 2'])('Django’s manage.py test %s reports each test', async (options) => {
    expect((await reported(`cd site && ../.venv/bin/python manage.py test ${options}`)).results).toEqual([
      'failed site/test_cart.py > Tax > test_rates',
      'passed site/test_cart.py > Cart > test_adds',
      'skipped site/test_cart.py > Cart > test_later',
    ]);
  });

  test('a script that starts one runner after another has each reported', async () => {
    const script = `import pytest, subprocess
pytest.main(["src/shop.py"])
subprocess.run([".venv/bin/pytest", "tests/test_extra.py"])`;
    expect((await reported(`.venv/bin/python -c '${script}'`)).results).toEqual([
      'passed src/shop.py > shop',
      'skipped tests/test_extra.py',
    ]);
  });
});
