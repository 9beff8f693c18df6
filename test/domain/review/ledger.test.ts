import fc from 'fast-check';
import { Findings } from '../../../domain/review/findings';
import { Ledger } from '../../../domain/review/ledger';

const SEEDED = { seed: 11, numRuns: 300 };
const Title = fc.constantFrom(
  'Part 7 is slow',
  'part 7 is slow.',
  'Part 8 is slow',
  'no tests for the block',
  'The block has no tests',
);
const Round = fc.record({
  titles: fc.array(Title, { maxLength: 3 }),
  accepts: fc.infiniteStream(fc.boolean()),
  drops: fc.boolean(),
});

test('every note is kept, none is objected to a third time unasked, and only a certain repeat merges', () => {
  fc.assert(
    fc.property(fc.array(Round, { maxLength: 8 }), (rounds) => {
      const ledger = new Ledger();
      for (const { titles, accepts, drops } of rounds) {
        for (const { id } of ledger.having('open')) ledger.answer(id, 'Done.');
        for (const { id } of ledger.having('answered')) ledger.rule(id, accepts.next().value, 'Looked.');
        for (const { thread } of ledger.having('open'))
          expect(thread.filter(({ by }) => by === 'code').length).toBeLessThan(2);
        for (const note of ledger.draft(
          1,
          titles.map((title) => ({ title, detail: 'Look.' })),
        ))
          ledger.raise(note);
        ledger.settleHeld({ question: 'q1', by: 'me', decision: drops ? 'drop' : 'approve' });
      }
      ledger.dropOpen();
      expect(ledger.notes.map(({ title }) => title)).toEqual(rounds.flatMap(({ titles }) => titles));
      const plain = (title = '') => title.toLowerCase().replace('.', '');
      for (const { status, title, repeats } of ledger.notes) {
        expect(['accepted', 'merged', 'dropped']).toContain(status);
        if (status === 'merged') expect(plain(ledger.notes.find(({ id }) => id === repeats)?.title)).toBe(plain(title));
      }
    }),
    SEEDED,
  );
});

test('a note that was accepted and comes back goes to the person', () => {
  const ledger = new Ledger();
  const raise = (stage: number) =>
    ledger.raise(ledger.draft(stage, [{ title: 'The README is stale', detail: 'See.' }])[0]!);
  raise(1);
  raise(1);
  ledger.answer('N1', 'Done.');
  ledger.rule('N1', true, 'Yes.');
  raise(1);
  expect(ledger.notes.map(({ status }) => status)).toEqual(['accepted', 'merged', 'held']);
});

test.each([
  ['major', false, false, 'confirmed'],
  ['critical', true, true, 'confirmed'],
  ['critical', true, false, 'reported'],
  ['minor', false, true, 'reported'],
])('a confirmed %s finding (older: %s, in touched code: %s) is %s', (severity, older, touched, status) => {
  const findings = new Findings();
  findings.raise({ id: 'F1', severity, older, touched } as any);
  findings.rule({ id: 'F1', confirmed: true, reason: 'Seen.' });
  expect(findings.find('F1')?.status).toBe(status);
});
