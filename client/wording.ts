export { clip, oneLine, printable, UNPRINTABLE } from '../domain/text/text';
export * from '../domain/text/wording';
