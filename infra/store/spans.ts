import type { Span } from '../../domain/run/time';
import type { Query } from './database';

export interface OwnedSpan extends Span {
  id: string;
  /** The assignment or step that spent this time. */
  owner: string;
}

export class Spans {
  constructor(private readonly query: Query) {}

  /** A span is saved again as it grows, so a crash loses only its last moments. */
  async save(runId: string, { id, owner, kind, from, to }: OwnedSpan): Promise<void> {
    await this.query(
      `insert into septet.spans (id, run_id, owner, kind, started_at, ended_at) values ($1, $2, $3, $4, $5, $6)
       on conflict (id) do update set ended_at = excluded.ended_at`,
      [id, runId, owner, kind, new Date(from), new Date(to)],
    );
  }

  /** In milliseconds, since the step's first wait after the assignment last got anywhere. */
  async waitedForProviders(runId: string, owner: string, assignment: string): Promise<number> {
    const [row] = await this.query<{ since: Date | null }>(
      `select min(started_at) as since from septet.spans
       where run_id = $1 and owner = $2 and kind = 'providers'
         and started_at >= (select max(at) from septet.entries where run_id = $1 and assignment = $3)`,
      [runId, owner, assignment],
    );
    return row?.since ? Date.now() - row.since.getTime() : 0;
  }

  /** A wait for providers lasts, through the pauses between retries, until its owner's next span. */
  async read(runId: string, until: Date): Promise<Span[]> {
    const rows = await this.query<{ kind: Span['kind']; started_at: Date; ended_at: Date }>(
      `select kind, started_at, case kind
         when 'providers' then lead(started_at, 1, $2::timestamptz) over (partition by owner order by started_at, ended_at)
         else ended_at end as ended_at
       from septet.spans where run_id = $1`,
      [runId, until],
    );
    return rows.map(({ kind, started_at, ended_at }) => ({ kind, from: +started_at, to: +ended_at }));
  }
}
