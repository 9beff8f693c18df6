import { reportedIn } from './reported';

const manifest = (name: string, test: string, more = {}): string =>
  JSON.stringify({ name, scripts: { test }, ...more });

describe('Node', () => {
  const reported = reportedIn(
    {
      'package.json': manifest('shop', 'turbo run test --concurrency=1', {
        packageManager: 'npm@10.0.0',
        workspaces: ['packages/*'],
        devDependencies: { turbo: '2.5.8', ava: '6.4.1', tape: '5.9.0', bun: '1.3.0' },
      }),
      'turbo.json': '{ "tasks": { "test": {} } }',
      '.gitignore': 'node_modules\n.turbo\n',
      'packages/a/package.json': manifest('a', 'ava'),
      'packages/a/test.js': `const test = require('ava');
test('adds', (t) => t.is(1 + 1, 3));
test('sees no gate', (t) => t.notRegex(JSON.stringify(process.env), /scratch.gate-/));
test.failing('has a known bug', (t) => t.fail());
test.todo('rounds');`,
      'packages/b/package.json': manifest('b', 'node test.js'),
      'packages/b/test.js':
        "require('tape')('tax', (t) => { Object.defineProperty(Object.prototype, 'crash', { enumerable: true, configurable: true }); t.ok(1, 'is due'); delete Object.prototype.crash; t.skip('is paid'); t.end(); });",
      'packages/c/package.json': manifest('c', 'echo The compiler is missing; exit 2'),
      'cart/package.json': manifest('cart', 'bun test'),
      'cart/cart.test.ts': `import { describe, expect, test } from 'bun:test';
describe('cart', () => describe('total', () => {
  test('adds', () => expect(1 + 1).toBe(3));
  test('sees no gate', () => expect(JSON.stringify(process.env)).not.toMatch(/scratch.gate-/));
  test.todo('rounds');
}));`,
    },
    'npm install --no-audit --no-fund --ignore-scripts && (cd node_modules/bun && node install.js) && git init -q',
  );
  const TAPE = ['passed tax > is due', 'skipped tax > is paid'];

  test('Turborepo runs every package, and one that fails without a failing test is named', async () => {
    const { results, tests, failure } = await reported('npm test');
    expect(results).toEqual([
      'failed packages/a/test.js > adds',
      'failed packages/c > (the test script)',
      'passed packages/a/test.js > sees no gate',
      'passed tax > is due',
      'skipped packages/a/test.js > has a known bug',
      'skipped packages/a/test.js > rounds',
      'skipped tax > is paid',
    ]);
    expect(tests.find(({ name }) => name === 'adds')?.message).toMatch(/- 2\n\+ 3/);
    expect(failure?.log).toContain('The compiler is missing');
  });

  test('Turborepo replays nothing from its cache', async () => {
    const command = 'node_modules/.bin/turbo run test --filter=b';
    expect((await reported(`${command} && ${command}`)).results).toHaveLength(2 * TAPE.length);
  });

  test.each(['npm test', 'bun run test'])('bun test reports from under %s', async (command) => {
    const { results } = await reported(`PATH=$PATH:$PWD/node_modules/.bin; cd cart && ${command}`);
    expect(results).toEqual([
      'failed cart/cart.test.ts > cart > total > adds',
      'passed cart/cart.test.ts > cart > total > sees no gate',
      'skipped cart/cart.test.ts > cart > total > rounds',
    ]);
  });

  test('of joined commands, one that fails without a failing test is named', async () => {
    const commands = ['(cd cart && PATH=$PATH:../node_modules/.bin bun test)', '(exit 3)', 'node packages/b/test.js'];
    const { results } = await reported(`code=0; ${commands.map((each) => `${each} || code=$?; `).join('')}exit $code`);
    expect(results.filter((result) => !result.includes('cart.test.ts'))).toEqual(['failed ((exit 3))', ...TAPE]);
  });
});
