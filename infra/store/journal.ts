import { Mismatch, type Hold, type Mark } from '../../domain/run/hold';
import type { RunEvent, Stamped } from '../../domain/run/journal';
import { statusWhileAsking, type RunStatus } from '../../domain/run/run-view';
import { digest } from '../hash';
import type { Database, Query } from './database';
import { JournalLines } from './journal-lines';
import { noticeOf, Notices } from './notices';

/** An event with the key that makes it happen once, however often it is sent. */
export interface KeyedEvent {
  key: string;
  event: RunEvent;
}

export const OLDER_DATABASE = 'The database is older than the workflow in Temporal, as it is after a restore.';

/** A step has one event of each type, but any number of warnings: those repeat each other only in the same words. */
export function keyed(prefix: string, events: RunEvent[]): KeyedEvent[] {
  const words = (event: RunEvent): string =>
    event.type === 'warned' ? `:${digest(JSON.stringify(event.warnings))}` : '';
  return events.map((event) => ({ key: `${prefix}:${event.type}${words(event)}`, event }));
}

export class Journal {
  private readonly lines: JournalLines;

  constructor(private readonly database: Database) {
    this.lines = new JournalLines(database.query);
  }

  /** Returns the events that were new. With a hold, nothing is stored unless it stands. */
  append(runId: string, events: KeyedEvent[], hold?: Hold): Promise<RunEvent[]> {
    return this.database.transaction((query) => appendEvents(query, runId, events, hold));
  }

  /** Hands the run from one execution to the next. A copy of either, made by a reset, has another id and gets nothing. */
  async handOver({ runId, execution }: Hold, previous: string | null): Promise<void> {
    await this.database.query(
      `insert into septet.holders (run_id, execution)
       select id, $2 from septet.runs left join septet.holders on run_id = id
       where id = $1 and execution is not distinct from $3
       on conflict (run_id) do update set execution = $2 where holders.execution = $3`,
      [runId, execution, previous],
    );
  }

  /** Throws a `Mismatch` unless the hold stands, and returns how far the journal has come. */
  check(hold: Hold): Promise<Mark> {
    return checkHold(this.database.query, hold);
  }

  /** Tells whether there is news, without reading any. */
  async length(runId: string): Promise<number> {
    const sql = 'select count(*)::int as length from septet.events where run_id = $1';
    return (await this.database.query<{ length: number }>(sql, [runId]))[0]!.length;
  }

  async keys(runId: string): Promise<string[]> {
    const rows = await this.database.query<{ key: string }>('select key from septet.events where run_id = $1', [runId]);
    return rows.map(({ key }) => key);
  }

  async read(runId: string): Promise<Stamped[]> {
    // Parsed anew, so that no reader can change what the next one gets.
    return (await this.lines.of(runId)).map(({ data, at }) => Object.assign(JSON.parse(data) as RunEvent, { at }));
  }
}

async function checkHold(query: Query, { runId, execution, mark }: Hold): Promise<Mark> {
  const [row] = await query<{ execution: string | null; events: number; latest: Date | null; marked: Date | null }>(
    `select execution, coalesce(cardinality(times), 0) as events, times[cardinality(times)] as latest, times[$2] as marked
     from septet.runs left join septet.holders on run_id = id,
       (select array_agg(at order by seq) as times from septet.events where run_id = $1) as journal
     where id = $1`,
    [runId, mark.events],
  );
  if (!row) {
    throw new Mismatch(`A worker's database has no run ${runId}. Give all workers the same SEPTET_DATABASE_URL.`);
  }
  if (row.marked?.toISOString() !== mark.at) {
    throw new Mismatch(
      `${OLDER_DATABASE} The workflow had seen ${mark.events} events of the journal, up to ${mark.at}. ` +
        `The database has ${row.events}${row.latest ? `, up to ${row.latest.toISOString()}` : ''}.`,
    );
  }
  if (row.execution !== execution) {
    throw new Mismatch(
      `The journal was written by the workflow execution ${row.execution ?? 'of an earlier time'}, and Temporal ran ` +
        `${execution}: the workflow was reset, or one of the two was restored.`,
    );
  }
  return { events: row.events, at: row.latest?.toISOString() };
}

/** Within a transaction, so that the run's row, which `list` reads, always agrees with its journal. */
export async function appendEvents(
  query: Query,
  runId: string,
  events: KeyedEvent[],
  hold?: Hold,
): Promise<RunEvent[]> {
  // One writer at a time, so that whoever sees an event sees all before it.
  await query('select from septet.runs where id = $1 for no key update', [runId]);
  if (hold) await checkHold(query, hold);
  const added: RunEvent[] = [];
  for (const { key, event } of events) {
    const inserted = await query(
      `with added as (
         insert into septet.events (run_id, key, data) values ($1, $2, $3) on conflict do nothing returning at
       )
       update septet.runs
       set status = coalesce($4, status), phase = coalesce($5, phase), branch = coalesce($6, branch),
           ended_at = case when $7 then (select at from added) else ended_at end
       where id = $1 and (ended_at is null or $7) and exists (select from added) returning id`,
      [
        runId,
        key,
        JSON.stringify(event),
        statusAfter(event),
        event.type === 'phase' ? event.phase : undefined,
        event.type === 'ended' ? event.branch : undefined,
        event.type === 'ended',
      ],
    );
    if (inserted.length === 0) continue;
    added.push(event);
    const notice = noticeOf(event);
    if (notice) await new Notices(query).post({ ...notice, key: `${runId} ${key}`, runId });
  }
  return added;
}

function statusAfter(event: RunEvent): RunStatus | undefined {
  if (event.type === 'asked') return statusWhileAsking(event.topic);
  if (event.type === 'answered') return 'running';
  return event.type === 'ended' ? event.status : undefined;
}
