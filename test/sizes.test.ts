import fc from 'fast-check';
import { z } from 'zod';
import { personsWords } from '../activities/seats/brief';
import { readMessagesTool } from '../activities/seats/read-messages';
import { reportOf } from '../client/report/report';
import { Config } from '../domain/config';
import { excusesIn } from '../domain/gate/excuses';
import type { TestResult } from '../domain/gate/gate';
import { testMatcher, testsMatching } from '../domain/gate/tests';
import { parseYaml } from '../infra/yaml';
import { readYaml } from '../infra/yaml-document';
import { busyRun } from './client/views';

const many = <T>(count: number, each: (n: number) => T): T[] => Array.from({ length: count }, (_, n) => each(n));
const lines = (count: number, each: (n: number) => string): string => many(count, each).join('\n');

// Nothing here is timed: at these sizes, quadratic work takes minutes.
describe('YAML', () => {
  test('30,000 unknown keys are refused with their lines, and a repeat among them is found', () => {
    const keys = lines(30_000, (n) => `k${n}: 1`);
    expect(() => parseYaml(keys, Config, 'f')).toThrow(/^f:1: k0: unknown key(.*\n){9}f:10: k9: .*$/);
    expect(() => parseYaml(`${keys}\nk7: 2`, Config, 'f')).toThrow('f:30001: k7: Map keys must be unique');
  });

  test('10,000 aliases are read', () => {
    const text = lines(10_000, (n) => `- &a${n} [${n}]\n- [*a${n}]`);
    expect((readYaml(text) as unknown[]).at(-1)).toEqual([[9999]]);
    expect(readYaml('a: &a { x: 1 }\nb: { <<: *a, y: 2 }', { merge: true })).toMatchObject({ b: { x: 1, y: 2 } });
  });

  test.each([
    [`a0: &a0 x\n${lines(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`, 'aliases make the file too large'],
    ['a: &a [*a]', 'f:1: a:'],
    [`a: ${'['.repeat(200)}${']'.repeat(200)}`, 'limit of 100 levels'],
    [`a: ${'['.repeat(20_000)}`, 'f:1: a:'],
  ])('what would grow without bound is refused (%#)', (text, why) => {
    expect(() => parseYaml(text, z.unknown(), 'f')).toThrow(why);
  });
});

test.each([
  [11, 50_000],
  [3000, 200],
])('%i notes of %i characters leave room in a brief, and can all be read', async (count, length) => {
  const said = many(count, (n) => ({
    id: `M${n + 1}`,
    about: 'A note',
    by: 'me',
    text: `${'x'.repeat(length)} end${n}.`,
  }));
  const brief = personsWords(said) as string;
  expect(brief.length).toBeLessThan(61_000);
  expect(brief).toMatch(/### M1 \([^]*### M11 \([^]*read_messages/);
  expect(personsWords(said.slice(0, 1))).toContain('end0.');

  const tool = readMessagesTool(async () => said);
  const args = { id: `M${count}`, page: Math.ceil(length / 30_000) };
  expect((await tool.run(args, { id: '', signal: new AbortController().signal })).text).toContain(`end${count - 1}.`);
});

const testOf = (file: string, name: string): TestResult => ({ id: `${file} > ${name}`, file, name, status: 'passed' });

test('20,000 excused tests, flaky tests and warnings make a report that a pull request takes', () => {
  const tests = many(20_000, (n) => testOf(`test/${n % 100}.js`, `suite > case ${n}`));
  const titles = many(20_000, (n) => `case ${n}`);
  expect(excusesIn(titles, tests)).toHaveLength(20_000);

  const ids = tests.map(({ id }) => id);
  const excuse = { by: 'me', reason: 'Rewritten.' };
  const report = reportOf({
    ...busyRun(),
    excuses: [
      { ...excuse, pattern: 'test', tests: ids },
      ...ids.map((id) => ({ ...excuse, pattern: id, tests: [id] })),
    ],
    gates: busyRun().gates.map((gate) => ({ ...gate, flaky: ids })),
    warnings: ids,
  });
  expect(report.length).toBeLessThanOrEqual(65_536);
  expect(report).toMatch(/Shortened by [\d,]+ lines[^]*## Excused tests[^]*and 19,950 more[^]*## Cost and time/);
});

test('looking a pattern up finds what trying it on every test finds', () => {
  const tests = [testOf('a/b.js', 'x > y'), testOf('a/c/b.js', 'y'), testOf('b.js', 'x::a'), testOf('x/y', 'a')];
  const piece = fc.constantFrom('a', 'c', 'b.js', 'x', 'y', '/', './', ' > ', ' ', '::', '*', 'a/b.js');
  const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 5 }), (pieces) => {
    const pattern = pieces.join('');
    expect(new Set(testsMatching([pattern], tests).get(pattern))).toEqual(new Set(tests.filter(testMatcher(pattern))));
  });
  fc.assert(property, { seed: 6, numRuns: 2000 });
});
