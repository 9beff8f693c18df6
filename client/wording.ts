import type { Receipt } from '../domain/questions/questions';

export { clip, oneLine, printable, UNPRINTABLE } from '../domain/text/text';
export * from '../domain/text/wording';

export function sentBy({ sender, identity = sender }: Receipt): string {
  return identity === sender ? sender : `${sender} (to Temporal, ${identity})`;
}
