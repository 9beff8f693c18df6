import { findingText } from '../../../activities/seats/brief';
import { fixedBug } from '../../../domain/report/parts';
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
