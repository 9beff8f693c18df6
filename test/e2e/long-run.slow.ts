import { setTimeout as sleep } from 'node:timers/promises';
import { due } from '../support/briefs';
import { type TestRun, useRig } from '../support/runs';
import { buildPart, call, handOff, planOf, write } from '../support/team';

const rig = useRig('shared worker');
const executionOf = async ({ handle }: TestRun) => (await handle.describe()).runId;

test('a run of 8 stages continues as new while signals arrive, and loses none', async () => {
  let noted = false;
  const run = await rig.start({
    // Quick commands, since it is the workflow that is tried here.
    config: { gate: { setup: 'true', test: 'test -e README.md' } },
    env: { SEPTET_HISTORY_LIMIT: '300' },
    files: { 'README.md': 'Parts.\n' },
    script: {
      plan: () => planOf(8),
      code: (asked) => [write(`part${asked.stage}.js`, '1\n'), handOff(asked)],
      curate: () => {
        if (noted) return undefined;
        noted = true;
        return call('submit_notes', { notes: [{ title: 'An early note', detail: 'Keep me.' }] });
      },
      validate: (asked) =>
        call('submit_evidence', {
          criteria: due(asked).map((id) => ({
            id,
            lines: [{ path: 'part1.js', from: 1, to: 1 }],
          })),
        }),
    },
  });
  const first = await executionOf(run);
  // Each note before the approval sends the Architect back, so a steady stream of them would keep it planning.
  await run.until(({ plan }) => !!plan?.approval);
  const sent: string[] = [];
  while (!run.team.asked.some(({ stage }) => stage === 7)) {
    sent.push(`Note ${sent.length}.`);
    await run.handle.signal('reply', { text: sent.at(-1), sender: 'a person' });
    await sleep(400);
    expect((await run.septet.status(run.runId)).question).toBeUndefined();
  }
  const view = await run.delivered();
  expect(await executionOf(run)).not.toBe(first);
  expect(view.signals.map(({ text }) => text)).toEqual(sent);
  expect(view.stages.filter(({ status }) => status === 'passed')).toHaveLength(8);
  expect(run.team.of('code').filter(({ step }) => step === 0)).toHaveLength(9);
  expect(view.messages!.filter(({ answer }) => answer)).toHaveLength(sent.length);
  const { brief } = run.team.of('curate').at(-1)!;
  expect(brief).toContain('N1 (accepted): An early note');
  expect(brief.match(/^Note \d+\.$/gm)).toEqual(sent);
}, 400_000);

test('an open question in mid-stage passes through continue-as-new, with all that came before it', async () => {
  const run = await rig.start({
    script: {
      code: (asked) => (asked.step === 0 ? call('ask', { question: 'Go on?' }) : [...buildPart(1), handOff(asked)]),
    },
  });
  const question = await run.question();
  const first = await executionOf(run);
  let sent = 0;
  while ((await executionOf(run)) === first) {
    for (let batch = 0; batch < 50; batch++, sent++) await run.handle.signal('approve', { question: 'stale' });
    await run.until(({ signals }) => signals.length === sent);
  }
  expect((await run.septet.status(run.runId)).question).toEqual(question);
  await run.septet.reply(run.runId, { question: question.id, text: 'Yes.' });
  expect((await run.delivered()).signals).toHaveLength(sent + 1);
  expect(run.team.asked.map(({ duty }) => duty).slice(0, 4)).toEqual(['plan', 'plan-check', 'code', 'code']);
});
