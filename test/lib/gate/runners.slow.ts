import { needs } from '../../support/needs';
import { reportedIn } from './reported';

jest.setTimeout(420_000);

needs('go').describe('Go modules in subfolders', () => {
  const TEST = 'package price\nimport "testing"\nfunc TestTax(t *testing.T) {}\n';
  const reported = reportedIn({
    'backend/go.mod': 'module example.com/api/v2\ngo 1.21\n',
    'backend/price/price_test.go': TEST,
    'tools/go.mod': 'module example.com/cli\ngo 1.21\n',
    'tools/price/price_test.go': TEST,
  });

  test.each(['-C tools test', '-C=tools test', 'test -C tools', 'test -C=tools'])(
    'have their own files under go %s',
    async (words) => {
      expect((await reported(`(cd backend && go test ./...) && go ${words} ./...`)).results).toEqual([
        'passed backend/price/price_test.go > TestTax',
        'passed tools/price/price_test.go > TestTax',
      ]);
    },
  );
});

const install = (...packages: string[]): string =>
  `npm install --no-audit --no-fund --ignore-scripts ${packages.join(' ')}`;
const BIN = 'PATH=$PWD/node_modules/.bin:$PATH;';

describe('Node’s other runners', () => {
  const NODE_TEST = `const { test } = require('node:test');
test('a', () => {}); test('b', () => { throw new Error('boom'); }); test.skip('c');`;
  const reported = reportedIn(
    {
      'package.json': '{}',
      'jasmine.js': "it('a', () => expect(1).toBe(1)); it('b', () => fail('boom')); xit('c');",
      'qunit.js': "QUnit.test('a', (t) => t.ok(1)); QUnit.test('b', (t) => t.ok(0, 'boom')); QUnit.skip('c');",
      'lab/l.js': `const { it } = (exports.lab = require('@hapi/lab').script());
it('a', () => {}); it('b', () => { throw new Error('boom'); }); it.skip('c', () => {});`,
      'uvu/u.mjs': `import { test } from 'uvu';
test('a', () => {}); test('b', () => { throw new Error('boom'); }); test.skip('c'); test.run();`,
      'mocha.js': "it('a', () => {}); it('b', () => { throw new Error('boom'); }); it('c');",
      'node.test.js': NODE_TEST,
      'node.ts': NODE_TEST,
    },
    install(
      'jasmine@5 qunit@2 @hapi/lab@26 uvu@0.5 borp@0.18 tsx@4 mocha@10 nyc@17 old-nyc@npm:nyc@14 c8@10 cross-env@7',
    ),
  );

  test.each([
    ['jasmine jasmine.js', 'jasmine.js > '],
    ['qunit qunit.js', ''],
    ['lab lab', ''],
    ['uvu uvu', 'uvu/u.mjs > ', '(skipped)'],
    ['borp node.test.js', 'node.test.js > '],
    ['tsx --test node.ts', 'node.ts > '],
    ['node_modules/nyc/bin/nyc.js mocha -R dot mocha.js', 'mocha.js > '],
    ['node_modules/old-nyc/bin/nyc.js mocha mocha.js', 'mocha.js > '],
    ['c8 cross-env NODE_OPTIONS=--no-warnings node_modules/.bin/mocha mocha.js', 'mocha.js > '],
  ])('%s', async (...[command, place, skipped = 'c']) => {
    const { results, tests } = await reported(`${BIN} ${command}`);
    expect(results).toEqual([`failed ${place}b`, `passed ${place}a`, `skipped ${place}${skipped}`]);
    expect(tests.find(({ status }) => status === 'failed')?.message).toContain('boom');
  });
});

describe.each(['tap@16', 'tap@21'])('%s', (tap) => {
  const reported = reportedIn(
    {
      'package.json': '{}',
      'test/a.js': `require('tap').test('sum', async (t) => {
  t.ok(1, 'adds');
  t.equal(1, 2, 'rounds');
  t.test('later', { skip: true });
});`,
    },
    install(tap),
  );

  test('reports each assertion once', async () => {
    expect((await reported(`${BIN} tap -R terse`)).results).toEqual([
      'failed test/a.js > sum > rounds',
      'passed test/a.js > sum > adds',
      'skipped test/a.js > sum > later',
    ]);
  });
});

describe.each(['vitest@1', 'vitest@2', 'vitest@3 vite@6', 'vitest@4 vite@6'])('%s with two projects', (vitest) => {
  const hasWorkspaceFile = /@[12]/.test(vitest);
  const reported = reportedIn(
    {
      'package.json': '{}',
      ...(hasWorkspaceFile
        ? { 'vitest.workspace.json': '["packages/*"]' }
        : { 'vitest.config.mjs': "export default { test: { projects: ['packages/*'] } };" }),
      'packages/a/a.test.mjs': "import { test } from 'vitest'; test('a', () => {}); test.todo('later');",
      'packages/b/b.test.mjs': "import { test } from 'vitest'; test('b', () => { throw new Error(); });",
    },
    install(vitest),
  );

  test('reports beside the script’s own reporter', async () => {
    expect((await reported(`${BIN} vitest --reporter dot`)).results).toEqual([
      'failed packages/b/b.test.mjs > b',
      'passed packages/a/a.test.mjs > a',
      'skipped packages/a/a.test.mjs > later',
    ]);
  });
});

describe.each([
  ['lerna run test --concurrency 1', install('lerna@8')],
  ['nx run-many -t test', install('nx@20')],
  ['pnpm -r --workspace-concurrency=1 test', install('pnpm@9')],
  ['pnpm --filter "./packages/*" --workspace-concurrency=1 run test', install('pnpm@10')],
  [
    'for name in a b c; do yarn workspaces foreach -A --include $name run test; done',
    `${install('@yarnpkg/cli-dist@4')} --no-save && mv node_modules .tools && touch yarn.lock && .tools/.bin/yarn install --no-immutable`,
  ],
])('%s', (command, setup) => {
  const manifest = (name: string, test: string): string =>
    JSON.stringify({ name, version: '1.0.0', scripts: { test } });
  const reported = reportedIn(
    {
      'package.json': '{ "name": "shop", "private": true, "workspaces": ["packages/*"] }',
      'pnpm-workspace.yaml': 'packages: [packages/*]',
      'lerna.json': '{ "version": "1.0.0" }',
      'nx.json': '{ "targetDefaults": { "test": { "cache": true } } }',
      'packages/a/package.json': manifest('a', 'node --test'),
      'packages/a/a.test.js': "require('node:test').test('a', () => { throw new Error(); });",
      'packages/b/package.json': manifest('b', 'node -e "process.exit(2)"'),
      'packages/c/package.json': manifest('c', 'NODE_OPTIONS=--no-warnings node --test'),
      'packages/c/c.test.js': "require('node:test').test('c', () => {});",
    },
    setup,
  );

  test.each(['at first', 'again'])('runs every package %s', async () => {
    expect((await reported(`PATH=$PWD/.tools/.bin:$PATH; ${BIN} ${command}`)).results).toEqual([
      'failed packages/a/a.test.js > a',
      'failed packages/b > (the test script)',
      'passed packages/c/c.test.js > c',
    ]);
  });
});

needs('uv', 'ninja').describe('Meson and nox', () => {
  const reported = reportedIn(
    {
      'meson.build': `project('shop')
sh = find_program('sh')
test('adds', sh, args: ['-c', 'true'])
test('rounds', sh, args: ['-c', 'false'])
test('later', sh, args: ['-c', 'exit 77'])
`,
      'noxfile.py': `import nox
@nox.session(python=False)
def tests(session):
    session.run(".venv/bin/python", "-m", "unittest", env={"PYTHONPATH": "src", "PATH": "/usr/bin"})
`,
      'test_a.py': 'import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n',
    },
    'uv venv -q && uv pip install -q meson nox && .venv/bin/meson setup build',
  );

  test.each(['.venv/bin/meson test -C build', 'ninja -C build test'])('%s', async (command) => {
    const { results } = await reported(command);
    expect(results.map((result) => result.replace('shop:', ''))).toEqual([
      'failed rounds',
      'passed adds',
      'skipped later',
    ]);
  });

  test('nox', async () => {
    expect((await reported('.venv/bin/nox')).results).toEqual(['passed test_a.py > A > test_a']);
  });
});
