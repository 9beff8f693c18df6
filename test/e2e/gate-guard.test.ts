import { needs } from '../support/needs';
import { useRig } from '../support/runs';
import { buildPart, call, handOff, planOf, PROJECT, testFile, write } from '../support/team';
import { until } from '../support/until';

const rig = useRig('shared worker');
const BROKEN = write('sum.js', 'exports.sum = (a, b) => a - b;\n');

test('Code that claims success on a red build never reaches the Breaker', async () => {
  const run = await rig.start({
    config: { limits: { gateAttempts: 2 } },
    script: {
      code: ({ step, news }) => {
        const claim = call('hand_off', { message: 'All tests pass' });
        if (news.includes('Use a plus.')) return [write('sum.js', PROJECT['sum.js']), claim];
        return step === 0 ? [...buildPart(1), BROKEN, claim] : claim;
      },
    },
  });
  const question = await run.question();
  expect(question).toMatchObject({ kind: 'limit', body: expect.stringContaining('sum.test.js > adds') });
  expect(run.team.of('code')[1]!.news).toContain('The gate is red');
  expect(new Set(run.team.asked.map(({ duty }) => duty))).toEqual(new Set(['plan', 'plan-check', 'code']));
  // The same commit came twice, and was run once.
  expect((await run.septet.status(run.runId)).gates.map(({ green }) => green)).toEqual([true, false]);

  await run.septet.reply(run.runId, { question: question.id, text: 'Use a plus.' });
  const view = await run.delivered();
  expect(view.gates.map(({ green }) => green)).toEqual([true, false, true]);
});

test('a changed test is one question with its diff; only a named answer excuses it', async () => {
  const changed = write('sum.test.js', testFile('adds', `require('./sum').sum(1, 2), -1`));
  const run = await rig.start({
    script: {
      // Approved in advance, so the plan's own excuse counts for nothing.
      plan: () => planOf(1, { excuse: [{ tests: 'sum.test.js', reason: 'It changes.' }] }),
      code: (asked) => [...buildPart(1), BROKEN, changed, handOff(asked)],
    },
  });
  const first = await run.question();
  expect(first.kind).toBe('tests');
  expect(first.body).toMatch(/^-.*sum\(1, 2\), 3/m);
  await run.handle.signal('approve');
  await run.septet.reply(run.runId, { question: first.id, text: 'No: sum must add.' });

  const second = await run.question();
  expect(run.team.of('code')[1]!.news).toContain('No: sum must add.');
  await run.septet.reply(run.runId, { question: second.id, text: 'excuse *.test.js' });
  const view = await run.delivered();
  expect(view.signals.map(({ outcome }) => outcome)).toEqual(['ignored', 'answered', 'answered']);
  expect(view.excuses).toMatchObject([{ pattern: '*.test.js', tests: ['sum.test.js > adds'] }]);
  expect(await run.septet.report(run.runId)).toContain('sum.test.js > adds');
});

test('slow: the plan lists tests that already fail and asks for excuses, and approving it grants both', async () => {
  const run = await rig.start({
    approvePlan: false,
    files: { ...PROJECT, 'old.test.js': testFile('is broken', '1, 2') },
    script: {
      plan: () => planOf(1, { excuse: [{ tests: 'sum.test.js', reason: 'sum goes away.' }] }),
      code: (asked) => [...buildPart(1), call('shell', { cmd: 'rm sum.js sum.test.js' }), handOff(asked)],
    },
  });
  const { id, body } = await run.question();
  expect(body).toMatch(/## Tests that already fail[^#]*old\.test\.js > is broken/);
  expect(body).toContain('`sum.test.js`: sum goes away.');
  await run.septet.approve(run.runId, { question: id });
  const { excuses } = await run.delivered();
  expect(excuses.flatMap(({ tests }) => tests).sort()).toEqual(['old.test.js > is broken', 'sum.test.js > adds']);
});

test('slow: a test that was accepted as evidence is protected from then on', async () => {
  const run = await rig.start({
    script: {
      plan: () => planOf(2),
      code: (asked) =>
        asked.stage === 2 ? [...buildPart(2), call('shell', { cmd: 'rm part1.test.js' }), handOff(asked)] : undefined,
    },
  });
  expect(await run.question()).toMatchObject({ kind: 'tests', body: expect.stringMatching(/is gone: part1.test.js/) });
  const inTemporal = async () => (await run.handle.query<any>('__temporal_workflow_metadata')).currentDetails;
  await until(inTemporal);
  expect(await inTemporal()).toMatch(/Excuse this test[^]*is gone: part1.test.js/);
  await run.septet.cancel(run.runId);
});

test('slow: other commands that Code proposes count only once the person adopts them', async () => {
  const gate = {
    commands: { build: 'echo "module.exports = 1" > part1.js', test: 'node --test' },
    reason: 'It is generated.',
  };
  const run = await rig.start({ script: { code: (asked) => [buildPart(1)[1]!, handOff(asked, { gate })] } });
  const first = await run.question();
  expect(first).toMatchObject({ kind: 'gate', body: expect.stringContaining('It is generated.') });
  await run.septet.reply(run.runId, { question: first.id, text: 'Not yet.' });

  const second = await run.question();
  expect((await run.septet.status(run.runId)).gates.at(-1)!.green).toBe(false);
  await run.septet.approve(run.runId, { question: second.id });
  expect((await run.delivered()).gateCommands).toEqual(gate.commands);
});

test('Code may say that it is blocked, and hears the answer in the same conversation', async () => {
  const run = await rig.start({
    script: {
      code: (asked) =>
        asked.step === 0 ? call('ask', { question: 'May I add a file?' }) : [...buildPart(1), handOff(asked)],
    },
  });
  const { id, kind, body } = await run.question();
  expect([kind, body]).toEqual(['seat', '> May I add a file?']);
  await run.septet.reply(run.runId, { question: id, text: 'yes' });
  await run.delivered();
  expect(run.team.of('code')[1]).toMatchObject({ step: 1, news: expect.stringMatching(/From the person[^]*yes/) });
});

needs('bwrap').test("a seat's command can neither read a key nor reach the run's own Temporal", async () => {
  const [host, port] = rig.now.stack.servers.temporal.address.split(':');
  const probe = `node -e "require('net').connect(${port}, '${host}', () => process.exit(0)).on('error', (e) => console.log(e.code))"`;
  const run = await rig.start({
    config: { sandbox: { mode: 'required' } },
    script: {
      code: (asked) => [...buildPart(1), asked.step === 0 ? call('shell', { cmd: `env; ${probe}` }) : handOff(asked)],
    },
  });
  await run.delivered();
  const { news } = run.team.of('code')[1]!;
  expect(news).toContain('ECONNREFUSED');
  expect(news).not.toContain(run.team.provider.keyVariable);
});
