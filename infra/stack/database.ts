import { messageOf, UsageError } from '../../domain/errors';
import type { StackOptions } from './daemon';
import { ensurePrivatePostgres } from './postgres';

const CONNECT_TIMEOUT_MS = 5000;

/** The URL of a Postgres that answers: the one in `SEPTET_DATABASE_URL`, or else the home's own. */
export async function ensureDatabase(options: StackOptions): Promise<string> {
  const url = options.env.SEPTET_DATABASE_URL?.trim();
  if (!url) return ensurePrivatePostgres(options);
  await checkDatabase(url);
  return url;
}

/** A database's URL as it may be shown. Its query goes too, since a password can stand there. */
export function withoutPassword(databaseUrl: string): string {
  const url = new URL(databaseUrl);
  url.password = url.search = url.hash = '';
  return url.href;
}

async function checkDatabase(url: string): Promise<void> {
  // An @ beyond the host is a password that was cut at a / or a #; part of it would be shown as the host or the path.
  if (!/^postgres(ql)?:\/\/[^/?#]*([/?][^@#]*)?$/.test(url) || !URL.canParse(url)) {
    throw new UsageError(
      'SEPTET_DATABASE_URL is not a Postgres URL. Write postgresql://user:password@host:5432/database, ' +
        'with / ? # @ in the password percent-encoded.',
    );
  }
  const { Client } = await import('pg');
  try {
    const client = new Client({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
    await client.connect().finally(() => client.end());
  } catch (error) {
    const [cause] = (error as { errors?: unknown[] }).errors ?? [error];
    throw new UsageError(
      `Cannot use the Postgres server at ${withoutPassword(url)}: ${messageOf(cause)}. ` +
        'Correct SEPTET_DATABASE_URL, or unset it to use a private database.',
    );
  }
}
