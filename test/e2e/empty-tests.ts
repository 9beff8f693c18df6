// One story in each language. Code changes `double` and adds `half`, and writes three tests for each that prove nothing.
import type { Files } from '../support/repo';
import { due } from '../support/briefs';
import type { Rig } from '../support/runs';
import { call, handOff, planOf, write } from '../support/team';

type Name = 'double' | 'half';

export interface Language {
  files: Files;
  gate?: object;
  source(name: Name, expression: string): [path: string, content: string];
  /** `bodies` are by the test's name. */
  tests(name: Name, bodies: Record<string, string>): [path: string, content: string];
  /** A statement that asserts that two expressions are equal, and one that only evaluates an expression. */
  equal(left: string, right: string): string;
  evaluate(expression: string): string;
  title(name: string): string;
}

const entries = Object.entries<string>;

export const JAVASCRIPT: Language = {
  files: {},
  source: (name, expression) => [`${name}.js`, `exports.${name} = (n) => ${expression};\n`],
  tests: (name, bodies) => [
    `${name}.test.js`,
    `const { test } = require('node:test');\nconst assert = require('node:assert');\nconst { ${name} } = require('./${name}');\n` +
      entries(bodies)
        .map(([title, body]) => `test('${title}', () => {\n  ${body}\n});\n`)
        .join(''),
  ],
  equal: (left, right) => `assert.strictEqual(${left}, ${right});`,
  evaluate: (expression) => `${expression};`,
  title: (name) => name,
};

export const PYTHON: Language = {
  files: { '.gitignore': '__pycache__\n' },
  gate: { setup: 'true', test: 'python3 -m unittest' },
  source: (name, expression) => [`${name}.py`, `def ${name}(n):\n    return ${expression}\n`],
  tests: (name, bodies) => [
    `test_${name}.py`,
    `import unittest\nfrom ${name} import ${name}\n\nclass Cases(unittest.TestCase):\n` +
      entries(bodies)
        .map(([title, body]) => `    def test_${title}(self):\n        ${body}\n`)
        .join(''),
  ],
  equal: (left, right) => `self.assertEqual(${left}, ${right})`,
  evaluate: (expression) => expression,
  title: (name) => `Cases > test_${name}`,
};

export const GO: Language = {
  files: { 'go.mod': 'module example.com/sums\n\ngo 1.21\n' },
  source: (name, expression) => [
    `${name}/${name}.go`,
    `package ${name}\n\nfunc ${name}(n int) int { return ${expression} }\n`,
  ],
  tests: (name, bodies) => [
    `${name}/${name}_test.go`,
    `package ${name}\n\nimport "testing"\n\nvar _ = ${name}\n` +
      entries(bodies)
        .map(([title, body]) => `\nfunc Test_${title}(t *testing.T) {\n\t${body}\n}\n`)
        .join(''),
  ],
  equal: (left, right) => `if got := ${left}; got != ${right} {\n\t\tt.Errorf("got %v", got)\n\t}`,
  evaluate: (expression) => `_ = ${expression}`,
  title: (name) => `Test_${name}`,
};

const KINDS = ['silent', 'constant', 'elsewhere'];
const TESTS = ['double', 'half'].flatMap((name) => KINDS.map((kind) => `${name}_${kind}`));
const IDS = TESTS.map((_, at) => `AC-${at + 1}`);

export async function refusesEmptyTests(rig: Pick<Rig, 'start'>, language: Language): Promise<void> {
  const { source, tests, equal, evaluate, title } = language;
  const zero = { double_zero: equal('double(0)', '0') };
  const suite = (name: Name, bodies: string[]) =>
    write(
      ...tests(name, {
        ...(name === 'double' && zero),
        ...Object.fromEntries(KINDS.map((kind, at) => [`${name}_${kind}`, bodies[at]])),
      }),
    );
  const empty = (name: Name) => suite(name, [evaluate(`${name}(4)`), equal('8', '8'), equal('4 + 4', '8')]);
  const real = (name: Name, result: string) => suite(name, Array(3).fill(equal(`${name}(4)`, result)));
  const halving = (new_text: string) => [{ path: source('half', '')[0], old_text: 'n / 2', new_text }];
  const cite = (id: string) => ({ id, tests: [title(TESTS[IDS.indexOf(id)]!)] });
  const criteria = IDS.map((id, at) => ({ id, text: `${TESTS[at]!.split('_')[0]}(4) is right.` }));

  let handOffs = 0;
  const run = await rig.start({
    files: { ...language.files, ...Object.fromEntries([source('double', 'n * 3'), tests('double', zero)]) },
    config: { gate: language.gate },
    script: {
      plan: () => planOf(1, { stages: [{ title: 'Sums', goal: 'Mend double, and add half.', criteria }] }),
      code: (asked) => [
        ...[
          [write(...source('double', 'n * 2')), write(...source('half', 'n / 2')), empty('double'), empty('half')],
          [real('double', '8')],
          [real('half', '2')],
        ][handOffs++]!,
        handOff(asked),
      ],
      validate: ({ step }) =>
        call('submit_evidence', {
          criteria: step === 0 ? IDS.map(cite) : IDS.slice(0, 3).map((id) => ({ id, missing: 'A real test.' })),
        }),
      'wrong-version': (asked) =>
        call('submit_wrong_versions', {
          versions: due(asked).map((id) => ({
            id,
            what: 'It quarters.',
            edits: halving(asked.step ? 'n / 4' : 'n / nope'),
          })),
        }),
    },
  });
  // A wait has a time limit, and Go compiles anew for each of the story's runs of the tests.
  for (const round of [2, 3]) await run.until((now) => now.round! >= round);
  const view = await run.delivered();

  // Those of `double` pass on the old source.
  const refusal = run.team.of('validate')[1]!.news;
  expect(refusal.match(/AC-\d(?=: .* also passes on the source as it was)/g)).toEqual(IDS.slice(0, 3));
  // Those of `half` do not load there. A version that breaks even the test with no assertion says nothing.
  const [first, second, ...later] = run.team.of('wrong-version');
  expect([due(first!), later]).toEqual([IDS.slice(3), []]);
  expect(second!.news).toMatch(/AC-4: with this version, .* (throws before it asserts|does not get to run)/);
  expect(view.findings).toMatchObject(IDS.slice(3).map((criterion) => ({ criterion, status: 'fixed' })));
  // The program itself has tried the Breaker's version again on the mended tests.
  expect(view.stages[0]!.criteria.map(({ strength }) => strength)).toEqual([
    ...Array(3).fill('failed-before'),
    ...Array(3).fill('caught-wrong'),
  ]);
  expect(await run.septet.report(run.runId)).toMatch(
    /\*\*failed before, and passes now\*\*[^]*\*\*caught a wrong version\*\*[^]*The wrong version: It quarters/,
  );
}
