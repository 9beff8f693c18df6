import fc from 'fast-check';
import { Findings } from '../../../domain/review/findings';
import { Ledger } from '../../../domain/review/ledger';
import { ruleOnFinding, ruleOnNote } from '../../../domain/review/rules';

const raise = (ledger, notes) => ledger.apply({ type: 'curated', rulings: [], notes });
const answer = (ledger, id) => ledger.apply({ type: 'handed-off', answers: [{ id, answer: 'Done.' }] });
const rule = (ledger, id, accepted) =>
  ledger.apply({ type: 'curated', notes: [], rulings: [ruleOnNote(ledger.find(id), { id, accepted, reason: 'So.' })] });
const decide = (ledger, topic, decision) => ledger.apply({ type: 'answered', topic, decision });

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
        for (const { id } of ledger.having('open')) answer(ledger, id);
        for (const { id } of ledger.having('answered')) rule(ledger, id, accepts.next().value);
        for (const { thread } of ledger.having('open'))
          expect(thread.filter(({ by }) => by === 'code').length).toBeLessThan(2);
        raise(
          ledger,
          ledger.draft(
            1,
            titles.map((title) => ({ title, detail: 'Look.' })),
          ),
        );
        decide(ledger, { kind: 'notes' }, drops ? 'drop' : 'approve');
      }
      decide(ledger, { kind: 'limit', limit: 'review' }, 'accept');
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
  const stale = () => raise(ledger, ledger.draft(1, [{ title: 'The README is stale', detail: 'See.' }]));
  stale();
  stale();
  answer(ledger, 'N1');
  rule(ledger, 'N1', true);
  stale();
  expect(ledger.notes.map(({ status }) => status)).toEqual(['accepted', 'merged', 'held']);
});

test.each([
  ['major', false, false, 'confirmed'],
  ['critical', true, true, 'confirmed'],
  ['critical', true, false, 'reported'],
  ['minor', false, true, 'reported'],
])('a confirmed %s finding (older: %s, in touched code: %s) is %s', (severity, older, touched, status) => {
  const findings = new Findings();
  const finding: any = { id: 'F1', severity, older, touched };
  findings.apply({ type: 'broke', findings: [finding], fixed: [], at: '' });
  findings.apply({
    type: 'ruled',
    rulings: [ruleOnFinding(finding, { id: 'F1', confirmed: true, reason: 'Seen.' })],
    at: '',
  });
  expect(findings.find('F1')?.status).toBe(status);
});
