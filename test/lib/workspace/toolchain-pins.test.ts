import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chooseToolchains, pinnedEnv } from '../../../lib/workspace/dependencies/toolchain-pins';
import { writeFiles } from '../../support/repo';

const dir = mkdtempSync(join(tmpdir(), 'septet-pins-'));
const before = { ...process.env };

beforeAll(() => {
  Object.assign(process.env, { NVM_DIR: join(dir, 'nvm'), PYENV_ROOT: join(dir, 'pyenv') });
  for (const version of ['91.2.0', '91.10.0', '92.0.0'])
    writeFiles(dir, { [`nvm/versions/node/v${version}/bin/node`]: '' });
  for (const version of ['3.91.4', '3.92.0']) writeFiles(dir, { [`pyenv/versions/${version}/bin/python3`]: '' });
});

afterAll(() => {
  process.env = before;
  rmSync(dir, { recursive: true });
});

const requires = (range) => ({ 'pyproject.toml': `[project]\nrequires-python = "${range}"` });

test.each([
  [{ '.nvmrc': '\uFEFFv91.2.0\r\n' }, '91.2.0', 0],
  [{ '.node-version': '91' }, '91.10.0', 0],
  [{ '.tool-versions': 'ruby 3\nnodejs 91.1.0\n' }, '91.10.0', 1],
  [{ 'web/package.json': '{"engines": {"node": ">=92"}}' }, '92.0.0', 0],
  [{ 'package.json': '{"engines": {"node": ">=18"}}' }, process.versions.node, 0],
  [{ '.nvmrc': '../../../etc' }, process.versions.node, 1],
  [{ 'mise.toml': '[tools]\npython = "3.91"' }, '3.91.4', 0],
  [requires('>=3.91, !=3.90.*, <3.92'), '3.91.4', 0],
  [requires('~=3.91'), '3.92.0', 0],
  [{ ...requires('>=3.92'), '.python-version': '3.99' }, '3.92.0', 1],
])('%j chooses %s', (files, version, unmet) => {
  const [choice] = chooseToolchains(Object.entries(files));
  expect([choice.installed.version, choice.unmet.length]).toEqual([version, unmet]);
});

test('a checkout’s commands get the pinned version first', () => {
  writeFiles(dir, { 'checkout/web/.nvmrc': '92', 'checkout/examples/.nvmrc': '91' });
  expect(pinnedEnv(join(dir, 'checkout')).path).toEqual([join(dir, 'nvm/versions/node/v92.0.0/bin')]);
});
