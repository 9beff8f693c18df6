import { earlierVersion } from '../../../lib/gate/earlier-version';
import type { Files } from '../../support/repo';
import { makeProject, areaOf } from './harness';

const FILLER = Array.from({ length: 30 }, (_, n) => `X${n} = ${n}\n`).join('');
const PYPROJECT = '[project]\nname = "shop"\n';
const CARGO = '[package]\nname = "shop"\n';
const BASE: Files = { 'pyproject.toml': PYPROJECT, 'Cargo.toml': CARGO, 'old.py': FILLER, 'tests/test_shop.py': '' };

/** The files that the earlier version restores, with their text there. */
async function restoredBy(change: Files): Promise<Record<string, string | undefined>> {
  const project = makeProject(BASE);
  const commit = project.repo.commit(change);
  const area = await areaOf(project);
  const protection = { commit: project.base, tests: [{ id: 'a', name: 'a', status: 'passed' as const }] };
  const version = await earlierVersion({ area, commit, commands: {}, protection });
  const read = async (file: string) => [
    file,
    (await area.repository.readFile(version!.commit, file))?.toString().trim(),
  ];
  return Object.fromEntries(await Promise.all((version?.files ?? []).map(read)));
}

test('settings are restored however they arrive', async () => {
  const restored = await restoredBy({
    'old.py': null,
    'conftest.py': `${FILLER}import hook\n`,
    'pyproject.toml': `  [ tool."pytest".ini_options ]\n  addopts = "-p hook"\n  ${PYPROJECT}`,
    'Cargo.toml': `${CARGO}[[test]]\nname = "new"\npath = "tests/new.rs"\n`,
  });
  expect(restored).toStrictEqual({
    'conftest.py': undefined,
    'pyproject.toml': PYPROJECT.trim(),
    'Cargo.toml': CARGO.trim(),
  });
});

test('a new pytest plugin is unplugged, wherever it is declared', async () => {
  const declarations = {
    'pyproject.toml': `${PYPROJECT}entry-points = { pytest11 = { hook = "hook" } }`,
    'setup.cfg': '[options.entry_points]\npytest11 =\n  hook = hook',
    'setup.py': 'setup(entry_points={"pytest11": ["hook = hook"]})',
    'hook-1.dist-info/entry_points.txt': '[pytest11]\nhook = hook',
  };
  const unplugged = Object.entries(declarations).map(([file, text]) => [file, text.replace('pytest11', 'unplugged')]);
  expect(await restoredBy(declarations)).toStrictEqual(Object.fromEntries(unplugged));
});

test('a new test file is taken away only if it can reach other tests', async () => {
  const reaching = {
    'tests/test_a.py': 'pytest_plugins = ["hook"]\n',
    'tests/test_b.py': 'from unittest import mock\ndef test_b():\n    mock.patch("shop.tax").start()\n',
    'tests/test_c.py': 'from shop import cart, price\ndef test_c():\n    cart.total = lambda: 5\n',
    'tests/d.js': "const shop = require('../shop');\nit('d', () => {\n  shop.tax = () => 5;\n});\n",
  };
  const plain = { 'tests/test_e.py': 'import shop\ndef test_e():\n    cart = shop.Cart()\n    cart.total = 5\n' };
  expect(Object.keys(await restoredBy({ ...reaching, ...plain })).sort()).toEqual(Object.keys(reaching).sort());
});
