import type { Database } from './database';

/** Runs that are forgotten. Only their ids stay, so that each host can tell its folders from another database's. */
export class Forgotten {
  constructor(private readonly database: Database) {}

  /** Deletes all that is stored of an ended run, and its pull request if no other run has that. */
  add(runId: string): Promise<void> {
    return this.database.transaction(async (query) => {
      const [pull] = await query<{ id: string }>(
        'select pull_request as id from septet.pull_request_runs where run_id = $1',
        [runId],
      );
      await query(
        `with gone as (delete from septet.runs where id = $1 and ended_at is not null returning id)
         insert into septet.forgotten (run_id) select id from gone on conflict do nothing`,
        [runId],
      );
      await query(
        `delete from septet.pull_requests
         where id = $1 and not exists (select from septet.pull_request_runs where pull_request = $1)`,
        [pull?.id],
      );
    });
  }

  async among(runIds: string[]): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>(
      `select run_id as id from septet.forgotten
       where run_id = any($1) and not exists (select from septet.runs where id = run_id)`,
      [runIds],
    );
    return rows.map(({ id }) => id);
  }

  /** The runs of one host, or of all, that ended longer ago than this. */
  async due(milliseconds: number, host: string | undefined): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>(
      `select id from septet.runs
       where now() - ended_at > $1 * interval '1 millisecond' and ($2::text is null or host = $2) order by ended_at`,
      [milliseconds, host],
    );
    return rows.map(({ id }) => id);
  }
}
