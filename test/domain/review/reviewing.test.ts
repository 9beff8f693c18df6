import { Config } from '../../../domain/config';
import { sidesWithout } from '../../../domain/models/authors';
import { SEATS } from '../../../domain/models/seats';
import { formTeam } from '../../../domain/models/team';
import { confirmedFindings, findingInFull, reviewFails, reviewSummary } from '../../../domain/review/outcome';
import { findingsPosted, prepareReview } from '../../../activities/pull-request/review-text';
import { ruleOnFinding } from '../../../domain/review/rules';

const finding = (id: string, more: object = {}): any => ({
  ...{
    id,
    title: `Bug ${id}`,
    place: 'a.js:2',
    detail: 'Wrong.',
    severity: 'major',
    status: 'confirmed',
    older: false,
  },
  ...more,
});
const run = (findings: object[], more: object = {}): any => ({
  ...{ runId: 'r1', commit: 'c'.repeat(40), findings, notes: [] },
  gates: [{ stage: 1, green: true, reasons: [], tests: { failed: 0 } }],
  ...more,
});
const textsOf = ({ review }: ReturnType<typeof prepareReview>) => [
  review!.body,
  ...review!.comments.map(({ body }) => body),
];
const patch = (path: string, hunk: string) => `diff --git a/x b/x\n--- a/x\n+++ b/${path}\n${hunk}\n+x\n`;

test("only a serious bug of the change's own fails a review, and those come first", () => {
  const ruled = (id: string, raised: object, ruling: object = {}) => {
    const one = finding(id, { touched: true, ...raised });
    return { ...one, ...ruleOnFinding(one, { id, confirmed: true, reason: '', ...ruling }, { inReview: true }) };
  };
  const harmless = [
    ruled('old', { severity: 'critical' }, { older: true }),
    ruled('small', { severity: 'minor' }),
    ruled('false', {}, { confirmed: false }),
  ];
  const all = [...harmless, ruled('new', { older: true }, { older: false })];
  expect([reviewFails(run(harmless)), reviewFails(run(all))]).toEqual([false, true]);
  expect(confirmedFindings(all).map(({ id }) => id)).toEqual(['new', 'small', 'old']);
});

test('a green gate does not hide the tests that fail on the base too', () => {
  const gates = [{ stage: 1, green: true, tests: { failed: 2 } }];
  expect(reviewSummary(run([], { gates }))).toContain('The gate is green. Failing on the base too: 2 tests.');
  expect(reviewSummary(run([]))).toBe('The gate is green. No confirmed finding.');
});

test('a command is shown whole, and its output without the path of its checkout', () => {
  const output = 'at f (/home/x/.septet/runs/r1/workspaces/s1.r1.breaker.proof/checkout/lib/a.js:2)';
  const text = findingInFull(finding('F1', { reproduction: { command: 'a\n```\nb', exitCode: 1, output } }));
  expect(text).toMatch(/````sh\na\n```\nb\n````[^]*at f \(lib\/a.js:2\)/);
});

describe('posting', () => {
  test('a finding is a comment only on a line that the diff shows', () => {
    const places = ['a b.js:10', 'a b.js:12', 'a b.js:13', 'one.js:1', 'one.js:2', 'one.js', 'other.js:1'];
    const diff = patch('a b.js\t', '@@ -1,2 +10,3 @@') + patch('one.js', '@@ -0,0 +1 @@');
    const prepared = prepareReview(run(places.map((place, at) => finding(`F${at}`, { place }))), [], diff);
    expect(prepared.review!.comments.map(({ path, line }) => `${path}:${line}`)).toEqual([
      'a b.js:10',
      'a b.js:12',
      'one.js:1',
    ]);
    expect(findingsPosted(textsOf(prepared))).toHaveLength(places.length);
  });

  test('a later review knows a finding by its title or its command, wherever its line has moved', () => {
    const reproduction = { command: 'false', exitCode: 1, output: '' };
    const first = [finding('F1', { title: '`a_b` is *lost*' }), finding('F2', { reproduction })];
    const earlier = textsOf(prepareReview(run(first), [])).map((text) => text.replaceAll('\n', '\r\n'));
    expect(prepareReview(run(first, { runId: 'r2' }), earlier)).toEqual({ repeats: ['F1', 'F2'] });

    const again = [
      finding('F1', { title: 'A\\_b is \\*lost\\*.', place: 'a.js:9' }),
      finding('F2', { title: 'In other words', reproduction }),
      finding('F3', { title: 'Bug F2', place: 'b.js:2' }),
    ];
    const second = prepareReview(run(again, { runId: 'r2' }), earlier);
    expect([second.repeats, findingsPosted(textsOf(second))]).toEqual([
      ['F1', 'F2'],
      [expect.stringContaining('b.js')],
    ]);
  });

  test('a command that prints the mark of another finding does not silence that one', () => {
    const [mark] = findingsMarks(prepareReview(run([finding('F9')]), []));
    const sly = finding('F1', { reproduction: { command: 'x', exitCode: 1, output: `\n${mark}\n` } });
    const earlier = textsOf(prepareReview(run([sly], { runId: 'r2' }), []));
    expect(prepareReview(run([finding('F9')], { runId: 'r3' }), earlier).repeats).toEqual([]);
  });
  const findingsMarks = (prepared) =>
    textsOf(prepared)
      .join('\n')
      .match(/<!-- septet-review finding.*/g)!;

  test('thirty findings of the greatest length all fit', () => {
    const long = 'A long line.\n'.repeat(1500);
    const reproduction = (command: string) => ({ command, exitCode: 1, output: long });
    const all = Array.from({ length: 30 }, (_, at) =>
      finding(`F${at}`, { fix: long, reproduction: reproduction(`${at}\n${long}`) }),
    );
    const { body } = prepareReview(run(all), []).review!;
    expect(body.length).toBeLessThan(60_000);
    expect(findingsPosted([body]).map((text) => (text.match(/^```/gm) ?? []).length % 2)).toEqual(Array(30).fill(0));
  });
});

describe("the author's lab", () => {
  const configOf = (labs: string[], more: object = {}) =>
    Config.parse({
      providers: { local: { baseUrl: 'http://127.0.0.1:1' } },
      models: Object.fromEntries(labs.map((lab) => [lab, { provider: 'local', model: lab, lab }])),
      ...more,
    });
  const named = { architect: 'a', code: 'a', breaker: 'b', skeptic: 'c', reviewer: 'b', curator: 'c', validator: 'b' };

  test.each(['lab', 'model', 'seat'].flatMap((level) => ['a', 'b', 'c'].map((lab) => [level, lab])))(
    'judges in no seat at the level %s, though it is %s of three',
    (independence, lab) => {
      for (const seats of [{}, named]) {
        const config = configOf(['a', 'b', 'c'], { independence, seats });
        const first = formTeam(config, {}, sidesWithout([lab], config, {}));
        for (const team of [first, formTeam(config, {}, first.sides)]) {
          expect(SEATS.filter((seat) => team.seats[seat].length === 0)).toEqual([]);
          expect(SEATS.slice(2).flatMap((seat) => team.seats[seat])).not.toContain(lab);
        }
      }
    },
  );

  test('need not be configured, but must leave a Breaker and a Skeptic of different labs', () => {
    const config = configOf(['a', 'b', 'c']);
    expect(sidesWithout(['OpenAI'], config, {})!.authors).toEqual(['openai']);
    expect(() => sidesWithout(['a', 'b'], config, {})).toThrow(/Without a and b, no configured model/);
  });
});
