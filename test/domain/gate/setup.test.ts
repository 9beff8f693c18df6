import { stepsNeedingLeave } from '../../../domain/gate/setup';

const PRESENT = `npm ci && echo "a && b" && ./scripts/fetch 'x y'`;

test.each([
  PRESENT,
  `./scripts/fetch 'x y' && npm install --legacy-peer-deps`,
  '(cd web && pnpm install --frozen-lockfile) && (cd api && go mod download)',
  `python3 -m venv .venv && .venv/bin/pip install -q -r ci/needs.txt -e '.[test,cli]' pytest`,
  'uv sync --locked --all-extras --group test',
  'poetry install --with dev',
  'python3 -m venv .venv && .venv/bin/python -m pip install --only-binary=:all: pytest-mock trio==0.30.0',
])('%s is tried without a question', (setup) => {
  expect(stepsNeedingLeave(setup, [PRESENT])).toEqual([]);
});

test.each([
  'make deps',
  'npm install left-pad',
  'npm install --registry=http://127.0.0.1:1',
  'npm ci; env',
  'npm ci\nenv',
  'npm ci --prefix $(env)',
  'npm ci | sh',
  'npm run deploy',
  'cd .. && npm ci',
  '.venv/bin/pip install requests',
  '.venv/bin/pip install -r http://127.0.0.1:1/r.txt',
  '.venv/bin/pip install -r ../r.txt',
  '.venv/bin/pip install --only-binary=:all: trio && .venv/bin/pip install -e .',
  '.venv/bin/pip install --only-binary=:all: --no-binary=trio trio',
  'echo "a && npm ci && b"',
])('%j needs the leave of a person', (setup) => {
  expect(stepsNeedingLeave(setup, [PRESENT])).not.toEqual([]);
  expect(stepsNeedingLeave(setup, [PRESENT, setup])).toEqual([]);
});
