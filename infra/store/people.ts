import { randomBytes } from 'node:crypto';
import { UsageError } from '../../domain/errors';
import type { Person } from '../../domain/serving/member';
import { digest } from '../hash';
import type { Query } from './database';

type Row = Omit<Person, 'email'> & { email: string | null };

const UNIQUE_VIOLATION = '23505';

/** Those who may use a shared server. A token is random and long, so a quick hash with no salt keeps it safe. */
export class People {
  constructor(private readonly query: Query) {}

  /** Makes a token, which replaces any before it. What is not given stays as it was. */
  async add({ name, email, admin }: Partial<Person> & { name: string }): Promise<Person & { token: string }> {
    const token = `septet_${randomBytes(32).toString('hex')}`;
    const [row] = await this.query<Row>(
      `insert into septet.people as old (name, email, admin, token_hash) values ($1, $2, coalesce($3, false), $4)
       on conflict (name) do update set email = coalesce($2, old.email), admin = coalesce($3, old.admin), token_hash = $4
       returning name, email, admin`,
      [name, email, admin, digest(token)],
    ).catch((error: { code?: string }) =>
      Promise.reject(
        error.code === UNIQUE_VIOLATION ? new UsageError(`Somebody else has the address ${email}.`) : error,
      ),
    );
    return { ...personOf(row!), token };
  }

  async remove(name: string): Promise<boolean> {
    return (await this.query('delete from septet.people where name = $1 returning name', [name])).length > 0;
  }

  list(): Promise<Person[]> {
    return this.where('true', []);
  }

  async withToken(token: string): Promise<Person | undefined> {
    return (await this.where('token_hash = $1', [digest(token)]))[0];
  }

  /** No name has an @, so a name is never somebody else's address. */
  async knownAs(nameOrEmail: string): Promise<Person | undefined> {
    return (await this.where('$1 in (name, email)', [nameOrEmail.toLowerCase()]))[0];
  }

  private async where(condition: string, values: unknown[]): Promise<Person[]> {
    const sql = `select name, email, admin from septet.people where ${condition} order by name`;
    return (await this.query<Row>(sql, values)).map(personOf);
  }
}

function personOf({ name, email, admin }: Row): Person {
  return { name, email: email ?? undefined, admin };
}
