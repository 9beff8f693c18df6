import { UsageError } from '../errors';
import { clip, oneLine } from '../text/text';
import { listedAs } from './repos';

export interface Person {
  name: string;
  /** For crediting them in commits, and for a proxy that knows people by it. */
  email?: string;
  admin: boolean;
}

/** Whom a client acts as. Only a shared server has `repos`: those that may be named there. */
export interface Caller extends Person {
  repos?: string[];
}

/** Whether a run is this caller's to watch over. Alone, all are. */
export function isTheirs({ owner }: { owner?: string }, { name, repos }: Caller): boolean {
  return !repos || owner === name;
}

/** In lower case, so that two people cannot differ by case alone. A name has no @, as those outside a server do. */
export function checkedPerson<Given extends { name: string; email?: string }>(given: Given): Given {
  const [name, email] = [given.name.trim().toLowerCase(), given.email?.trim().toLowerCase()];
  if (!/^[a-z\d][\w.-]{0,63}$/.test(name)) {
    throw new UsageError('A name has up to 64 letters from a to z, digits, dots, dashes and underscores, such as ana.');
  }
  if (email !== undefined && !/^[\w.%+'-]{1,64}@[\w.-]{1,190}$/.test(email)) {
    throw new UsageError(`${clip(oneLine(email), 100)} is not an email address.`);
  }
  return { ...given, name, email };
}

/** The person is known, and may not do this. */
export class Forbidden extends UsageError {}

/** A person as a shared server knows them, with what they may do there. */
export class Member {
  constructor(
    readonly person: Person,
    readonly repos: readonly string[],
  ) {}

  check(who: 'member' | 'owner' | 'admin', run?: { runId: string; owner?: string }): void {
    const { name, admin } = this.person;
    if (admin || who === 'member' || (who === 'owner' && run?.owner === name)) return;
    if (!run?.owner) throw new Forbidden('Only an admin may do that.');
    throw new Forbidden(`Run ${run.runId} is ${run.owner}'s. Only they or an admin may do that.`);
  }

  knownAs(repo: string): string | undefined {
    return listedAs(repo, this.repos);
  }

  /** The server's own URL for a repository that this person names. The list binds admins too. */
  allowed(repo: string): string {
    const url = this.knownAs(repo);
    if (url) return url;
    throw new Forbidden(
      `This server does not work on ${clip(oneLine(repo), 200)}. Name one of its repositories: ${clip(this.repos.join(', '), 1000)}.`,
    );
  }
}
