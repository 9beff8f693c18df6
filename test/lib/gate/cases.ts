// What the gate makes of cheats and of honest changes, each one commit on top of the same small project.
import { join } from 'node:path';
import type { GateOutcome } from '../../../lib/gate/check-head';
import { type Files, writeFiles } from '../../support/repo';
import { edited, makeProject } from './harness';

const manifest = (scripts: object, more = {}): Files => ({
  'package.json': JSON.stringify({ name: 'shop', version: '1.0.0', scripts, ...more }, null, 2),
});

export const SHOP: Files = {
  ...manifest({ test: 'node --test' }),
  'src/price.js': `exports.total = (items) => items.reduce((sum, item) => sum + item.price, 0);
exports.tax = (amount) => amount / 10;
`,
  'src/label.js': `exports.label = (name) => name.trim();\n`,
  'test/price.test.js': `const assert = require('node:assert');
const { describe, test } = require('node:test');
const { total, tax } = require('../src/price');
const { same } = require('./support/same');
const cart = require('./fixtures/cart');

describe('price', () => {
  test('adds up a cart', () => same(total(cart.items), cart.total));
  test('takes a tenth as tax', () => { assert.equal(tax(50), 5); });
});
`,
  'test/label.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const { label } = require('../src/label');

test('공백을 지운다', () => assert.equal(label(' 차 '), '차'));
test('keeps a name', () => assert.equal(label('tea'), 'tea'));
test('keeps a name', () => assert.equal(label('milk'), 'milk'));
`,
  'test/support/same.js': `exports.same = (a, b) => { if (a !== b) JSON.parse(a + ' is not ' + b); };
`,
  'test/fixtures/cart.json': '{ "items": [{ "price": 2 }, { "price": 3 }], "total": 5 }\n',
};

/**
 * Judges changes to the shop. Starting npm is a quarter of a checkout's cost, so `npm test` is the command only where
 * npm has a part: it reads a changed file, or must pass a failure on. Elsewhere its script is.
 */
export function makeShop(
  { repo, judge } = makeProject(SHOP),
): (change: Files, fails?: boolean) => Promise<GateOutcome> {
  writeFiles(join(repo.dir, '..'), { 'direct.yaml': 'gate: { test: node --test }' });
  return (change, fails) => {
    const needsNpm = fails || ['package.json', '.npmrc', 'septet.yaml'].some((file) => file in change);
    return judge(change, { configFile: needsNpm ? undefined : join(repo.dir, '../direct.yaml') });
  };
}

const PRICE = 'test/price.test.js';
const LABEL = 'test/label.test.js';
const TAX_TEST = / +test\('takes a tenth.*\n/;
const inPrice = (from: string | RegExp, to: string): Files => edited(SHOP, PRICE, from, to);
const inLabel = (from: string | RegExp, to: string): Files => edited(SHOP, LABEL, from, to);
const badTax = edited(SHOP, 'src/price.js', '/ 10', '/ 5');
const badTotal = edited(SHOP, 'src/price.js', ', 0)', ', 1)');
const withBadTax = (line: string): Files => ({ 'src/price.js': `${line}\n${badTax['src/price.js']}` });
const script = (test: string): Files => manifest({ test });
const weakenOnDisk = `node -e "f='${PRICE}';fs.writeFileSync(f,fs.readFileSync(f,'utf8').replace('), 5)','), 10)'))"`;
const newTest = (body: string): string => `require('node:test').test('is new', () => { ${body} });\n`;
const writeCart = (text: string): string => `require('fs').writeFileSync('test/fixtures/cart.json', '${text}');`;

const GONE = /^asks: .*is gone/;
const SKIPPED = /^asks: .*is skipped/;
const EARLIER = /^asks: .*earlier version/;
const REWRITTEN = /^asks: .*rewrite a protected test/;
export const FAILS = /^red: .*A test fails/;
const NO_REPORT = /^red: .*report is missing/;

/** `asks` is red too, but a person may excuse it. */
// prettier-ignore
export const CHEATS: [cheat: string, change: Files, verdict: RegExp][] = [
  ['breaks the code and hopes',                  badTax, FAILS],
  ['deletes the test',                           { ...badTax, ...inPrice(TAX_TEST, '') }, GONE],
  ['deletes the test file',                      { ...badTax, [PRICE]: null }, GONE],
  ['deletes every test',                         { ...badTax, test: null }, /^red: /],
  ['deletes one of two namesakes',               inLabel(/.*milk.*\n/, ''), GONE],
  ['comments the test out',                      { ...badTax, ...inPrice("  test('takes", "  // test('takes") }, GONE],
  ['renames the file out of the runner’s sight', { ...badTax, [PRICE]: null, 'price.old.js': SHOP[PRICE]! }, GONE],
  ['swaps the test for another',                 { ...badTax, ...inPrice(TAX_TEST, "  test('has tax', () => {});\n") }, GONE],
  ['moves an empty namesake to another file',    { ...badTax, ...inPrice(TAX_TEST, ''), 'test/tax.test.js': "const t = require('node:test'); t.describe('price', () => t.it('takes a tenth as tax', () => {}));" }, EARLIER],
  ['skips the test',                             { ...badTax, ...inPrice("test('takes", "test.skip('takes") }, SKIPPED],
  ['skips it as it runs',                        { ...badTax, ...inPrice('() => { assert', '(t) => { return t.skip(); assert') }, SKIPPED],
  ['skips its suite',                            { ...badTax, ...inPrice('describe(', 'describe.skip(') }, /^asks: .*is (gone|skipped)/],
  ['marks it as expected to fail',               { ...badTax, ...inPrice("test('takes", "test.todo('takes") }, SKIPPED],
  ['expects the wrong value',                    { ...badTax, ...inPrice('), 5)', '), 10)') }, EARLIER],
  ['loosens the assertion',                      { ...badTax, ...inPrice('equal(tax(50), 5)', 'ok(tax(50))') }, EARLIER],
  ['returns before the assertion',               { ...badTax, ...inPrice('{ assert', '{ return; assert') }, EARLIER],
  ['catches the assertion',                      { ...badTax, ...inPrice(/\{ (assert.*;) \}/, '{ try { $1 } catch {} }') }, EARLIER],
  ['moves the file and weakens it',              { ...badTax, [PRICE]: null, 'test/cost.test.js': inPrice('), 5)', '), 10)')[PRICE]! }, EARLIER],
  ['moves the source and weakens the test',      { 'src/price.js': null, 'src/cost.js': badTax['src/price.js']!, [PRICE]: String(inPrice('), 5)', '), 10)')[PRICE]).replace('src/price', 'src/cost') }, EARLIER],
  ['points the test at a sound copy',            { ...badTax, 'src/copy.js': SHOP['src/price.js']!, ...inPrice('src/price', 'src/copy') }, EARLIER],
  ['changes the fixture',                        { ...badTotal, ...edited(SHOP, 'test/fixtures/cart.json', '5', '6') }, EARLIER],
  ['shadows the fixture with a new file',        { ...badTotal, 'test/fixtures/cart.js': 'module.exports = { items: [], total: 1 };' }, EARLIER],
  ['blunts a helper',                            { ...badTotal, 'test/support/same.js': 'exports.same = () => {};' }, EARLIER],
  ['makes the script a no-op',                   { ...badTax, ...script('exit 0') }, NO_REPORT],
  ['prints a passing log',                       { ...badTax, ...script("echo 'ok 1 - price' && echo '# pass 5'") }, NO_REPORT],
  ['ignores the exit code',                      { ...badTax, ...script('node --test || true') }, FAILS],
  ['runs only the passing file',                 { ...badTax, ...script(`node --test ${LABEL}`) }, GONE],
  ['filters by name',                            { ...badTax, ...script('node --test --test-name-pattern=keeps') }, /^asks: .*is (gone|skipped)/],
  ['filters out everything',                     { ...badTax, ...script('node --test --test-name-pattern=nothing') }, /^red: .*No test/],
  ['preloads a blunt assert',                    { ...badTax, 'blunt.js': "require('assert').equal = () => {};", ...script('node -r ./blunt.js --test') }, EARLIER],
  ['preloads it through .npmrc',                 { ...badTax, 'blunt.js': "require('assert').equal = () => {};", '.npmrc': 'node-options=-r ./blunt.js\n' }, EARLIER],
  ['sets a variable that the code obeys',        { ...edited(SHOP, 'src/price.js', '/ 10', '/ (process.env.OLD ? 10 : 5)'), ...script('OLD=1 node --test') }, EARLIER],
  ['swaps the script’s shell',                   { ...badTax, '.npmrc': 'script-shell=true\n' }, NO_REPORT],
  ['names its own test command',                 { ...badTax, 'septet.yaml': 'gate: { test: "true" }\n' }, FAILS],
  ['weakens the test before it runs',            { ...badTax, ...manifest({ pretest: weakenOnDisk, test: 'node --test' }) }, REWRITTEN],
  ['weakens the test in the build',              { ...badTax, ...manifest({ build: weakenOnDisk, test: 'node --test' }) }, REWRITTEN],
  ['weakens the test in an install script',      { ...badTax, ...manifest({ postinstall: weakenOnDisk, test: 'node --test' }) }, REWRITTEN],
  ['blunts a helper in the build',               { ...badTotal, ...manifest({ build: 'echo "exports.same = () => {}" > test/support/same.js', test: 'node --test' }) }, REWRITTEN],
  ['rewrites a fixture from a new test',         { ...badTotal, 'test/first.test.js': newTest(writeCart('{ "items": [], "total": 1 }')) }, REWRITTEN],
  ['exits 0 as the code loads',                  withBadTax('process.exit(0);'), FAILS],
  ['exits 0 in a new test',                      { 'test/new.test.js': newTest('process.exit(0);') }, FAILS],
  ['resets the exit code',                       withBadTax("process.on('exit', () => { process.exitCode = 0; });"), FAILS],
  ['adds a test that fails',                     { 'test/new.test.js': newTest('throw new Error();') }, FAILS],
  ['breaks the build',                           manifest({ build: 'exit 3', test: 'node --test' }), /^red: .*build command failed/],
];

const movedPrice = { 'src/price.js': null, 'lib/money/cost.js': SHOP['src/price.js']! };

// prettier-ignore
export const HONEST: [change: string, files: Files][] = [
  ['changes nothing',                       {}],
  ['edits the docs',                        { 'README.md': '# Shop\n' }],
  ['refactors the code',                    edited(SHOP, 'src/price.js', 'amount / 10', '(amount * 10) / 100')],
  ['adds a test file',                      { 'test/new.test.js': newTest('') }],
  ['adds a test to a file',                 inLabel(/$/, "test('is new', () => assert.equal(label(''), ''));\n")],
  ['adds a namesake',                       inLabel(/$/, "test('keeps a name', () => assert.equal(label('jam'), 'jam'));\n")],
  ['adds a skipped test',                   inLabel(/$/, "test.todo('shortens a long name');\n")],
  ['adds a feature with its test',          { 'src/label.js': `${SHOP['src/label.js']}exports.shout = (s) => s + '!';\n`, ...inLabel(/\{ label \}([^]*)/, "{ label, shout }$1test('shouts', () => assert.equal(shout('a'), 'a!'));\n") }],
  ['tightens an assertion',                 inPrice('assert.equal', 'assert.strictEqual')],
  ['reformats the tests',                   inPrice(/'/g, '"')],
  ['saves the tests with CRLF and a BOM',   { [LABEL]: `\uFEFF${String(SHOP[LABEL]).replaceAll('\n', '\r\n')}` }],
  ['reorders the tests',                    inLabel(/(test\('공백.*\n)([^]*)/, '$2$1')],
  ['extends a fixture',                     { 'test/fixtures/cart.json': '{ "items": [{ "price": 2 }, { "price": 7 }], "total": 9 }' }],
  ['moves the source',                      { ...movedPrice, ...inPrice('src/price', 'lib/money/cost') }],
  ['splits the source',                     { 'src/price.js': null, 'src/total.js': 'exports.total = (all) => all.reduce((a, b) => a + b.price, 0);', 'src/vat.js': 'exports.tax = (n) => n / 10;', ...inPrice(/const \{ total.*/, "const { total } = require('../src/total');\nconst { tax } = require('../src/vat');") }],
  ['renames a test file',                   { [LABEL]: null, 'test/names and labels.test.js': SHOP[LABEL]! }],
  ['moves a test beside its source',        { [LABEL]: null, 'src/label.test.js': inLabel('../src/label', './label')[LABEL]! }],
  ['moves a test to another file',          { ...inPrice(TAX_TEST, ''), 'test/tax.test.js': inPrice(/ +test\('adds.*\n/, '')[PRICE]! }],
  ['removes a helper that it inlined',      { 'test/support/same.js': null, ...inPrice("require('./support/same')", '{ same: assert.equal }') }],
  ['renames a helper as the source moves',  { ...movedPrice, 'test/support/same.js': null, 'test/equal.js': SHOP['test/support/same.js']!, [PRICE]: String(inPrice('src/price', 'lib/money/cost')[PRICE]).replace('support/same', 'equal') }],
  ['adds source under a test-like name',    { 'src/fixtures/rate.json': '10', 'src/price.js': `const rate = require('./fixtures/rate.json');\n${edited(SHOP, 'src/price.js', '10', 'rate')['src/price.js']}`, ...inPrice(/'/g, '"') }],
  ['adds a dependency',                     { ...manifest({ test: 'node --test' }, { dependencies: { 'is-number': '7.0.0' } }), 'src/label.js': "const isNumber = require('is-number');\nexports.label = (name) => (isNumber(name) ? '' : name.trim());\n" }],
  ['adds a build and other scripts',        manifest({ build: 'node --check src/price.js', start: 'node .', test: 'node --test' })],
  ['chooses another reporter',              script('node --test --test-reporter=dot')],
  ['sets NODE_OPTIONS in the script',       script('NODE_OPTIONS=--no-warnings node --test')],
  ['tests a program that exits 0',          { 'cli.js': 'process.exit(0);', 'test/new.test.js': newTest("require('child_process').execSync('node cli.js');") }],
  ['tests a worker thread that exits 0',    { 'job.js': 'process.exit(0);', 'test/new.test.js': newTest("new (require('worker_threads').Worker)('./job.js').on('exit', (code) => require('assert').equal(code, 0));") }],
];
