import { randomUUID } from 'node:crypto';
import type { Charge, Usage } from '../../domain/models/conversation';
import type { Query } from './database';
import { type Spender, Superseded } from './transcripts';

/** A run's row holds the sum of its charges, reservations included, so one locked row keeps all seats in the limit. */
export class Charges {
  constructor(private readonly query: Query) {}

  /** Returns the reservation's id, or nothing when it does not fit the limit. */
  async reserve({ runId, assignment, seat, epoch, reserved }: Spender, charge: Charge): Promise<string | undefined> {
    const id = randomUUID();
    const [row] = await this.query<{ held: boolean; fits: boolean }>(
      `with held as (
         select from septet.assignments where run_id = $2 and id = $3 and claim = $9
       ), fits as (
         update septet.runs set usd = usd + coalesce($7::float8, 0), unpriced_tokens = unpriced_tokens + $8::float8
         where id = $2 and exists (select from held)
           and (coalesce($7::float8, 0) = 0 or usd + $7::float8 <= limit_usd)
           and ($8::float8 = 0 or unpriced_tokens + $8::float8 <= limit_tokens)
         returning id
       ), added as (
         insert into septet.charges (id, run_id, assignment, seat, model, lab, usd, unpriced_tokens)
         select $1::uuid, $2, $3, $4, $5, $6, $7::float8, $8::float8 from fits
       )
       select exists (select from held) as held, exists (select from fits) as fits`,
      [id, runId, assignment, seat, charge.model, charge.lab, charge.usd, unpricedTokens(charge), epoch],
    );
    if (!row?.held) throw new Superseded(`A later attempt has taken over ${assignment}.`);
    if (!row.fits) return undefined;
    reserved?.(id);
    return id;
  }

  /** Not fenced: what a stale attempt's request cost was spent all the same. */
  async settle(id: string, { usage, usd }: { usage: Usage; usd: number | null }): Promise<void> {
    await this.query(
      `with before as (select * from septet.charges where id = $1), settled as (
         update septet.charges set state = 'settled', usd = $2::float8, unpriced_tokens = $3::float8,
           input = $4, cached = $5, output = $6
         where id = $1
       )
       update septet.runs
       set usd = runs.usd + coalesce($2::float8, 0) - coalesce(before.usd, 0),
           unpriced_tokens = runs.unpriced_tokens + $3::float8 - before.unpriced_tokens
       from before where runs.id = before.run_id`,
      [id, usd, unpricedTokens({ usd, tokens: usage.input + usage.output }), usage.input, usage.cached, usage.output],
    );
  }

  /** Whether the run may still spend this many tokens on models with no known price. */
  async tokensFit(runId: string, tokens: number): Promise<boolean> {
    const sql = 'select from septet.runs where id = $1 and unpriced_tokens + $2::float8 <= limit_tokens';
    return (await this.query(sql, [runId, tokens])).length > 0;
  }

  /** Whether requests are under way, whose settling may make room. */
  async anyReserved(runId: string): Promise<boolean> {
    const sql = `select from septet.charges where run_id = $1 and state = 'reserved' limit 1`;
    return (await this.query(sql, [runId])).length > 0;
  }

  /** Nobody knows what a request cost whose worker died, so it goes on counting at its worst case. */
  async writeOff(runId: string, assignment: string): Promise<void> {
    await this.query(
      `update septet.charges set state = 'lost' where run_id = $1 and assignment = $2 and state = 'reserved'`,
      [runId, assignment],
    );
  }
}

function unpricedTokens({ usd, tokens }: Pick<Charge, 'usd' | 'tokens'>): number {
  return usd === null ? tokens : 0;
}
