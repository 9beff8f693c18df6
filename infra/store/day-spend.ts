import type { Charge } from '../../domain/models/conversation';
import { overDay, type DaySpend, type SharedLimits } from '../../domain/run/queue';
import { Charges } from './charges';
import type { Database, Query } from './database';
import type { Spender } from './transcripts';

export async function daySpend(query: Query): Promise<DaySpend> {
  const rows = await query<{ owner: string; usd: number }>(
    `select coalesce(owner, '') as owner, coalesce(sum(usd), 0) as usd from (
       select owner, charges.usd, at from septet.charges join septet.runs on runs.id = run_id
       union all select owner, usd, at from septet.removed_charges
     ) as spent where at > now() - interval '24 hours' group by 1`,
  );
  return new Map(rows.map(({ owner, usd }) => [owner, usd]));
}

/** The money of the last 24 hours, over all runs. */
export class Day {
  constructor(private readonly database: Database) {}

  spend(): Promise<DaySpend> {
    return daySpend(this.database.query);
  }

  /** As `Charges.reserve`, within the day's limits too. All workers reserve one at a time, so none can pass them. */
  async reserve(
    spender: Spender & { owner?: string },
    charge: Charge,
    limits: SharedLimits,
  ): Promise<{ id?: string; overDay?: string }> {
    const { usd } = charge;
    if (!usd || !(limits.usdPerDay ?? limits.perPerson.usdPerDay)) {
      return { id: await new Charges(this.database.query).reserve(spender, charge) };
    }
    return this.database.transaction(async (query) => {
      await query(`select pg_advisory_xact_lock(hashtext('septet.day'))`);
      const reason = overDay(usd, spender.owner ?? '', await daySpend(query), limits);
      return reason ? { overDay: reason } : { id: await new Charges(query).reserve(spender, charge) };
    });
  }
}
