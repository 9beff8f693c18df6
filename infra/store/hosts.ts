import type { RunView } from '../../domain/run/run-view';
import type { Query } from './database';

/** Workers beat every 3 s. This is long enough for one to be restarted without being taken for lost. */
const LOST_AFTER = '20 seconds';

export class Hosts {
  constructor(private readonly query: Query) {}

  async beat({ id, name }: { id: string; name: string }): Promise<void> {
    await this.query(
      `insert into septet.hosts (id, name, seen_at) values ($1, $2, now())
       on conflict (id) do update set name = excluded.name, seen_at = excluded.seen_at`,
      [id, name],
    );
  }

  async get(id: string): Promise<RunView['host']> {
    // While Postgres itself was down, no worker could beat.
    const [row] = await this.query<{ name: string; lost: boolean }>(
      `select name, greatest(seen_at, pg_postmaster_start_time()) < now() - $2::interval as lost
       from septet.hosts where id = $1`,
      [id, LOST_AFTER],
    );
    return { id, name: row?.name ?? id, lost: row?.lost ?? true };
  }
}
