import type { Message } from '../../domain/models/conversation';
import type { Seat } from '../../domain/models/seats';
import type { Outcome } from '../../domain/run/assignment';
import { Mismatch } from '../../domain/run/hold';
import type { AssignmentView } from '../../domain/run/run-view';
import type { Entry } from '../../domain/run/transcript';
import type { Database, Query } from './database';
import { appendEvents, OLDER_DATABASE, type KeyedEvent } from './journal';

/** A later attempt has claimed the assignment, so this one may change nothing more. */
export class Superseded extends Error {
  override readonly name = 'Superseded';
}

export interface Progress {
  status: AssignmentView['status'];
  step: number;
  doing: string;
  /** During an outage: when the provider is tried next. */
  retryAt?: Date;
}

export interface LoggedMessage {
  /** Pass the last one as `after` to read on. */
  seq: number;
  assignment: string;
  at: string;
  message: Message;
}

type Label = Pick<AssignmentView, 'id' | 'seat' | 'agent' | 'stage' | 'title'>;

export class Transcripts {
  constructor(private readonly database: Database) {}

  /** A number that is higher than any given before, on any host. */
  async nextEpoch(): Promise<number> {
    const [row] = await this.database.query<{ epoch: number }>(`select septet.next_epoch()::float8 as epoch`);
    return row!.epoch;
  }

  /** Takes the assignment from any earlier attempt, and reads all that those stored. */
  async claim(runId: string, { id, seat, agent, stage, title }: Label): Promise<Claim> {
    const { query } = this.database;
    const [claimed] = await query<{ epoch: number }>(
      `insert into septet.assignments (run_id, id, seat, agent, stage, title, claim)
       values ($1, $2, $3, $4, $5, $6, septet.next_epoch())
       on conflict (run_id, id) do update set claim = septet.next_epoch() returning claim::float8 as epoch`,
      [runId, id, seat, agent, stage, JSON.stringify(title)],
    );
    const entries = await this.entries(runId, id);
    return new Claim(this.database, { runId, id, epoch: claimed!.epoch }, entries);
  }

  async entries(runId: string, id: string): Promise<Entry[]> {
    const rows = await this.database.query<{ data: string }>(
      'select data from septet.entries where run_id = $1 and assignment = $2 order by position',
      [runId, id],
    );
    return rows.map(({ data }) => JSON.parse(data) as Entry);
  }

  /** The latest turn that the assignment has begun, or else the first. */
  async lastTurn(runId: string, id: string): Promise<{ number: number; outcome?: Outcome; endedAt?: string }> {
    const [row] = await this.database.query<{ data: string; at: Date }>(
      `select data, at from septet.entries
       where run_id = $1 and assignment = $2 and left(data, 20) ~ '^{"kind":"(turn|outcome)"'
       order by position desc limit 1`,
      [runId, id],
    );
    const entry = row && (JSON.parse(row.data) as Extract<Entry, { kind: 'turn' | 'outcome' }>);
    if (entry?.kind !== 'outcome') return { number: entry?.number ?? 1 };
    return { number: entry.turn, outcome: entry.outcome, endedAt: row!.at.toISOString() };
  }

  /** What was said, for people to read: every brief, reply and tool result, without providers' private parts. */
  async read(runId: string, filter: { assignment?: string; after?: number } = {}): Promise<LoggedMessage[]> {
    const rows = await this.database.query<{ seq: string; assignment: string; data: string; at: Date }>(
      `select seq, assignment, data, at from septet.entries
       where run_id = $1 and seq > $2 and ($3::text is null or assignment = $3) order by seq`,
      [runId, filter.after ?? 0, filter.assignment],
    );
    return rows.flatMap(({ seq, assignment, data, at }) => {
      const message = messageIn(JSON.parse(data) as Entry);
      return message ? [{ seq: Number(seq), assignment, at: at.toISOString(), message }] : [];
    });
  }
}

function messageIn(entry: Entry): Message | undefined {
  if (entry.kind === 'opening') return { role: 'user', text: entry.text };
  if (entry.kind !== 'message') return undefined;
  return entry.message.role === 'assistant' ? { ...entry.message, native: undefined } : entry.message;
}

/** One attempt's hold on an assignment. Every write checks, in the same statement, that the hold still stands. */
export class Claim {
  private count: number;
  /** The charge of this attempt's latest request. */
  private charge?: string;

  constructor(
    private readonly database: Database,
    private readonly hold: { runId: string; id: string; epoch: number },
    /** What was stored when the claim was made. */
    readonly entries: readonly Entry[],
  ) {
    this.count = entries.length;
  }

  get epoch(): number {
    return this.hold.epoch;
  }

  /** A reply is stored only beside its settled charge, which a restore may have taken away while it was in flight. */
  spender(seat: Seat): Spender {
    const { runId, id, epoch } = this.hold;
    return { runId, assignment: id, seat, epoch, reserved: (charge) => (this.charge = charge) };
  }

  /** Stores the entries, and any events that they bring about, all or nothing. Sending them again adds nothing. */
  async append(entries: Entry[], progress: Progress, events: KeyedEvent[] = []): Promise<void> {
    if (events.length === 0) await this.write(this.database.query, entries, progress);
    else {
      await this.database.transaction(async (query) => {
        await this.write(query, entries, progress);
        await appendEvents(query, this.hold.runId, events);
      });
    }
    this.count += entries.length;
  }

  /** Changes only what clients are shown. */
  show(progress: Progress): Promise<void> {
    return this.write(this.database.query, [], progress);
  }

  async check(): Promise<void> {
    const { runId, id, epoch } = this.hold;
    const held = await this.database.query(
      'select from septet.assignments where run_id = $1 and id = $2 and claim = $3',
      [runId, id, epoch],
    );
    if (held.length === 0) throw new Superseded(`A later attempt has taken over ${id}.`);
  }

  private async write(query: Query, entries: Entry[], { status, step, doing, retryAt }: Progress): Promise<void> {
    const { runId, id, epoch } = this.hold;
    const held = await query(
      `with held as (
         update septet.assignments
         set status = $4, step = $5, doing = $6, retry_at = $10,
             ended_at = case when $4 = 'done' then clock_timestamp() end
         where run_id = $1 and id = $2 and claim = $3
           and ($7 = 0 or exists (select from septet.entries where run_id = $1 and assignment = $2 and position = $7))
           and ($9::uuid is null or exists (select from septet.charges where id = $9 and state = 'settled'))
         returning id
       ), added as (
         insert into septet.entries (run_id, assignment, position, data)
         select $1, $2, $7 + n, data from held, unnest($8::text[]) with ordinality as entry (data, n) order by n
         on conflict do nothing
       )
       select from held`,
      [
        runId,
        id,
        epoch,
        status,
        step,
        JSON.stringify(doing),
        this.count,
        entries.map(({ kind, ...rest }) => JSON.stringify({ kind, ...rest })),
        entries.some((entry) => messageIn(entry)?.role === 'assistant') ? this.charge : undefined,
        retryAt,
      ],
    );
    if (held.length > 0) return;
    const sql = 'select from septet.assignments where run_id = $1 and id = $2 and claim > $3';
    if ((await query(sql, [runId, id, epoch])).length > 0)
      throw new Superseded(`A later attempt has taken over ${id}.`);
    throw new Mismatch(`${OLDER_DATABASE} It lacks the latest steps of ${id}.`);
  }
}

export interface Spender {
  runId: string;
  assignment: string;
  seat: Seat;
  epoch: number;
  /** Told the id of each reservation. */
  reserved?(id: string): void;
}
