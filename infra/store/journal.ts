import { createHash } from 'node:crypto';
import type { RunEvent, Stamped } from '../../domain/journal';
import type { RunStatus } from '../../domain/run-view';
import type { Database, Query } from './database';

/** An event with the key that makes it happen once, however often it is sent. */
export interface KeyedEvent {
  key: string;
  event: RunEvent;
}

/** A step has one event of each type, but any number of warnings: those repeat each other only in the same words. */
export function keyed(prefix: string, events: RunEvent[]): KeyedEvent[] {
  const words = (event: RunEvent): string =>
    event.type === 'warned' ? `:${createHash('sha256').update(JSON.stringify(event.warnings)).digest('hex')}` : '';
  return events.map((event) => ({ key: `${prefix}:${event.type}${words(event)}`, event }));
}

export class Journal {
  constructor(private readonly database: Database) {}

  /** Returns the events that were new. */
  append(runId: string, events: KeyedEvent[]): Promise<RunEvent[]> {
    return this.database.transaction((query) => appendEvents(query, runId, events));
  }

  async read(runId: string): Promise<Stamped[]> {
    const rows = await this.database.query<{ data: string; at: Date }>(
      'select data, at from septet.events where run_id = $1 order by seq',
      [runId],
    );
    return rows.map(({ data, at }) => ({ ...(JSON.parse(data) as RunEvent), at: at.toISOString() }));
  }
}

/** Within a transaction, so that the run's row, which `list` reads, always agrees with its journal. */
export async function appendEvents(query: Query, runId: string, events: KeyedEvent[]): Promise<RunEvent[]> {
  const added: RunEvent[] = [];
  for (const { key, event } of events) {
    const inserted = await query(
      `with added as (
         insert into septet.events (run_id, key, data) values ($1, $2, $3) on conflict do nothing returning at
       )
       update septet.runs
       set status = coalesce($4, status), phase = coalesce($5, phase), branch = coalesce($6, branch),
           ended_at = case when $7 then (select at from added) else ended_at end
       where id = $1 and ended_at is null and exists (select from added) returning id`,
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
    if (inserted.length > 0) added.push(event);
  }
  return added;
}

function statusAfter(event: RunEvent): RunStatus | undefined {
  if (event.type === 'asked') return event.topic.kind === 'parked' ? 'parked' : 'waiting';
  if (event.type === 'answered') return 'running';
  return event.type === 'ended' ? event.status : undefined;
}
