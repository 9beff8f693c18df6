import { explainRed } from '../../../domain/gate/explanation';
import { WHOLE_SUITE, type GateObservation, type TestResult } from '../../../domain/gate/gate';
import { testMatcher, testsCited, testsMatching } from '../../../domain/gate/tests';
import { judgeGate, type GateRules } from '../../../domain/gate/verdict';

const result = (name: string, status: TestResult['status'] = 'passed', file = 'test/a.test.js'): TestResult => ({
  id: `${file} > ${name}`,
  name,
  file,
  status,
});
const [a, b] = [result('a'), result('b')];
const failed = (test: TestResult): TestResult => ({ ...test, status: 'failed' });
const exit1 = { step: 'test', timedOut: false, exitCode: 1, log: 'the log' } as const;

const observed = (seen: Partial<GateObservation>): GateObservation => ({
  commit: 'new',
  perTest: true,
  tests: [],
  flaky: [],
  ...seen,
});
const judge = (seen: Partial<GateObservation>, rules: Partial<GateRules> = {}) =>
  judgeGate(observed(seen), {
    protections: [{ commit: 'base', tests: [a, b] }],
    alreadyFailing: [],
    excuses: [],
    required: [],
    ...rules,
  });

describe('an excuse', () => {
  const earlier = [{ commit: 'base', files: ['test/a.test.js', 'test/cart.json'], notPassing: [failed(b)] }];

  test('is asked for once, for all objections, with the files to show', () => {
    expect(judge({ tests: [b], earlier })).toMatchObject({
      green: false,
      excusable: [
        { test: { name: 'a' }, why: 'gone' },
        { test: { name: 'b' }, why: 'earlier-version-fails' },
      ],
    });
  });

  test('covers what it names and no more, and is recorded', () => {
    expect(judge({ tests: [b], earlier }, { excuses: ['a'] })).toMatchObject({ green: false, excused: [a.id] });
    expect(judge({ tests: [b], earlier }, { excuses: ['test/'] })).toMatchObject({
      green: true,
      excused: [a.id, b.id],
    });
  });

  test.each<[string, Partial<GateObservation>, Partial<GateRules>]>([
    ['a test that newly fails', { tests: [a, failed(b)], failure: exit1 }, {}],
    ['a test that a criterion names', { tests: [a, b], earlier }, { required: ['b'] }],
    ['a required test that does not exist', { tests: [a, b] }, { required: ['c'] }],
    ['a failure beside the tests', { tests: [a, b], failure: exit1 }, {}],
    ['a timeout', { tests: [a, b], failure: { ...exit1, timedOut: true } }, {}],
    ['a report that is cut short', { tests: [a], reportFault: 'Cut short.' }, {}],
    ['the loss of every test', { tests: [] }, {}],
    ['the loss of per-test results', { tests: [WHOLE_SUITE], perTest: false }, {}],
    [
      'a test that was mended and fails again',
      { tests: [a, failed(b)], failure: exit1 },
      { alreadyFailing: [failed(b)] },
    ],
  ])('is no help with %s', (_case, seen, rules) => {
    expect(judge(seen, { ...rules, excuses: ['**'] })).toMatchObject({ green: false, excusable: [] });
  });

  test('is not asked for while something else is red', () => {
    expect(judge({ tests: [b, failed(result('c'))], failure: exit1 }).excusable).toEqual([]);
  });
});

describe('a test that failed on the base commit', () => {
  const c = failed(result('c'));
  const rules = { alreadyFailing: [c] };

  test('is red until it is excused', () => {
    const seen = { tests: [a, b, c], failure: exit1 };
    expect(judge(seen, rules).excusable).toEqual([{ test: c, why: 'already-failing' }]);
    expect(judge(seen, { ...rules, excuses: ['c'] }).green).toBe(true);
  });

  test('is not held against a change under review, unless it is gone or only the exit code is known', () => {
    const inReview = { ...rules, inReview: true };
    expect(judge({ tests: [a, b, c], failure: exit1 }, inReview).green).toBe(true);
    expect(judge({ tests: [a, failed(b), c], failure: exit1 }, inReview).reasons).toEqual([`A test fails: ${b.id}`]);
    expect(judge({ tests: [a, b] }, inReview).green).toBe(false);
    const suite = [failed(WHOLE_SUITE)];
    const byExitCode = { inReview: true, protections: [], alreadyFailing: suite };
    expect(judge({ tests: suite, perTest: false, failure: exit1 }, byExitCode).green).toBe(false);
  });

  test('may be mended, but not deleted or weakened', () => {
    const tests = [a, b, result('c')];
    expect(judge({ tests }, rules).green).toBe(true);
    expect(judge({ tests: [a, b] }, rules).excusable).toMatchObject([{ why: 'gone' }]);
    const earlier = [{ commit: 'base', files: [], notPassing: [c] }];
    expect(judge({ tests, earlier }, rules).excusable).toMatchObject([{ why: 'earlier-version-fails' }]);
  });

  test('leaves no trace when it was a file that did not load', () => {
    expect(judge({ tests: [a, b] }, { alreadyFailing: [{ ...c, container: true }] }).green).toBe(true);
  });
});

test('a test that was accepted as evidence is protected too', () => {
  const protections = [
    { commit: 'base', tests: [a] },
    { commit: 'stage', tests: [b] },
  ];
  expect(judge({ tests: [a] }, { protections }).excusable).toEqual([{ test: b, why: 'gone' }]);
});

test('a namesake in another file does not stand in for a deleted test', () => {
  const other = result('a', 'passed', 'test/other.test.js');
  const protections = [{ commit: 'base', tests: [a, other] }];
  expect(judge({ tests: [other] }, { protections }).excusable).toEqual([{ test: a, why: 'gone' }]);
});

test.each([
  ['test/cart/총액.test.js > cart > adds (a+b)', true],
  ['cart > adds (a+b)', true],
  ['cart adds (a+b)', true],
  ['adds (a+b)', true],
  ['adds*', true],
  ['test/cart/총액.test.js > *', true],
  ['test/cart/총액.test.js::cart::adds (a+b)', true],
  ['./test/cart/총액.test.js'.normalize('NFD'), true],
  ['test/cart', true],
  ['*.test.js', true],
  ['test/**/*.js', true],
  ['test/*.js', false],
  ['test/car', false],
  ['adds', false],
  ['', false],
])('the pattern %j matches: %s', (pattern, matches) => {
  expect(testMatcher(pattern)(result('cart > adds (a+b)', 'passed', 'test/cart/총액.test.js'))).toBe(matches);
});

test('50,000 failures give a bounded explanation, and 50,000 ids excuse 50,000 tests', () => {
  const tests = Array.from({ length: 50_000 }, (_, n) => ({
    ...failed(result(`case ${n}`)),
    message: 'x'.repeat(2000),
  }));
  const seen = { tests: [a, b, ...tests], failure: { ...exit1, log: `${'y'.repeat(9000)}last words` } };
  const verdict = judge(seen);
  expect(verdict.reasons).toHaveLength(20);
  expect(explainRed(observed(seen), verdict)).toMatch(/case 0\n +x[^]*last words$/);
  expect(explainRed(observed(seen), verdict).length).toBeLessThan(16_000);
  expect(judge(seen, { alreadyFailing: tests, excuses: tests.map(({ id }) => id) }).green).toBe(true);
});

test.each(['t.py > test_size', 't.py > test_size (2 cases)', 't.py::test_size', 'test_size'])(
  '%s names every case of a parametrised test, in a plan, an excuse and evidence',
  (name) => {
    const tests = ['test_size[1]', 'test_size[a > b]', 'test_sizes[1]'].map((each) => result(each, 'passed', 't.py'));
    const found = [tests.filter(testMatcher(name)), testsMatching([name], tests).get(name), testsCited(name, tests)];
    expect(found).toEqual(Array(3).fill(tests.slice(0, 2)));
  },
);
