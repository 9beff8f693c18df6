import { readdirSync, readFileSync } from 'node:fs';
import { unlessFails } from '../../domain/errors';
import { showsFindings } from '../support/briefs';
import { needs } from '../support/needs';
import { useRig } from '../support/runs';
import { buildPart, call, DEFAULTS, handOff, planOf, testFile, write } from '../support/team';
import { until } from '../support/until';
import { JAVASCRIPT, PYTHON, refusesEmptyTests } from './empty-tests';

const rig = useRig('shared worker');

test('tests that cannot fail are no evidence, in JavaScript', () => refusesEmptyTests(rig, JAVASCRIPT));

needs('python3').test('slow: nor in Python', () => refusesEmptyTests(rig, PYTHON));

test('an honest refactoring passes with no question, also where the plan forgot to say what it is', async () => {
  const criteria = [
    { id: 'AC-1', text: 'It still adds.', unchanged: true },
    { id: 'AC-2', text: 'It still takes negative numbers.' },
  ];
  const second = [{ commands: ['true'] }, { tests: ['negative'], heldBefore: true }];
  const edits = [{ path: 'sum.js', old_text: 'left + right', new_text: 'Math.abs(left) + right' }];
  const run = await rig.start({
    script: {
      plan: () => planOf(1, { stages: [{ title: 'Rename', goal: 'Name the parameters.', criteria }] }),
      code: (asked) => [
        write('sum.js', 'exports.sum = (left, right) => left + right;\r\n'),
        write('negative.test.js', testFile('negative', `require('./sum').sum(-1, 1), 0`)),
        handOff(asked),
      ],
      validate: ({ step }) =>
        call('submit_evidence', {
          criteria: [
            { id: 'AC-1', tests: ['adds'] },
            { id: 'AC-2', ...second[step] },
          ],
        }),
      'wrong-version': ({ step }) =>
        call('submit_wrong_versions', {
          versions: [
            {
              id: 'AC-2',
              what: 'It drops the sign.',
              edits: step ? edits : [{ ...edits[0], path: 'negative.test.js' }],
            },
          ],
        }),
    },
  });
  const view = await run.delivered();
  expect(run.team.of('validate')[1]!.news).toContain('"true" also passes on the source as it was');
  expect(run.team.of('wrong-version')[1]!.news).toContain('negative.test.js holds tests');
  expect(view.stages[0]).toMatchObject({
    rounds: 1,
    criteria: [{ strength: 'only-passes', unchanged: true }, { strength: 'caught-wrong' }],
  });
  expect([view.findings, view.signals]).toEqual([[], []]);
  expect(view.plan!.markdown).toContain('It still adds. (keeps behaviour as it is)');
});

needs('bwrap').test(
  'new tests meet the earlier source during the review, for as long as that may pass',
  async () => {
    const title = `tried-${process.pid}`;
    const titleOf = (pid: string) => unlessFails(() => readFileSync(`/proc/${pid}/comm`, 'utf8').trim());
    const isTrying = () => readdirSync('/proc').some((pid) => titleOf(pid) === title);
    const hangs = `if (!require('fs').existsSync('part1.js')) (process.title = '${title}'), setInterval(() => {}, 1000);`;
    let reviewed = false;
    const run = await rig.start({
      script: {
        async code(asked) {
          if (!reviewed) return [...buildPart(1), write('hangs.test.js', hangs), handOff(asked)];
          await until(() => !isTrying());
          return [write('hangs.test.js', ''), handOff(asked)];
        },
        async break(asked) {
          if (showsFindings(asked.brief)) return DEFAULTS.break(asked);
          await until(isTrying);
          reviewed = true;
          return call('submit_findings', {
            findings: [{ title: 'Hangs', severity: 'major', file: 'part1.js', detail: 'So.' }],
          });
        },
      },
    });
    expect((await run.delivered()).stages[0]).toMatchObject({ rounds: 2, criteria: [{ strength: 'failed-before' }] });
    // Less than the trial's own time limit, which would end it too.
  },
  110_000,
);
