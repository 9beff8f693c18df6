import { UsageError } from '../../domain/errors';
import type { Database } from './database';
import { MIGRATIONS } from './migrations';

const UNDEFINED_TABLE = '42P01';
const INSUFFICIENT_PRIVILEGE = '42501';

/**
 * Brings the schema up to date. With `onlyIfOwnedBy`, a database that another home has used is left as it is: one
 * laptop's upgrade would otherwise stop everybody's workers.
 */
export async function upgrade(database: Database, onlyIfOwnedBy?: string): Promise<void> {
  try {
    if (onlyIfOwnedBy) await refuseIfShared(database, onlyIfOwnedBy);
    await database.migrate();
  } catch (error) {
    if ((error as { code?: string }).code !== INSUFFICIENT_PRIVILEGE) throw error;
    throw new UsageError(
      `The database needs a migration that this role may not make (${(error as Error).message}). ` +
        'Run septet migrate with the role that owns the schema in SEPTET_DATABASE_URL.',
    );
  }
}

async function refuseIfShared({ query }: Database, home: string): Promise<void> {
  const [other] = await query<{ name: string }>(
    'select name from septet.hosts where id <> $1 and (select max(version) from septet.migrations) < $2 limit 1',
    [home, MIGRATIONS.length],
  ).catch((error: { code?: string }) => (error.code === UNDEFINED_TABLE ? [] : Promise.reject(error)));
  if (!other) return;
  throw new UsageError(
    `The database is of an older Septet, and a worker on ${other.name} has used it too, so it is left as it is. ` +
      'Use that version, or upgrade every worker and run septet migrate.',
  );
}
