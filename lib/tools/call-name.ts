import { createHash } from 'node:crypto';

/** A short name that is the same on every retry of a call. */
export function nameOfCall(prefix: string, callId: string): string {
  return `${prefix}_${createHash('sha256').update(callId).digest('hex').slice(0, 10)}`;
}
