import { readSignal } from '../../../domain/questions/answers';
import * as journal from '../../../domain/run/record';

const recordOf = (...events: object[]) => journal.recordOf(events.map((event) => ({ ...event, at: '' })) as any);
const testIn = (file: string, name: string) => ({ id: `${file} > ${name}`, name, file, status: 'passed' });
const answered = (topic: object, answer: object) => [
  { type: 'asked', topic, question: { id: 'q1', title: 'Well?' } },
  { type: 'answered', answer: { question: 'q1', by: 'me', ...answer } },
];
const planned = (gate?: object) => ({ type: 'planned', plan: { stages: [], excuse: [], gate } });

test.each([
  ['excuse a.test.js', ['a.test.js']],
  ['excuse a.test.js, b.*', ['a.test.js', 'b.*']],
  ['excuse\none, two\nb.test.js', ['one, two', 'b.test.js']],
  ['Excuse none of these:\na.test.js', []],
  ['excuse a.test.js\nRestore these:\nb.test.js', []],
  ['excuse me, a.test.js', []],
])('%j excuses %j', (text, patterns) => {
  const topic = { kind: 'tests' } as const;
  const { answer } = readSignal('reply', [{ question: 'q1', text }], { id: 'q1', topic, shown: true });
  const red = { excusable: { tests: [testIn('a.test.js', 'one, two'), testIn('b.test.js', 'three')] } };
  const record = recordOf({ type: 'gated', gate: {}, observation: 'o', excused: {}, red }, ...answered(topic, answer!));
  expect([record.gates.excusePatterns, record.messages.all[0]?.text]).toEqual([patterns, text]);
});

test('a plan that was approved in advance fills a missing gate, and replaces none', () => {
  const after = (commands: object) =>
    recordOf({ type: 'prepared', commands }, planned({ test: 'true' }), { type: 'approved-in-advance' }).setup;
  expect(after({ build: 'make' })).toMatchObject({ commands: { build: 'make', test: 'true' }, proposal: undefined });
  expect(after({ test: 'make test' })).toMatchObject({
    commands: { test: 'make test' },
    proposal: { commands: { test: 'true' } },
  });
});

test("a commit's tests are protected once it has passed a review, or brought a fix", () => {
  const gated = (commit: string) => ({
    type: 'gated',
    gate: { commit, green: true },
    observation: commit,
    excused: {},
  });
  const broke = (...fixed: string[]) => ({ type: 'broke', findings: [], fixed });
  const validated = { type: 'validated', criteria: [] };
  const { checkpoints } = recordOf(
    gated('a'),
    broke(),
    gated('b'),
    broke('F1'),
    gated('c'),
    broke('F2'),
    validated,
  ).gates;
  expect(checkpoints.map(({ commit }) => commit)).toEqual(['b', 'c']);
});

test('raising one limit leaves the other alone', () => {
  const topic = { kind: 'limit', limit: 'money', raiseTo: { tokens: 200 } };
  expect(recordOf(...answered(topic, { decision: 'approve' })).questions.allowed).toEqual({
    usd: 0,
    tokens: 200,
    rounds: 0,
    unpriced: [],
  });
  expect(recordOf(...answered(topic, { decision: 'resume' })).questions.allowed).toMatchObject({ usd: 0, tokens: 0 });
});

test("the answer to a seat's question keeps that question, for the other seats", () => {
  const asking = { type: 'seat-asked', assignment: 'code', text: 'Drop the table?' };
  const { messages } = recordOf(
    asking,
    ...answered({ kind: 'seat', assignment: 'code' }, { decision: 'reply', text: 'yes' }),
  );
  expect(messages.all).toEqual([{ about: 'In answer to "Drop the table?"', text: 'yes', by: 'me' }]);
});

test('a stored status stands whatever the rules now say, and events of 0.1.0 keep the meaning that they had', () => {
  const found = (id: string, severity: string) => ({ id, severity, older: false, touched: true, commit: 'a' });
  const { findings } = recordOf(
    { type: 'broke', fixed: [], findings: [found('F1', 'minor'), found('F2', 'minor'), found('F3', 'major')] },
    {
      type: 'ruled',
      rulings: [
        { id: 'F1', confirmed: true, status: 'confirmed' },
        { id: 'F2', confirmed: true },
        { id: 'F3', confirmed: true },
      ],
    },
    { type: 'handed-off', commit: 'a', answers: [{ id: 'F3', answer: 'No bug.' }] },
    { type: 'gated', gate: { commit: 'a', green: true }, excused: {} },
  );
  expect(findings.all.map(({ status }) => status)).toEqual(['confirmed', 'reported', 'open']);
});
