import fc from 'fast-check';
import { readApproval, saysNothing } from '../../../domain/questions/approval';
import cases from './fixtures/approval.json';

const kindOf = (text: string): string => readApproval(text).kind;

test.each([
  ...cases.approved,
  '\uFEFFI approve the plan\r\n',
  'I  approve\tthe\u00A0plan',
  'I approve the plan\nall good',
  'I approve the plan — because — no issues!!!',
  '- I approve the plan; the plan is clear...',
  'I approve the plan: because: it`s urgent',
  'I approve the plan because itʼs URGENT',
  'I approve the plan, 문제 없습니다',
  '계획을 승인합니다, 문제없습니다',
  '계획을\u3000승인합니다! 급합니다!',
  '계획을 승인합니다 - 계획이 명확합니다'.normalize('NFD'),
])('%j approves', (text) => expect(kindOf(text)).toBe('approved'));

test.each([
  ...cases.amendment,
  'approve',
  'I approve',
  'I approve the plans',
  'I approve the plan, all good, no issues',
  'I approve the plan, because because all good',
  'I approve the plan, all good because',
  'I approve the plan, all',
  'I approve the plan, no, issues',
  'I approve the plan, all good?',
  'I approve the plan, its urgent',
  'I approve the plan. I approve the plan',
  'I approve, the plan',
  'all good, I approve the plan',
  'because all good',
  '"I approve the plan"',
  '> I approve the plan',
  '~~I approve the plan~~',
  'I approve the plan -1',
  'I approve the plan :(',
  'I approve the plan…',
  'I approve the plan\u037E',
  'I approve the plan\u0336',
  'I approve the plan\u200B',
  'I approve\uFEFF the plan',
  '\u202EI approve the plan',
  'I approve the plan\u{E0075}\u{E0073}\u{E0065}',
  'I approve the plan\0',
  'I \u0430pprove the plan',
  'Ｉ approve the plan',
  '계획을 승인합니다?',
  '계획을 승인합니까',
  '계획을 승인하지 않습니다',
  '계획을 승인합니다. 문제 있습니다',
  '계획을 승인합니다\u3164',
])('%j is an amendment', (text) => expect(kindOf(text)).toBe('amendment'));

test('very long text is read to its end', () => {
  const padding = '.- '.repeat(1_000_000);
  expect(kindOf(`${padding}I approve the plan${padding}`)).toBe('approved');
  expect(kindOf(`${padding}I approve the plan${padding}all good${padding}but`)).toBe('amendment');
  expect(saysNothing(`${padding}ok${padding}but`)).toBe(false);
});

const filler = fc.string({ unit: fc.constantFrom(...' \t\r\n\u00A0.,;:!-–—'), maxLength: 4 });
const reason = fc.constantFrom(
  'all good',
  'the plan is clear',
  'no issues',
  "it's urgent",
  '모두 좋습니다',
  '급합니다',
);
const approval = fc
  .tuple(
    filler,
    fc.mixedCase(fc.constantFrom('I approve the plan', '계획을 승인합니다')),
    filler,
    fc.option(fc.tuple(fc.constantFrom('', 'because '), fc.mixedCase(reason), filler), { nil: [] }),
  )
  .map((pieces) => pieces.flat().join(''));

test('every way to write the phrase and a reason approves', () => {
  fc.assert(
    fc.property(approval, (text) => kindOf(text) === 'approved'),
    { seed: 1, numRuns: 1000 },
  );
});

test('one more character of any other kind, anywhere, makes an amendment', () => {
  const other = fc
    .oneof(fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }), fc.string({ minLength: 1, maxLength: 1 }))
    .filter((character) => !/[\s\u0085.,;:!\-\u2010-\u2015]/.test(character));
  fc.assert(
    fc.property(approval, other, fc.nat(), (text, character, position) => {
      const at = position % (text.length + 1);
      return kindOf(text.slice(0, at) + character + text.slice(at)) === 'amendment';
    }),
    { seed: 2, numRuns: 3000 },
  );
});

test.each(['', ' \r\n', '\u200B', 'ok', 'OK.', ' Yes! ', 'LGTM', '...'])('%j says nothing', (text) => {
  expect(saysNothing(text)).toBe(true);
  expect(kindOf(text)).toBe('amendment');
});

test.each(['no', 'ok, but use Redis', 'yes?', 'lgtm 2', 'book', '👎'])('%j says something', (text) => {
  expect(saysNothing(text)).toBe(false);
});
