import { createHash } from 'node:crypto';
import { DatabaseError, Pool, type PoolClient, type QueryResultRow } from 'pg';
import { messageOf, UsageError } from '../../domain/errors';
import { MIGRATIONS } from './migrations';

export type Query = <Row extends QueryResultRow>(sql: string, values?: unknown[]) => Promise<Row[]>;

/** Postgres cannot be reached just now. That is worth waiting for, however long it takes. */
export class DatabaseDown extends Error {
  override readonly name = 'DatabaseDown';
}

/** Connection failures, too many connections, a server on its way down or up, and a transaction that it ended. */
const TEMPORARY = /^(08|53300|57P|25P03|40)/;
/** A server that has frozen, or a lock that is never given up, is an outage like any other. */
const QUERY_TIMEOUT_MS = 120_000;
const UNDEFINED_TABLE = '42P01';

export class Database {
  private readonly pool: Pool;
  readonly query: Query;

  constructor(url: string) {
    this.pool = new Pool({
      connectionString: url,
      max: 16,
      connectionTimeoutMillis: 20_000,
      query_timeout: QUERY_TIMEOUT_MS,
      keepAlive: true,
    });
    // A connection that breaks also fails its query, which is where the error is handled.
    this.pool.on('error', () => undefined).on('connect', (client) => client.on('error', () => undefined));
    this.query = queryOn(this.pool);
  }

  async transaction<T>(work: (query: Query, client: PoolClient) => Promise<T>): Promise<T> {
    const client = await this.pool.connect().catch(classify);
    try {
      // A worker that is frozen in a transaction must not keep its locks from the attempt that replaces it.
      await client.query(`begin; set local idle_in_transaction_session_timeout = '8s'`).catch(classify);
      const result = await work(queryOn(client), client);
      await client.query('commit').catch(classify);
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  /** Safe when several processes start at once: one migrates, and the others find it done. */
  async migrate(migrations: readonly string[] = MIGRATIONS): Promise<void> {
    if ((await schemaVersion(this.query, migrations.length)) === migrations.length) return;
    await this.transaction(async (query, client) => {
      await query(`select pg_advisory_xact_lock(hashtext('septet.migrations'))`);
      await client.query(`create schema if not exists septet;
        create table if not exists septet.migrations (version integer primary key, at timestamptz default now())`);
      const done = await schemaVersion(query, migrations.length);
      for (const [index, sql] of migrations.slice(done).entries()) {
        await client.query(sql);
        await query('insert into septet.migrations (version) values ($1)', [done + index + 1]);
      }
    });
  }

  async checkSchema(): Promise<void> {
    await schemaVersion(this.query, MIGRATIONS.length);
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}

async function schemaVersion(query: Query, known: number): Promise<number> {
  const rows = await query<{ version: number | null }>('select max(version) as version from septet.migrations').catch(
    (error: { code?: string }) => (error.code === UNDEFINED_TABLE ? [] : Promise.reject(error)),
  );
  const version = rows[0]?.version ?? 0;
  if (version > known) {
    throw new UsageError(
      `The database has schema version ${version}, and this Septet knows only ${known}. Upgrade Septet to use it.`,
    );
  }
  return version;
}

function queryOn(connection: Pool | PoolClient): Query {
  return async <Row extends QueryResultRow>(text: string, values?: unknown[]) => {
    // A named statement is planned once for each connection, which matters at every step of every seat.
    const name = values && createHash('md5').update(text).digest('hex');
    return (await connection.query<Row>({ name, text, values }).catch(classify)).rows;
  };
}

function classify(error: unknown): never {
  if (error instanceof DatabaseError && !TEMPORARY.test(error.code ?? '')) throw error;
  throw new DatabaseDown(`Postgres cannot be reached: ${messageOf(error)}`, { cause: error });
}
