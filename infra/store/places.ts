import { turnOf, type Contender, type Need, type Rules, type Turn } from '../../domain/run/queue';
import type { Database } from './database';
import { daySpend } from './day-spend';
import { Hosts } from './hosts';
import { STATUS } from './runs';

/** A queued run asks again and again. One that has stopped asking must not keep its turn from the others. */
const GIVES_WAY_AFTER = '1 minute';

/** Which runs work, and which queue. */
export class Places {
  constructor(private readonly database: Database) {}

  /** Gives the run a place, and moves it to that host, or else leaves it in the queue. One run asks at a time. */
  ask(runId: string, queue: string, need: Need, rules: Rules): Promise<Turn & { ahead: number }> {
    return this.database.transaction(async (query) => {
      await query(`select pg_advisory_xact_lock(hashtext('septet.places'))`);
      await query(
        `insert into septet.places (run_id, queue, usd, stalled, asked_at) values ($1, $2, $3, $4, now())
         on conflict (run_id) do update set queue = $2, usd = $3, stalled = $4, asked_at = now()`,
        [runId, queue, need.usd ?? 0, need.stalled ?? false],
      );
      const runs = await query<Contender>(
        `select id as "runId", coalesce(owner, '') as owner, repo, queue, host, hosted, working, places.usd, stalled
         from septet.runs join septet.places on run_id = id
         where ended_at is null and (working or id = $1 or reason is not null and asked_at > now() - $2::interval)
         order by created_at, id`,
        [runId, GIVES_WAY_AFTER],
      );
      const asking = runs.find((run) => run.runId === runId);
      if (!asking) return { waits: 'The run has ended.', ahead: 0 };
      const spend = runs.some(({ usd, working }) => usd && !working) || need.usd ? await daySpend(query) : new Map();
      const turn = turnOf(asking, { runs, hosts: await new Hosts(query).all(), spend }, rules);
      await query(
        `with moved as (update septet.runs set host = $2 where id = $1 and host <> $2)
         update septet.places set working = $2 is not null, hosted = hosted or $2 is not null, reason = $3
         where run_id = $1`,
        [runId, 'host' in turn ? turn.host : null, 'waits' in turn ? turn.waits : null],
      );
      return turn;
    });
  }

  async leave(runId: string): Promise<void> {
    await this.database.query('update septet.places set working = false, reason = null where run_id = $1', [runId]);
  }

  /** How many unfinished runs are in each state, and the longest time since one of them asked its latest question. */
  census(): Promise<{ state: string; count: number; seconds: number }[]> {
    return this.database.query(
      `select ${STATUS} as state, count(*)::int, coalesce(extract(epoch from now() - min(asked)), 0)::float8 as seconds
       from septet.runs, lateral (select max(at) as asked from septet.events where run_id = id and key like '%:asked') as q
       where ended_at is null group by 1`,
    );
  }

  /** The unfinished runs on this queue whose own host cannot look after them. */
  async unattended(queue: string): Promise<string[]> {
    const { query } = this.database;
    const living = (await new Hosts(query).all()).filter(({ usable }) => usable).map(({ id }) => id);
    const rows = await query<{ id: string }>(
      `select id from septet.runs join septet.places on run_id = id
       where ended_at is null and queue = $1 and host <> all($2) order by created_at`,
      [queue, living],
    );
    return rows.map(({ id }) => id);
  }
}
