import { hostname, userInfo } from 'node:os';

/** Who is answering, as user@host. It is a record, not a proof. */
export function sender(): string {
  return `${userName()}@${hostname()}`;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return `uid${process.getuid?.()}`;
  }
}
