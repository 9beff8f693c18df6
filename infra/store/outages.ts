import type { Outage } from '../../domain/run/run-view';

/** SQL for the outage that a run waits out: that of the seat which tries again first. */
export const OUTAGE = `(select json_build_object('doing', doing, 'at', retry_at) from septet.assignments
  where run_id = runs.id and runs.ended_at is null and retry_at is not null order by retry_at limit 1)`;

export type OutageRow = { doing: string; at: string } | null;

export function outageOf(row: OutageRow): Outage | undefined {
  return row ? { message: JSON.parse(row.doing) as string, nextTry: new Date(row.at).toISOString() } : undefined;
}
