import { crashes, fatesOf, missesName } from '../../../domain/gate/failures';
import type { TestResult } from '../../../domain/gate/gate';

test.each([
  'AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:\n\n1 !== 2\n',
  'Error: expect(received).toBe(expected) // Object.is equality\n\nExpected: 2\nReceived: 1',
  'AssertionError: expected 1 to be 2 // Object.is equality',
  'Expected 1 to be 2.',
  'assert 1 == 2\ndef test_x():\n    with pytest.raises(ValueError):\n>       assert f() == 2',
  "Failed: DID NOT RAISE <class 'ValueError'>",
  'Traceback (most recent call last):\n  File "test_a.py", line 5, in test_x\n    self.assertEqual(f(), 2)\nAssertionError: 1 != 2\n',
  '    a_test.go:7: got 1\n--- FAIL: TestX (0.00s)\n',
  '    a_test.go:7: \n        \tError Trace:\ta_test.go:7\n        \tError:      \tNot equal: \n',
  "thread 'x' panicked at src/lib.rs:9:5:\nassertion `left == right` failed",
  'org.opentest4j.AssertionFailedError: expected: <2> but was: <1>',
])('an assertion: %j', (message) => {
  expect([crashes(message), missesName(message)]).toEqual([false, false]);
});

test.each([
  'TypeError: lib.half is not a function\n    at a.test.js:3:9',
  'RangeError: expected a number',
  'Error: Unexpected token',
  "TypeError: f() got an unexpected keyword argument 'x'\n>       assert f(x=1) == 2",
  'shop.errors.Invalid: no\n>       assert f() == 2',
  'Traceback (most recent call last):\n  File "test_a.py", line 5, in test_x\n    self.assertEqual(f(), 2)\nKeyError: 1\n',
  '--- FAIL: TestX (0.00s)\npanic: runtime error: index out of range [recovered]\n',
  "thread 'x' panicked at src/lib.rs:9:5:\nnot yet implemented",
  'java.lang.NullPointerException',
  'test timed out after 100ms',
])('a crash: %j', (message) => {
  expect(crashes(message)).toBe(true);
});

test.each([
  "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:\n+ 'undefined'\n- 'function'",
  "AssertionError: assert False\n +  where False = hasattr(shop, 'half')",
  'Error: expect(received).toThrow(expected)\n\nReceived message: "half is not a function"',
])('an assertion that only finds a name missing: %j', (message) => {
  expect(missesName(message)).toBe(true);
});

test('a namesake in another file does not answer for a test that did not load', () => {
  const at = (file: string, status: TestResult['status']) => ({ id: `${file} > works`, name: 'works', file, status });
  const fates = fatesOf([at('a.js', 'passed')], [at('b.js', 'failed')]);
  expect(fates.get('a.js > works')!.fate).toBe('unloaded');
});
