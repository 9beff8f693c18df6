import { randomInt } from 'node:crypto';

// No vowels, so that an id spells nothing, and no characters that look alike.
const LETTERS = 'bcdfghjkmnpqrstvwxz';
const SYMBOLS = `${LETTERS}23456789`;
const ID_LENGTH = 8;

export function newRunId(): string {
  const pick = (from: string): string => from.charAt(randomInt(from.length));
  return Array.from({ length: ID_LENGTH }, (_, at) => pick(at === 0 ? LETTERS : SYMBOLS)).join('');
}
