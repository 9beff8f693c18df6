import { hostname, userInfo } from 'node:os';
import { unlessFails } from '../domain/errors';

/** Who is answering, as user@host. It is a record, not a proof. */
export function sender(): string {
  // A container may run under an id that has no account.
  const user = unlessFails(() => userInfo().username) ?? `uid${process.getuid?.()}`;
  return `${user}@${hostname()}`;
}
