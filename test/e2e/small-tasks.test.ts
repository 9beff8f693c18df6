import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeRepo } from '../support/repo';
import { useRig, waiting } from '../support/runs';
import { buildPart, call, handOff, PROJECT, startTeam } from '../support/team';

const rig = useRig();
const FILES = { 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'], 'README.md': 'It ads.\n' };
const answer = (text: string) => call('answer_without_change', { answer: text });

test('--quick delivers a typo in two assignments, gated and judged, and continues with an answer', async () => {
  const team = await startTeam({
    code: ({ brief, step }) => {
      if (brief.includes('Does it round?'))
        return [call('hand_off', { message: 'Nothing' }), answer('It does **not**.')][step];
      if (step === 0) return call('read_file', { path: 'README.md' });
      return [
        call('edit_file', { path: 'README.md', old_text: 'ads', new_text: 'adds' }),
        call('hand_off', { message: 'Mend a typo' }),
      ];
    },
  });
  try {
    const { stack } = rig.now;
    const repo = makeRepo(FILES, join(dirname(stack.home.dir), 'typo'));
    const config = join(dirname(stack.home.dir), 'typo.yaml');
    writeFileSync(config, JSON.stringify(team.config));
    const septet = (...args: string[]) => stack.septet([...args, '--config', config], { cwd: repo.dir, env: team.env });

    const { code, stdout } = await septet('run', '--quick', '--json', 'Fix the typo in the README.');
    const view = JSON.parse(stdout);
    expect([code, view.status, view.kind, view.plan]).toEqual([0, 'delivered', 'quick', undefined]);
    expect(view.assignments.map(({ id }) => id)).toEqual(['s1.r1.code', 's1.r1.breaker']);
    expect(team.asked).toHaveLength(3);
    expect(view.gates.at(-1)).toMatchObject({ green: true, commit: view.commit });
    expect(view.stages).toMatchObject([{ wrote: ['code-lab'], judged: ['breaker-lab'] }]);
    expect(repo.git('show', `${view.branch}:README.md`)).toBe('It adds.');
    expect((await septet('report')).stdout).toMatch(/> Mend a typo[^]*asked for a quick run/);

    const next = await septet('continue', view.runId, 'Does it round?', '--quick');
    expect([next.code, next.stdout]).toEqual([0, expect.stringMatching(/Answered, with no change[^]*It does .*not/)]);
    expect(team.of('code').at(-1)!.news).toContain('Nothing has changed');
    expect(repo.git('for-each-ref', '--format=%(objectname)', 'refs/heads/septet')).toBe(view.commit);
  } finally {
    await team.provider.close();
  }
});

test('slow: an answer that the Curator doubts goes to the person, and a quick change that grows is offered the full review', async () => {
  const run = await rig.start({
    task: 'Part 1 is wrong.',
    config: { limits: { quickLines: 1 } },
    script: {
      plan: ({ step }) => answer(`There is no part 1, I say for time ${step + 1}.`),
      'plan-check': () => call('submit_concerns', { concerns: ['They may want one.'] }),
      code: (asked) => [...buildPart(1), handOff(asked)],
      validate: () => call('submit_evidence', { criteria: [{ id: 'task', tests: ['part 1'] }] }),
    },
  });
  const { septet, runId, team, repo } = run;
  const doubt = await run.question();
  expect(doubt).toMatchObject({ kind: 'answer', body: expect.stringMatching(/time 2[^]*They may want one/) });
  expect(team.of('plan')[1]!.news).toContain('They may want one.');
  await septet.approve(runId, { question: doubt.id });
  const view = await run.until(({ status }) => status === 'answered');
  expect([view.answer, view.branch, repo.git('branch', '--list', 'septet/*')]).toEqual([
    'There is no part 1, I say for time 2.',
    undefined,
    '',
  ]);
  expect(await septet.report(runId)).toMatch(
    /## The answer\n\n> There is no part 1[^]*doubts the answer\*\*: They may/,
  );
  await expect(septet.continue(runId, { catchUp: true })).rejects.toThrow('no branch to catch up');

  const next = await septet.continue(runId, { text: 'Then add it.', quick: true });
  const quick = waiting(septet, next.runId);
  const size = await quick.question();
  expect([size.title, team.of('break')]).toEqual([expect.stringContaining('grown to 2 lines'), []]);
  expect(team.of('code')[0]!.brief).toContain('I say for time 2');
  await septet.approve(next.runId, { question: size.id });
  const { assignments, stages } = await quick.delivered();
  expect(assignments.map(({ seat }) => seat).sort()).toEqual(['breaker', 'code', 'curator', 'validator']);
  expect(stages[0]!.criteria).toMatchObject([{ id: 'task', strength: 'failed-before' }]);
});
