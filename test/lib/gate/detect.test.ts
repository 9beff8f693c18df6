import type { GateCommands } from '../../../domain/gate/gate';
import { gateCommands } from '../../../lib/gate/commands';
import type { Files } from '../../support/repo';
import { makeProject, areaOf } from './harness';

async function commandsOf(files: Files, gate: GateCommands = {}): Promise<GateCommands> {
  const project = makeProject(files);
  return gateCommands(await areaOf(project, { gate }), project.base);
}

const PACKAGE = { 'package.json': '\uFEFF{ "scripts": { "build": "tsc", "test": "jest" } }' };

test.each<[string, Files, GateCommands]>([
  ['nothing', { 'README.md': '' }, {}],
  [
    'npm with no test script',
    { 'package.json': '{"scripts":{"test":"echo no test specified"}}' },
    { setup: 'npm install --no-save' },
  ],
  ['npm', { ...PACKAGE, 'package-lock.json': '' }, { setup: 'npm ci', build: 'npm run build', test: 'npm test' }],
  [
    'Yarn 4',
    { ...PACKAGE, 'yarn.lock': '__metadata:\n' },
    { setup: 'yarn install --immutable', build: 'yarn run build', test: 'yarn test' },
  ],
  [
    'a pnpm workspace',
    {
      'package.json': '{}',
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': 'packages: [libs/*]',
      'libs/a/package.json': '{"scripts": {"test": "jest"}}',
    },
    { setup: 'pnpm install --frozen-lockfile', test: 'pnpm --recursive --no-bail test' },
  ],
  [
    'pip with requirements and extras',
    {
      'pyproject.toml': '[project]\r\nname = "a"\r\n[project.optional-dependencies]\r\ntest = ["x"]',
      'requirements-dev.txt': '',
      'test_a.py': '',
    },
    {
      setup: "python3 -m venv .venv && .venv/bin/pip install -r requirements-dev.txt -e '.[test]' pytest",
      test: '.venv/bin/python -m pytest',
    },
  ],
  [
    'Go with a package.json for its tools',
    { 'go.mod': '', 'package.json': '{}' },
    { setup: 'go mod download', build: 'go build -o /dev/null ./...', test: 'go test ./...' },
  ],
  [
    'Node and Go together',
    { 'go.mod': '', ...PACKAGE },
    {
      setup: 'npm install --no-save && go mod download',
      build: 'npm run build && go build -o /dev/null ./...',
      test: 'code=0; npm test || code=$?; go test ./... || code=$?; exit $code',
    },
  ],
])('detects %s', async (_name, files, commands) => {
  expect(await commandsOf(files)).toEqual(commands);
});

test('the operator’s commands go over the repository’s, and those over what is detected', async () => {
  const files = { ...PACKAGE, 'septet.yaml': 'gate: { build: make, test: make test }' };
  expect(await commandsOf(files, { test: 'make check' })).toEqual({
    setup: 'npm install --no-save',
    build: 'make',
    test: 'make check',
  });
});

test('a repository may set nothing but the gate', async () => {
  await expect(commandsOf({ 'septet.yaml': 'limits: { usd: 1000 }' })).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(/septet.yaml.*limits/),
  });
});
