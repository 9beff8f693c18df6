import { withoutNewTests } from '../../activities/run/excusable';

const hunk = (first: string, end = '\n'): string => [' kept', `+${first}`, '+a', '+b', '+c', ''].join(end);
const FOLDED = '+[4 added lines, with new tests: see septet diff]\n';

test.each([
  ["test('adds up', () => {", 'adds up'],
  [`it("keeps the user's cart", f)`, "keeps the user's cart"],
  ['it("says "hi" twice")', 'says "hi" twice'],
  ['def test_total(self):', 'test_total'],
])('added lines that name a new test are folded: %s', (line, title) => {
  expect(withoutNewTests(hunk(line), [title])).toBe(` kept\n${FOLDED}`);
  expect(withoutNewTests(hunk(line, '\r\n'), [title])).toBe(` kept\r\n${FOLDED}`);
  expect(withoutNewTests(hunk(line), ['another'])).toBe(hunk(line));
});

test('20,000 new tests are each looked up, and not searched for', () => {
  const titles = Array.from({ length: 20_000 }, (_, n) => `case ${n}`);
  const diff = titles.map((title) => hunk(`test('${title}')`)).join('');
  expect(withoutNewTests(diff, titles)).toBe(` kept\n${FOLDED}`.repeat(titles.length));
});
