const PHRASES = ['I approve the plan', '계획을 승인합니다'];
const REASONS = [
  'all good',
  'the plan is clear',
  'no issues',
  "it's urgent",
  '모두 좋습니다',
  '계획이 명확합니다',
  '문제 없습니다',
  '급합니다',
];

/** `. , ; : !` and dashes, from the hyphen to the horizontal bar. */
const PUNCTUATION = '[-.,;:!\\u2010-\\u2015]*';

/** Removes the differences that do not matter: case, spacing, apostrophe style, and how Hangul is encoded. */
function spell(text: string): string {
  // Only Hangul is composed: normalising everything would turn the Greek question mark into a semicolon.
  return text
    .replace(/^\uFEFF/, '')
    .replace(/[\u1100-\u11FF\uAC00-\uD7A3]+/g, (hangul) => hangul.normalize('NFC'))
    .replace(/\p{White_Space}+/gu, '')
    .replace(/[‘’‛ʼ`´′＇]/g, "'")
    .toLowerCase();
}

const oneOf = (texts: string[]): string => `(?:${texts.map(spell).join('|')})`;
const REASON = `(?:because${PUNCTUATION})?${oneOf(REASONS)}${PUNCTUATION}`;
const APPROVAL = new RegExp(`^${PUNCTUATION}${oneOf(PHRASES)}${PUNCTUATION}(?:${REASON})?$`);
const NOTHING = new RegExp(`^${PUNCTUATION}(?:(?:ok|yes|lgtm)${PUNCTUATION})?$`);

/**
 * Approval is the phrase, alone or with one whole reason from the closed list. Everything else is an amendment:
 * one can be made from any words, and a false approval costs far more than a second question.
 */
export function readApproval(text: string): { kind: 'approved' | 'amendment' } {
  return { kind: APPROVAL.test(spell(text)) ? 'approved' : 'amendment' };
}

/** True for a reply that gives the Architect nothing to work with, so that the question is simply asked again. */
export function saysNothing(text: string): boolean {
  return NOTHING.test(spell(text).replace(/\p{Default_Ignorable_Code_Point}/gu, ''));
}
