import fc from 'fast-check';
import { readSignal } from '../../../domain/questions/answers';
import { shareTime } from '../../../domain/run/time';

const open = (topic, shown = true) => ({ id: 'q3', topic, shown });
const named = (text?: string) => [{ question: 'q3', text }];
const REVIEW = { kind: 'limit', limit: 'review' };
const MONEY = { kind: 'limit', limit: 'money' };

test.each([
  ['approve', [], { kind: 'plan', revision: 1 }, 'approve'],
  ['approve', [], { kind: 'plan', revision: 2 }, 'ignored'],
  ['approve', [''], { kind: 'plan', revision: 1 }, 'ignored'],
  ['approve', ['ship it'], { kind: 'plan', revision: 1 }, 'reply'],
  ['reply', [], { kind: 'plan', revision: 1 }, 'ignored'],
  ['reply', ['Use Redis'], { kind: 'plan', revision: 2 }, 'reply'],
  ['resume', [], { kind: 'plan', revision: 1 }, 'ignored'],
  ['approve', [{ question: 'q2' }], { kind: 'plan', revision: 1 }, 'ignored'],
  ['approve', [], { kind: 'tests' }, 'ignored'],
  ['reply', ['excuse a.test.js'], { kind: 'tests' }, 'ignored'],
  ['reply', named('Excuse a.test.js'), { kind: 'tests' }, 'excuse'],
  ['reply', named('do not excuse it'), { kind: 'tests' }, 'reply'],
  ['reply', named('drop N1, n2'), { kind: 'notes' }, 'drop'],
  ['reply', named('drop the table first'), { kind: 'notes' }, 'reply'],
  ['reply', named('accept'), { kind: 'findings' }, 'accept'],
  ['reply', named('Accept F1, f3.'), { kind: 'findings' }, 'accept'],
  ['reply', named('accept F1 if it is cheap'), { kind: 'findings' }, 'reply'],
  ['reply', ['accept'], { kind: 'findings' }, 'ignored'],
  ['reply', named('accept F1'), REVIEW, 'reply'],
  ['reply', named('accept'), REVIEW, 'accept'],
  ['reply', named('accept only F1'), REVIEW, 'reply'],
  ['reply', named('accept'), { kind: 'limit', limit: 'gate' }, 'reply'],
  ['approve', [], MONEY, 'ignored'],
  ['reply', named('Spend less.'), MONEY, 'noted'],
  ['reply', ['yes'], { kind: 'seat' }, 'reply'],
  ['reply', [{ text: 'Use tabs.', note: true }], { kind: 'seat' }, 'noted'],
  ['reply', [{ text: 'Use tabs.', note: true }], { kind: 'gate' }, 'noted'],
  ['reply', [{ text: 'I approve the plan', note: true }], { kind: 'plan', revision: 1 }, 'noted'],
  ['approve', [{ note: true }], { kind: 'plan', revision: 1 }, 'ignored'],
  ['approve', named(), { kind: 'parked' }, 'ignored'],
  ['resume', [], { kind: 'parked' }, 'resume'],
  ['resume', ['Use tabs.'], { kind: 'gate' }, 'noted'],
])('%s %j on %j: %s', (signal: any, args, topic, expected) => {
  const { answer, receipt } = readSignal(signal, args, open(topic));
  expect(answer?.decision ?? receipt.outcome).toBe(expected);
});

test.each(['approve', 'reply', 'resume'] as const)('words that come with %s are kept', (signal) => {
  for (const question of [undefined, open({ kind: 'parked' }), open(MONEY), open(REVIEW), open({ kind: 'setup' })]) {
    const { answer, receipt } = readSignal(signal, ['Use tabs.'], question);
    expect(receipt.outcome === 'noted' ? receipt.text : answer?.text).toBe('Use tabs.');
  }
});

test('a bare approve that comes before the plan can be read decides nothing', () => {
  expect(readSignal('approve', [], open({ kind: 'plan', revision: 1 }, false)).answer).toBeUndefined();
});

test('whatever is sent, a revised plan is approved only by naming its question', () => {
  fc.assert(
    fc.property(
      fc.constantFrom('approve', 'reply', 'resume'),
      fc.array(fc.anything(), { maxLength: 2 }),
      (signal: any, args) => {
        expect(readSignal(signal, args, open({ kind: 'plan', revision: 2 })).answer?.decision).not.toBe('approve');
      },
    ),
    { seed: 5, numRuns: 1000 },
  );
});

test('each moment of a run counts once, and as work if anything worked in it', () => {
  const spans = [
    { kind: 'work', from: 0, to: 10 },
    { kind: 'work', from: 5, to: 20 },
    { kind: 'providers', from: 15, to: 40 },
    { kind: 'people', from: 30, to: 50 },
  ] as const;
  expect(shareTime([...spans])).toEqual({ work: 20, providers: 10, people: 20 });
});
