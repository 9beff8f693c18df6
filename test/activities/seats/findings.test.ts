import { findingText } from '../../../activities/seats/brief';
import { skeptic } from '../../../activities/seats/duties/skeptic';
import { readSignal } from '../../../domain/questions/answers';
import { fixedBug } from '../../../domain/report/parts';
import { firstEvents } from '../../../domain/run/inherit';
import { recordOf } from '../../../domain/run/record';

const reproduction = { command: 'check', exitCode: 1, output: '' };
const found = { id: 'F1', title: 'It leaks', severity: 'major', place: 'a', detail: 'So.', commit: 'a', reproduction };
const raised = { type: 'broke', fixed: [], findings: [found] };
const ruled = (status: string, more = {}) => ({
  type: 'ruled',
  rulings: [{ id: 'F1', reason: 'Seen.', status, ...more }],
});
const gated = (more: object) => ({ type: 'gated', gate: { green: true }, excused: {}, disputed: [], ...more });
const answered = [raised, ruled('confirmed'), { type: 'handed-off', answers: [{ id: 'F1', answer: 'Plugged.' }] }];
const fixed = [...answered, { type: 'broke', fixed: ['F1'], findings: [] }];
const returned = gated({ returned: [{ ...found, commit: 'c', brokenAt: 'a' }] });
const after = (events: object[]) => recordOf(events as any).findings.find('F1')!;

describe("Code's answer", () => {
  test.each([
    ['the gate brings the finding back', [...fixed, returned]],
    ['the Breaker reopens a fixed finding', [...fixed, raised]],
    ['the Breaker reopens a refuted one', [...answered, raised, ruled('refuted'), raised]],
    ['the Skeptic confirms it in spite of that answer', [...answered, raised, ruled('confirmed')]],
  ])('is shown as an earlier one once %s', (_, events) => {
    expect(findingText(after(events))).not.toContain("Code's answer");
    expect(findingText(after(events))).toContain('Earlier, from Code: Plugged.');
  });

  test.each([
    ['the Breaker is to check it', answered],
    ['the Breaker doubts it', [...answered, raised]],
    ['it disputes the finding', [...answered, gated({ disputed: ['F1'] }), raised]],
  ])('stands while %s', (_, events) => expect(findingText(after(events))).toContain("Code's answer: Plugged."));

  test('is still the fix in the report, if only the command was outdated', () => {
    expect(fixedBug(after([...fixed, returned, ruled('fixed', { mended: reproduction })]))).toContain('Fix: Plugged.');
  });
});

describe('a fixed finding whose command fails again', () => {
  const note = { type: 'signalled', receipt: { signal: 'reply', outcome: 'noted', text: 'Leaks are out of scope.' } };
  const confirm = async (events: object[]) => {
    const record = recordOf(events as any);
    const [submit] = skeptic({ record, assignment: {} } as any).tools(undefined as any);
    const verdicts = record.findings.having('open').map(({ id }) => ({ id, verdict: 'confirmed', reason: 'Seen.' }));
    return [...events, ...(await submit!.run({ verdicts }, { id: 'c' } as any)).ending!.events!];
  };
  const replied = (text: string) => {
    const topic = { kind: 'findings' } as const;
    const { answer } = readSignal('reply', [{ question: 'q1', text }], { id: 'q1', topic, shown: true });
    return [
      { type: 'asked', topic, question: { id: 'q1' } },
      { type: 'answered', answer },
    ];
  };
  const stateOf = (events: object[]) => {
    const { all, held } = recordOf(events as any).findings;
    return all.map(({ id, status }) => (held.has(id) ? 'held' : status)).join();
  };
  const disputed = [answered.at(-1)!, gated({ disputed: ['F1'] })];
  const followUp = (asked: object) =>
    firstEvents(
      { runId: 'a', task: 'A', base: 'a', record: recordOf(fixed as any) },
      { parent: 'a', from: 'b', by: 'me', ...asked },
    );

  test.each([
    ['held', 'after a note', [...fixed, note, returned]],
    ['held', 'after a note that came before the fix was checked', [...answered, note, fixed.at(-1)!, returned]],
    ['held', 'after a note on its return', [...fixed, returned, ruled('confirmed'), note, ...disputed]],
    ['held', 'in a follow-up with a task', [...followUp({ task: 'Let it leak.' }), returned]],
    ['held', 'in a follow-up on a comment', [...followUp({ messages: [{ text: 'Let it leak.' }] }), returned]],
    ['confirmed', 'in a bare catch-up', [...followUp({ merge: { commit: 'c', name: 'main' } }), returned]],
    ['confirmed', 'if the person has said nothing', [...fixed, returned]],
    ['confirmed', 'if they spoke only before it was raised', [note, ...fixed, returned]],
    ['confirmed', 'if it never was fixed, when the Skeptic may refute it', [...answered, note, raised]],
  ])('is %s %s', async (state, _, events) => expect(stateOf(await confirm(events))).toBe(state));

  test.each([
    ['accept', 'accepted', 'held'],
    ['I approve the plan', 'confirmed', 'confirmed'],
    ['It does not matter to me.', 'confirmed', 'held'],
  ])('after the reply %j is %s, and %s if it is raised again', async (text, state, again) => {
    const events = [...(await confirm([...fixed, note, returned])), ...replied(text)];
    expect([stateOf(events), stateOf(await confirm([...events, raised]))]).toEqual([state, again]);
  });

  test('stays held while the person accepts only others', async () => {
    const findings = ['F1', 'F2'].map((id) => ({ ...found, id, brokenAt: 'a' }));
    const events = await confirm([{ ...raised, findings }, note, gated({ returned: findings })]);
    expect(stateOf([...events, ...replied('accept f2')])).toBe('held,accepted');
    expect(stateOf([...events, ...replied('accept F9')])).toBe('held,held');
  });
});
