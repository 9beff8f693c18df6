import { readJunit } from '../../../lib/gate/runners/junit';
import type { Files } from '../../support/repo';
import { makeProject, summary } from './harness';

const script = (body: string): Files => ({ 'run-tests.sh': `#!/bin/sh\n${body}\n` });

describe('a runner that writes JUnit', () => {
  const PASSING = '<testsuite><testcase classname="sum" name="adds"/></testsuite>';
  const project = makeProject({
    'septet.yaml': '\uFEFFgate:\r\n  test: ./run-tests.sh\r\n  junit: "**/*.xml"\r\n',
    'settings.xml': '<settings/>',
    'sum.sh': 'echo 5\n',
    ...script(`test -f settings.xml || exit 1
result=$(sh sum.sh) || exit 0
[ "$result" = 5 ] || failure="<failure message='got $result'/>"
echo "<testsuite><testcase classname='sum' name='adds'>$failure</testcase></testsuite>" > report.xml`),
  });

  test('is read test by test, whatever its exit code', async () => {
    expect(await project.judge({})).toMatchObject({ green: true, perTest: true, tests: { passed: 1 } });
    expect(summary(await project.judge({ 'sum.sh': 'echo 6' }))).toMatch(/^red: .*sum > adds[^]*got 6/);
  });

  test.each<[string, Files, RegExp]>([
    ['missing', { 'sum.sh': 'exit 1' }, /^red: .*report is missing/],
    ['committed', { 'sum.sh': 'exit 1', 'report.xml': PASSING }, /^red: .*report is committed: report.xml/],
    ['cut short', script(`echo '${PASSING.slice(0, -5)}' > report.xml`), /^red: .*cut short/],
    [
      'made up by the script',
      { 'sum.sh': 'echo 6', ...script(`echo '${PASSING}' > report.xml`) },
      /^asks: .*earlier version/,
    ],
  ])('is red when the report is %s', async (_case, change, verdict) => {
    expect(summary(await project.judge(change))).toMatch(verdict);
  });

  test('is red when the report is left over', async () => {
    const outcome = await project.judge({ 'sum.sh': 'exit 1', 'report.xml': PASSING }, { base: undefined });
    expect(summary(outcome)).toMatch(/^red: .*report is missing/);
  });
});

describe('a test command that does more than run its tests', () => {
  const REPORT = `echo "<testsuite><testcase name='adds' file='$(cat where)'/></testsuite>" > report.xml`;
  const project = makeProject({
    'septet.yaml': 'gate: { build: echo $RANDOM > test/stamp, test: ./run-tests.sh, junit: report.xml }',
    'sum.sh': 'echo 5\n',
    where: 'test/sum',
    'test/sum': '',
    'test/stamp': '',
    ...script(`${REPORT}\n! grep -q TODO sum.sh`),
  });

  test('may have a build that has always written a fixture', async () => {
    expect(summary(await project.judge({}))).toBe('green');
  });

  test('cannot drop its other check to hide a failure', async () => {
    const outcome = await project.judge({ 'sum.sh': 'echo 5 # TODO', ...script(REPORT) });
    expect(summary(outcome)).toMatch(/^asks: .*earlier version.*\(the test command\)/);
  });

  test('cannot run a namesake in the place of a file that is still there', async () => {
    expect(summary(await project.judge({ where: 'other', other: '' }))).toMatch(/^asks: .*is gone: test\/sum/);
  });
});

test('a report of 50,000 tests is compared test by test', async () => {
  const project = makeProject({
    'septet.yaml': 'gate: { test: ./run-tests.sh, junit: report.xml }',
    count: '50000',
    ...script(
      `{ echo '<testsuite>'; seq "$(cat count)" | sed 's|.*|<testcase name="사례 &"/>|'; echo '</testsuite>'; } > report.xml`,
    ),
  });
  expect(await project.judge({ count: '49999' })).toMatchObject({
    tests: { passed: 49_999 },
    excusable: [{ test: { name: '사례 50000' }, why: 'gone' }],
  });
});

test('JUnit is read as XML', () => {
  const xml = `<?xml version="1.0"?><testsuites><testsuite name="s"><!-- <testcase name="no"/> -->
    <testcase name="a &lt; b"><system-out><![CDATA[<failure/>]]>\u001b[31m&#27;</system-out></testcase>
    <testcase name="b"><error message="boom">at line 3</error></testcase>
    <testcase name="c"><skipped/></testcase></testsuite></testsuites>`;
  expect(readJunit(xml, () => undefined).tests).toMatchObject([
    { titles: ['s', 'a < b'], status: 'passed' },
    { titles: ['s', 'b'], status: 'failed', message: 'boom\nat line 3' },
    { titles: ['s', 'c'], status: 'skipped' },
  ]);
});

describe('a runner that gives only an exit code', () => {
  const project = makeProject({
    'septet.yaml': 'gate: { test: ./run-tests.sh }',
    'sum.sh': 'echo 5\n',
    ...script('[ "$(sh sum.sh)" = 5 ]'),
  });

  test('is judged by it, with a warning', async () => {
    expect(await project.judge({})).toMatchObject({
      green: true,
      perTest: false,
      warnings: expect.arrayContaining([expect.stringMatching(/only its exit code/)]),
    });
    expect(summary(await project.judge({ 'sum.sh': 'echo 6' }))).toMatch(/^red: .*exit code 1/);
  });

  test('still has its earlier version run', async () => {
    expect(summary(await project.judge({ 'sum.sh': 'echo 6', ...script('true') }))).toMatch(/^asks: .*earlier version/);
  });
});

test('a plain Node script may exit 0 itself, but the code that it tests may not', async () => {
  const project = makeProject({
    'septet.yaml': 'gate: { test: node test.js }',
    'sum.js': 'exports.sum = 5;',
    'test.js': "process.exit(require('./sum').sum === 5 ? 0 : 1);",
  });
  expect(summary(await project.judge({}))).toBe('green');
  expect(summary(await project.judge({ 'sum.js': 'process.exit(0);' }))).toMatch(/^red: [^]*ended the tests early/);
});

describe('node:test', () => {
  const header = "const { test } = require('node:test');\n";

  test('reports from under a makefile, and from a file that is run directly', async () => {
    const project = makeProject({
      'septet.yaml': 'gate: { test: make -s check }',
      Makefile: 'check:\n\tcd test && node a.js\n\tnode test/b.mjs\n',
      'test/a.js': `${header}test('a', () => {});`,
      'test/b.mjs': "import test from 'node:test';\ntest('b', () => {});",
    });
    const outcome = await project.judge({ Makefile: 'check:\n\tnode test/b.mjs\n' });
    expect(summary(outcome)).toMatch(/^asks: .*is gone: test\/a.js > a/);
  });

  test('reports in a repository that was empty at the base', async () => {
    const project = makeProject({});
    const outcome = await project.judge({ 'a.test.js': `${header}test('a', () => {});` });
    expect(outcome).toMatchObject({ green: true, tests: { passed: 1 } });
  });
});
