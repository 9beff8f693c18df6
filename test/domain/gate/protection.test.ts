import { WHOLE_SUITE, type GateObservation, type TestResult } from '../../../domain/gate/gate';
import { protectedBy } from '../../../domain/gate/protection';
import { describeObjection, judgeGate, type GateRules } from '../../../domain/gate/verdict';

const of = (file: string, name: string): TestResult => ({ id: `${file} > ${name}`, name, file, status: 'passed' });
const [a, b, renamed, added] = [of('x.js', 'a'), of('x.js', 'b'), of('x.js', 'c'), of('y.js', 'new')];
const failing = (test: TestResult): TestResult => ({ ...test, status: 'failed' });
const seen = (commit: string, tests: TestResult[], breaks: Record<string, TestResult[]> = {}): GateObservation => ({
  ...{ commit, tests, perTest: true, flaky: [] },
  earlier: Object.entries(breaks).map(([version, broken]) => ({ commit: version, files: [], notPassing: broken })),
});

function objections(
  checkpoints: [GateObservation, TestResult[]?][],
  now: GateObservation,
  { base = [a, b], ...rules }: Partial<GateRules> & { base?: TestResult[] } = {},
): string[] {
  const held = protectedBy(
    { commit: 'base', tests: base },
    checkpoints.map(([observation, excused]) => ({ seen: observation, excused: excused?.map(({ id }) => id) })),
  );
  const verdict = judgeGate(now, { ...held, alreadyFailing: [], excuses: [], required: [], ...rules });
  return verdict.green
    ? []
    : verdict.excusable.length
      ? verdict.excusable.map((o) => `${o.why} ${o.test.name}`)
      : ['red'];
}

describe.each([[[]], [['*.js']]])("once a change is excused, with the plan's excuses %j", (excuses) => {
  const changed = seen('c1', [a, b, added], { base: [a] });
  const after = (now: GateObservation) => objections([[changed, [a]]], now, { excuses });

  test('it is not asked about again', () => expect(after(seen('c2', [a, b], { base: [a] }))).toEqual([]));
  test('the new version may not go', () => expect(after(seen('c2', [b], { base: [a] }))).toEqual(['gone a']));
  test('the new version may not be weakened', () =>
    expect(after(seen('c2', [a, b], { base: [a], c1: [a] }))).toEqual(['earlier-version-fails a']));
  test('a renamed test is protected under its new name', () =>
    expect(objections([[seen('c1', [renamed, b]), [a]]], seen('c2', [b]), { excuses })).toEqual(['gone c']));
});

test("the plan's excuse waits for a later stage, and never reaches a test that the run added", () => {
  expect(objections([[seen('c1', [a, b, added])]], seen('c2', [b]), { excuses: ['*.js'] })).toEqual(['gone new']);
});

test("a case that a review saw added to one of the base's tests is protected", () => {
  expect(objections([[seen('c1', [a, b])]], seen('c2', [a, b], { c1: [a] }))).toEqual(['earlier-version-fails a']);
});

test('a refused change can be taken back beside one that was excused', () => {
  const both = seen('c1', [a, b], { base: [a, b] });
  expect(objections([[both, [a]]], seen('c2', [a, b], { base: [a], c1: [b] }))).toEqual([]);
});

test('an answer covers its commit, and beyond that only a test that goes on failing', () => {
  const shown = (why: 'gone' | 'already-failing') =>
    new Map([[a.id, { commit: 'c1', why: describeObjection({ test: a, why }) }]]);
  expect(objections([], seen('c1', [b]), { shown: shown('gone') })).toEqual([]);
  expect(objections([], seen('c2', [b]), { shown: shown('gone') })).toEqual(['gone a']);

  const rules = { base: [b], alreadyFailing: [failing(a)], shown: shown('already-failing') };
  const excused: [GateObservation, TestResult[]][] = [[seen('c1', [failing(a), b]), [a]]];
  expect(objections(excused, seen('c2', [failing(a), b]), rules)).toEqual([]);
  expect(objections(excused, seen('c2', [b]), rules)).toEqual(['gone a']);
});

test('a test that failed on the base loses its excuse once it has passed a review', () => {
  const rules = { base: [b], alreadyFailing: [failing(a)], excuses: [a.id] };
  expect(objections([[seen('c1', [a, b])]], seen('c2', [b]), rules)).toEqual(['gone a']);
  expect(objections([[seen('c1', [a, b])]], seen('c2', [failing(a), b]), rules)).toEqual(['red']);
});

test("a change to the runner's settings is excused once, too", () => {
  const excused: [GateObservation, TestResult[]][] = [[seen('c1', [a, b], { base: [WHOLE_SUITE] }), [WHOLE_SUITE]]];
  expect(objections(excused, seen('c2', [a, b], { base: [WHOLE_SUITE] }))).toEqual([]);
  expect(objections(excused, seen('c2', [a, b], { c1: [WHOLE_SUITE] }))).toHaveLength(1);
});
