import { due, showsFindings } from '../support/briefs';
import { useRig } from '../support/runs';
import { type Asked, buildPart, call, handOff, planOf, write } from '../support/team';

const rig = useRig('shared worker');

const finding = (title: string, extra: object = {}) => ({
  title,
  severity: 'major',
  file: 'part1.js',
  detail: 'Wrong.',
  ...extra,
});
const findings = (...found: object[]) => call('submit_findings', { findings: found });
const isFirstRound = ({ brief }: Asked) => !showsFindings(brief);
const statuses = (items: { id: string; status: string }[]) =>
  Object.fromEntries(items.map(({ id, status }) => [id, status]));

/** Builds the part, and in later rounds changes something, so that each round has a commit of its own. */
function busyCode() {
  let changes = 0;
  return (asked: Asked) => [...buildPart(asked.stage), write('changes.txt', `${++changes}`), handOff(asked)];
}

test('findings are reproduced on a clean checkout, ruled on, fixed and controlled', async () => {
  const run = await rig.start({
    script: {
      code: busyCode(),
      break: (asked) => {
        if (!isFirstRound(asked)) {
          const fixes = due(asked).map((id) => ({ id, fixed: true, reason: 'Gone.' }));
          return call('submit_findings', { fixes, findings: asked.step === 0 ? [finding('a planted file.')] : [] });
        }
        return [
          write('planted', ''),
          findings(
            finding('Only one change', { command: 'cat changes.txt; grep -q 2 changes.txt' }),
            finding('A planted file', { command: '! test -e planted' }),
            finding('A small thing', { severity: 'minor' }),
            finding('An old bug elsewhere', { older: true, file: 'sum.js' }),
            finding('An old bug here', { older: true }),
          ),
        ];
      },
      doubt: (asked) => {
        const ids = due(asked).slice(asked.step === 0 ? 1 : 0);
        return call('submit_verdicts', {
          verdicts: ids.map((id) => ({ id, verdict: id === 'F2' ? 'refuted' : 'confirmed', reason: 'Tried.' })),
        });
      },
      'fix-plan': ({ step }) =>
        step === 0 ? call('submit_fixes', { fixes: [{ id: 'F9', fix: 'Guess.' }] }) : undefined,
    },
  });
  const view = await run.delivered();
  expect(statuses(view.findings)).toEqual({ F1: 'fixed', F2: 'refuted', F3: 'reported', F4: 'reported', F5: 'fixed' });
  expect(view.findings.slice(0, 2).map(({ reproduction }) => reproduction?.exitCode)).toEqual([1, 0]);

  const { team } = run;
  expect(team.of('doubt')[1]!.news).toContain('A verdict is missing for F1');
  expect(team.of('fix-plan')[1]!.news).toMatch(/missing for F1[^]*missing for F5[^]*names F9/);
  expect(team.of('code')[1]!.brief).toContain("The Reviewer's fix: Mend it.");
  expect(team.of('break')[1]!.brief).toMatch(/The same command, on this commit.*Exit code 0/);
  expect(team.of('break')[0]!.brief).not.toContain('New since the last review');
  expect(team.of('break')[1]!.brief).toMatch(/New since the last review.*\n\n```\nmodified changes.txt\n```/);
  // Code goes on with its conversation, and a cache can serve all that it was sent before.
  const [building, fixing] = team.of('code').map(({ body }) => body.messages);
  expect(fixing.slice(0, building.length)).toEqual(building);
  expect(JSON.stringify(fixing.slice(building.length))).toContain('Add part 1');
  expect(team.of('plan')[0]!.brief).toContain('sum.test.js > adds');
  expect(team.of('break')[2]!.news).toContain('is F2 (refuted)');
  expect(team.of('validate')[0]!.brief.match(/(?<=^- )F\d+/gm)).toEqual(['F3', 'F4']);
  expect(view.stages[0]).toMatchObject({ rounds: 2, wrote: ['code-lab'] });
  expect(view.stages[0]!.judged.sort()).toEqual(
    ['breaker', 'curator', 'reviewer', 'skeptic', 'validator'].map((seat) => `${seat}-lab`),
  );
  expect(run.repo.git('ls-tree', '--name-only', view.branch!)).not.toContain('planted');
});

test('slow: the Skeptic and the Reviewer are told of the fixes that a new finding may have come from', async () => {
  let round = 0;
  const bugs = [2, 3].map((n) =>
    finding(n === 2 ? 'It leaks' : 'Totals overflow', { command: `[ $(cat changes.txt) -ge ${n} ]` }),
  );
  const run = await rig.start({
    script: {
      code: busyCode(),
      break: (asked) => {
        const fixes = due(asked).map((id) => ({ id, fixed: true, reason: 'Gone.' }));
        return call('submit_findings', { fixes, findings: bugs.slice(round, ++round) });
      },
    },
  });
  expect(statuses((await run.delivered()).findings)).toEqual({ F1: 'fixed', F2: 'fixed' });
  for (const duty of ['doubt', 'fix-plan'] as const) {
    expect(run.team.of(duty).map(({ brief }) => brief.includes('- F1 (fixed) It leaks'))).toEqual([false, true]);
  }
});

test("a command's result outranks the Breaker's word, and the Skeptic's severity the Breaker's", async () => {
  const verdicts = {
    F1: { severity: 'major', reason: 'It is a security hole.' },
    F2: { severity: 'minor', reason: 'Far-fetched.' },
  };
  const run = await rig.start({
    script: {
      code: busyCode(),
      break: (asked) =>
        isFirstRound(asked)
          ? findings(
              finding('Two changes are too few', { severity: 'minor', command: 'grep -q 3 changes.txt' }),
              finding('A scare'),
              finding('Not so old', { severity: 'minor', older: true, file: 'sum.js', command: '! test -e part1.js' }),
            )
          : undefined,
      doubt: (asked) =>
        call('submit_verdicts', {
          verdicts: due(asked).map((id) => ({
            ...{ id, verdict: 'confirmed', reason: 'Seen.' },
            ...(asked.brief.includes(verdicts.F1.reason) ? { reason: 'Still there.' } : verdicts[id]),
          })),
        }),
    },
  });
  const view = await run.delivered();
  expect(run.repo.git('show', `${view.branch}:changes.txt`)).toBe('3');
  expect(view.findings).toMatchObject([
    { status: 'fixed', severity: 'major', raisedAs: 'minor', ruling: 'Still there.' },
    { status: 'reported', severity: 'minor', raisedAs: 'major' },
    { status: 'reported', older: false },
  ]);
  expect(view.findings[0]!.earlier).toContainEqual({ by: 'skeptic', text: 'It is a security hole.' });
  expect(run.team.of('break')[1]!.brief).toMatch(/Since the last review:[^]*\n-1\n/);
  expect(await run.septet.report(run.runId)).toMatch(/minor, raised as major.*A scare[^]*The Skeptic: Far-fetched/);
});

test('slow: judges read all that is hand-written and hear what an agent left undone, and the report names the rest', async () => {
  const agents = [{ name: 'half', access: 'write', task: 'Check the key.' }];
  const cmd = 'yes 1 | head -c 20000000 > data.json; printf "\\0" > logo.png; seq -f "// %g" 12000 > z.js';
  const run = await rig.start({
    script: {
      code: (asked) =>
        asked.step === 0 ? call('delegate', { agents }) : [...buildPart(1), call('shell', { cmd }), handOff(asked)],
      agent: () => call('submit_report', { complete: false, report: 'The key is not checked yet.' }),
    },
  });
  await run.delivered();
  for (const duty of ['break', 'curate', 'validate'] as const) {
    const asked = run.team.of(duty);
    expect(asked[0]!.brief).toMatch(/added part1.js[^]*added z.js[^]*added data.json \(large, 20.0 MB/);
    expect(asked[0]!.brief).toMatch(/half did not finish[^]*The key is not checked yet/);
    expect(asked.flatMap(({ news }) => news.match(/^\+\/\/ \d+$/gm) ?? [])).toHaveLength(12000);
  }
  const report = await run.septet.report(run.runId);
  expect(report).toContain('## Files that no judge read\n\n- `data.json`: large, 20.0 MB\n- `logo.png`: binary, 1 B\n');
  expect(report).toContain('`half`: The key is not checked yet.');
});

test('slow: an answer with no change fixes nothing: the Skeptic hears it, and the limit asks the person', async () => {
  const run = await rig.start({
    config: { limits: { reviewRounds: 2 } },
    script: { break: () => findings(finding('It leaks')) },
  });
  const { id, body } = await run.question();
  expect(body).toContain('It leaks');
  expect(run.team.of('break')).toHaveLength(1);
  expect(run.team.of('doubt')[1]!.brief).toContain("Code's answer: Done.");
  expect(run.team.of('validate')).toEqual([]);

  await run.septet.reply(run.runId, { question: id, text: 'accept' });
  expect(statuses((await run.delivered()).findings)).toEqual({ F1: 'accepted' });
});

test('notes merge when certain, go to the person when probable or twice objected to, and none disappears', async () => {
  const note = (title: string) => ({ title, detail: `About: ${title}` });
  const rounds = [
    [note('no tests for the payment block'), note('Migration 0019 is not applied')],
    [
      note('migration 0019 is not applied.'),
      note('Migration 0020 is not applied'),
      note('The payment block has no tests'),
    ],
  ];
  const run = await rig.start({
    config: { limits: { reviewRounds: 9 } },
    script: {
      code: (asked) => [write('sum.js', 'exports.sum = (a, b) => b + a;\n'), ...buildPart(1), handOff(asked)],
      curate: (asked) =>
        call('submit_notes', {
          notes: rounds.shift() ?? [],
          rulings: due(asked).map((id) => ({
            id,
            verdict: id === 'N2' ? 'object' : 'accept',
            reason: 'Looked.',
          })),
        }),
    },
  });
  const probable = await run.question();
  expect(probable).toMatchObject({ kind: 'notes', body: expect.stringMatching(/N5[^]*may repeat N1/) });
  await run.septet.approve(run.runId, { question: probable.id });
  const deadlocked = await run.question();
  expect(deadlocked.body).toMatch(/^- \*\*N2\*\*/);
  await run.septet.reply(run.runId, { question: deadlocked.id, text: 'drop N2' });

  const view = await run.delivered();
  expect(statuses(view.notes)).toEqual({ N1: 'accepted', N2: 'dropped', N3: 'merged', N4: 'accepted', N5: 'accepted' });
  const { brief } = run.team.of('curate').at(-1)!;
  expect(brief).toContain('-exports.sum = (a, b) => a + b;');
  expect(brief).toMatch(
    /N1 \(accepted\)[^]*N2 \(answered\)[^]*- code: Done.\n- curator: Looked.[^]*N3 \(merged into N2\)/,
  );
});

test('slow: invented evidence goes back to the Validator, and missing work to Code', async () => {
  const claims = [
    {
      tests: ['a test that is not there'],
      lines: [
        { path: 'part1.js', from: 1, to: 9 },
        { path: 'no.js', from: 1, to: 1 },
      ],
      commands: ['test -e planted'],
    },
    {},
    { missing: 'It is not documented.' },
    { tests: ['part 1'], lines: [{ path: 'part1.js', from: 1, to: 1 }], commands: ['cat changes.txt'] },
  ];
  const run = await rig.start({
    script: {
      code: busyCode(),
      validate: () => [
        write('planted', ''),
        call('submit_evidence', { criteria: [{ id: 'AC-1', ...claims.shift() }] }),
      ],
    },
  });
  const view = await run.delivered();
  const [, invented, empty] = run.team.of('validate');
  expect(invented!.news).toMatch(/no single test[^]*part1.js has 1 lines[^]*no file no.js[^]*does not succeed/);
  expect(empty!.news).toContain('give evidence');
  expect(run.team.of('code')[1]!.brief).toContain('- AC-1: It is not documented.');
  expect(view.stages[0]!.criteria[0]!.evidence).toEqual([
    { kind: 'test', test: 'part1.test.js > part 1', commit: view.commit, strength: 'failed-before' },
    { kind: 'lines', path: 'part1.js', from: 1, to: 1, commit: view.commit },
    { kind: 'command', command: 'cat changes.txt', exitCode: 0, output: '2', commit: view.commit },
  ]);
});

test('slow: no commit is validated twice, and the last stage proves every criterion', async () => {
  const run = await rig.start({
    script: {
      plan: () => planOf(2),
      validate: ({ stage }) =>
        stage === 1 ? call('submit_evidence', { criteria: [{ id: 'AC-1', missing: 'Not so.' }] }) : undefined,
    },
  });
  const { id, title } = await run.question();
  expect(title).toBe('Stage 1 still lacks evidence');
  expect(run.team.of('validate')).toHaveLength(1);
  await run.septet.reply(run.runId, { question: id, text: 'accept' });
  const view = await run.delivered();
  expect(view.warnings.join()).toContain('let stage 1 pass without evidence for AC-1');
  expect(due(run.team.of('validate')[1]!)).toEqual(['AC-1', 'AC-2']);
  expect(run.team.of('validate')[1]!.brief).toMatch(/AC-1: .*\n {2}- Missing on an earlier commit/);
  expect(view.stages.flatMap(({ criteria }) => criteria.map(({ missing }) => missing))).toEqual([undefined, undefined]);
});

test('a judge that only talks is told so, then the person is asked, and nothing passes meanwhile', async () => {
  const run = await rig.start({
    script: { break: ({ step }) => (step < 3 ? { text: 'Looks good to me!' } : undefined) },
  });
  const { id, title } = await run.question();
  expect(title).toBe('The Breaker is stuck');
  expect(run.team.of('break').map(({ news }) => news.includes('finish by calling submit_findings'))).toEqual([
    false,
    true,
    true,
  ]);
  expect(run.team.of('validate')).toEqual([]);
  await run.septet.approve(run.runId, { question: id });
  await run.delivered();
  expect(run.team.of('break')[3]!.news).toContain('lets you go on');
});
