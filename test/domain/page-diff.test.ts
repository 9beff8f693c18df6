import { filesOf, placeNamed, placeOfTest } from '../../client/web/page/diff/files';

const added = (path: string, ...lines: string[]): string =>
  `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n` +
  lines.map((line) => `+${line}\n`).join('');

const files = filesOf(
  added('a.test.js', "test('adds up (twice)', f);", "test('is shared', f);") +
    added('tests/test_b.py', 'def test_sum_all():', 'def test_sum(n):', '# is shared') +
    added('c_test.go', 'func TestSum(t *testing.T) {'),
);

test.each([
  ['a.test.js > sum > adds up (twice)', { path: 'a.test.js', line: 1 }],
  ['a.test.js > has a title that is put together', { path: 'a.test.js' }],
  ['tests/test_b.py::test_sum[3]', { path: 'tests/test_b.py', line: 2 }],
  ['example.com/shop > TestSum/small', { path: 'c_test.go', line: 1 }],
  ['untouched.test.js > adds up (twice)', undefined],
  ['is shared', undefined],
])('the test %s is at %j', (id, place) => expect(placeOfTest(files, id)).toEqual(place));

test.each([
  ['./src/a.js:12', { path: 'src/a.js', line: 12 }],
  ['src/a.js:12-20', { path: 'src/a.js', line: 12 }],
  ['src/a:b.js', { path: 'src/a:b.js' }],
])('the place %s is %j', (name, place) => expect(placeNamed(name)).toEqual(place));

test("a file's own lines cannot pass for another file, or for a label", () => {
  const [file, ...others] = filesOf(added('x', 'a\rdiff --git a/y b/y', 'rename to y', 'Binary files a and b differ'));
  expect([file?.path, file?.labels, file?.additions, others]).toEqual(['x', ['new'], 3, []]);
});
