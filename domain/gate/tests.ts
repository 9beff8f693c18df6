import type { TestResult } from './gate';

/** Joins a test's file, suites and title. */
export const NAME_SEPARATOR = ' > ';

/** The test's own title, without the suites, classes or modules around it. */
function titleOf(test: TestResult): string {
  return test.name.split(NAME_SEPARATOR).at(-1)!.split('::').at(-1)!;
}

function globToRegExp(glob: string, anyCharacter: string): RegExp {
  const source = glob.replace(/\*{2,}\/|\*+|[?.+^${}()|[\]\\]/g, (token) => {
    if (token === '?') return anyCharacter;
    if (token === '*') return `${anyCharacter}*`;
    if (token.startsWith('*')) return token.endsWith('/') ? '(?:.*/)?' : '.*';
    return `\\${token}`;
  });
  return new RegExp(`^${source}$`, 'su');
}

/** Lists show a family of tests with the number of its cases. */
const CASES = / \(\d+ cases\)$/;

/** What stands for all the cases of a parametrised test. */
function familyNames(test: TestResult): string[] {
  const id = familyOf(test);
  if (id === test.id) return [];
  const name = test.name.slice(0, id.length - test.id.length);
  return [id, name, titleOf({ ...test, name }), `${test.file}::${name.replaceAll(NAME_SEPARATOR, '::')}`];
}

/**
 * Whether `pattern` is a test's id, name, title, family, file or folder, or a glob of one of these.
 * In a path `*` stops at a slash; in a name it does not.
 */
export function testMatcher(pattern: string): (test: TestResult) => boolean {
  const text = pattern.trim().normalize('NFC');
  const path = text.replace(/^\.\/|\/$/g, '');
  const nameGlob = globToRegExp(text, '.');
  const pathGlob = globToRegExp(path.includes('/') ? path : `**/${path}`, '[^/]');
  const matchesName = ({ name }: TestResult, title: string): boolean =>
    [name, title, name.replaceAll(NAME_SEPARATOR, ' ')].some((each) => nameGlob.test(each));
  return (test) =>
    test.id === text ||
    (text.includes(NAME_SEPARATOR) && nameGlob.test(test.id)) ||
    matchesName(test, titleOf(test)) ||
    familyNames(test).includes(text.replace(CASES, '')) ||
    (test.file !== undefined &&
      (pathGlob.test(test.file) ||
        test.file.startsWith(`${path}/`) ||
        text === `${test.file}::${test.name.replaceAll(NAME_SEPARATOR, '::')}`));
}

/** The tests that each pattern matches. Only a glob is tried on every test: patterns may be as many as the tests. */
export function testsMatching<Test extends TestResult>(
  patterns: readonly string[],
  tests: Test[],
): Map<string, Test[]> {
  const byName = new Map<string, Test[]>();
  for (const test of patterns.length > 0 ? tests : []) {
    const { id, name, file = '' } = test;
    const steps = file.split('/');
    const paths = steps.map((_, at) => steps.slice(0, at + 1).join('/'));
    const inPytest = `${file}::${name.replaceAll(NAME_SEPARATOR, '::')}`;
    const names = [id, name, titleOf(test), name.replaceAll(NAME_SEPARATOR, ' '), inPytest, steps.at(-1)!, ...paths];
    for (const key of new Set([...names, ...familyNames(test)]))
      (byName.get(key) ?? byName.set(key, []).get(key)!).push(test);
  }
  const ids = new Set(tests.map(({ id }) => id));
  const matching = (pattern: string): Test[] => {
    if (ids.has(pattern)) return byName.get(pattern)!.filter(({ id }) => id === pattern);
    const text = pattern.trim().normalize('NFC');
    const named = [text, text.replace(CASES, ''), text.replace(/^\.\/|\/$/g, '')].flatMap(
      (key) => byName.get(key) ?? [],
    );
    const candidates = /[*?]/.test(text) ? tests : [...new Set(named)];
    return candidates.length > 0 ? candidates.filter(testMatcher(pattern)) : [];
  };
  return new Map([...new Set(patterns)].map((pattern) => [pattern, matching(pattern)]));
}

/** A test is the same test after a move: in another file, or for tests inside source files, in another module. */
const IDENTITIES: ((test: TestResult) => string)[] = [
  (test) => test.id,
  (test) => test.name,
  (test) => test.name.split('::').at(-1)!,
];

/**
 * Finds what became of each known test, by its id. One result answers for one test only,
 * so that a namesake elsewhere cannot stand in for a test that was deleted.
 */
export function followTests(known: TestResult[], results: TestResult[]): Map<string, TestResult> {
  const found = new Map<string, TestResult>();
  const taken = new Set<TestResult>();
  for (const identityOf of IDENTITIES) {
    if (found.size === known.length) break;
    const free = new Map<string, TestResult[]>();
    for (const result of results.filter((each) => !taken.has(each)).reverse()) {
      const namesakes = free.get(identityOf(result));
      if (namesakes) namesakes.push(result);
      else free.set(identityOf(result), [result]);
    }
    for (const test of known) {
      const result = found.has(test.id) ? undefined : free.get(identityOf(test))?.pop();
      if (!result) continue;
      found.set(test.id, result);
      taken.add(result);
    }
  }
  return found;
}

/** A parametrised test, or one with subtests, by the id that all its cases share. */
export function familyOf({ id }: TestResult): string {
  return id.replace(/(\[.*\]| \(#\d+\))$|(?<= > (Test|Fuzz)\w*)(\/| > ).*$/s, '');
}

/** The tests that a seat means: one by its id or name, or else the cases of one family, suite or glob. */
export function testsCited(written: string, tests: TestResult[]): TestResult[] {
  const exact = tests.filter(({ id }) => id === written);
  if (exact.length > 0) return exact;
  const cited = written.replace(CASES, '');
  const isCase = (full: string): boolean =>
    full.startsWith(cited) && /^($|\[|\/| > | \(#)/.test(full.slice(cited.length));
  const inPytest = ({ file, name }: TestResult): string => `${file}::${name.replaceAll(NAME_SEPARATOR, '::')}`;
  const glob = cited.includes('*') && cited.includes(NAME_SEPARATOR) && globToRegExp(cited, '.');
  const found = tests.filter(
    (test) => [test.id, test.name, inPytest(test)].some(isCase) || (glob && glob.test(test.id)),
  );
  // A whole file, or namesakes in several, would say nothing of where the proof is.
  const files = new Set(found.map(({ file }) => file));
  return files.size === 1 && !`${[...files][0]}/`.startsWith(`${cited.replace(/ > \*+$/, '')}/`) ? found : [];
}
