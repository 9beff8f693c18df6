import type { FleetHost } from '../../domain/run/queue';
import type { RunView } from '../../domain/run/run-view';
import type { Query } from './database';

/** Workers beat every 3 s. This is long enough for one to be restarted without being taken for lost. */
const LOST_AFTER_MS = 20_000;
/** While Postgres itself was down, no worker could beat. */
const UNHEARD_MS = `(extract(epoch from now() - greatest(seen_at, pg_postmaster_start_time())) * 1000)::float8`;
/** A host that died and holds no run is no longer missed after this. */
const MISSED_FOR_MS = 86_400_000;

/** `cut-off`: it cannot reach Temporal. `stopped`: it was asked to stop. */
export type HostState = 'polling' | 'cut-off' | 'stopped';

export interface Beat extends Partial<Pick<FleetHost, 'queue' | 'room' | 'folders'>> {
  id: string;
  name: string;
  state?: HostState;
  /** The id of its namespace in Temporal. */
  namespace?: string;
}

export interface StoredHost extends FleetHost {
  namespace: string | null;
  seenAt: Date;
  /** It is silent, and was either not asked to stop or still holds runs. */
  missed: boolean;
}

export class Hosts {
  constructor(private readonly query: Query) {}

  async beat({ id, name, queue, room, folders = [], state = 'polling', namespace }: Beat): Promise<void> {
    await this.query(
      `insert into septet.hosts (id, name, queue, room, folders, state, namespace, seen_at)
       values ($1, $2, $3, $4, $5, $6, $7, now())
       on conflict (id) do update
       set name = $2, queue = $3, room = $4, folders = $5, state = $6, namespace = $7, seen_at = now()`,
      [id, name, queue, room, folders, state, namespace],
    );
  }

  async get(id: string): Promise<RunView['host']> {
    const [row] = await this.query<{ name: string; lost: boolean }>(
      `select name, ${UNHEARD_MS} > $2 as lost from septet.hosts where id = $1`,
      [id, LOST_AFTER_MS],
    );
    return { id, name: row?.name ?? id, lost: row?.lost ?? true };
  }

  all(): Promise<StoredHost[]> {
    return this.query<StoredHost>(
      `select id, name, queue, room, folders, namespace, holds, seen_at as "seenAt", unheard as "unheardMs",
         state = 'polling' and unheard <= $1 as usable,
         unheard > $1 and (holds > 0 or state <> 'stopped' and unheard < $2) as missed
       from septet.hosts, lateral (
         select ${UNHEARD_MS} as unheard, count(*)::int as holds from septet.runs join septet.places on run_id = runs.id
         where host = hosts.id and hosted and ended_at is null
       ) as now order by id`,
      [LOST_AFTER_MS, MISSED_FOR_MS],
    );
  }

  /** It goes with a dump, so a database that is restored or moved is still the same one. */
  async databaseId(): Promise<string> {
    const [row] = await this.query<{ id: string }>('select id from septet.identity');
    return row!.id;
  }
}
