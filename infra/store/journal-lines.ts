import type { Query } from './database';

/** More than a worker carries at once. */
const KEPT_RUNS = 100;

interface Line {
  seq: string;
  /** The time in full, to the microsecond. */
  stamp: string;
  at: string;
  data: string;
}

/**
 * The journals that this process read last, so that a step fetches only what is new. Every read proves that the last
 * known line is still in its place. After a restore it is not, even if the journal has since grown as long again.
 */
export class JournalLines {
  private readonly kept = new Map<string, readonly Line[]>();

  constructor(private readonly query: Query) {}

  async of(runId: string): Promise<readonly Line[]> {
    const lines = (await this.goOn(runId, this.kept.get(runId) ?? [])) ?? (await this.from(runId, '0')).lines;
    this.kept.delete(runId);
    this.kept.set(runId, lines);
    if (this.kept.size > KEPT_RUNS) this.kept.delete(this.kept.keys().next().value!);
    return lines;
  }

  private async goOn(runId: string, known: readonly Line[]): Promise<readonly Line[] | undefined> {
    const last = known.at(-1);
    if (!last) return undefined;
    const { before, lines } = await this.from(runId, last.seq);
    const [first, ...added] = lines;
    const stands = before === known.length - 1 && first?.stamp === last.stamp && first.data === last.data;
    return stands ? [...known, ...added] : undefined;
  }

  private async from(runId: string, seq: string): Promise<{ before?: number; lines: Line[] }> {
    const rows = await this.query<Omit<Line, 'at'> & { at: Date; before: number }>(
      `select seq, at, at::text as stamp, data,
         (select count(*)::int from septet.events where run_id = $1 and seq < $2) as before
       from septet.events where run_id = $1 and seq >= $2 order by seq`,
      [runId, seq],
    );
    const lines = rows.map(({ seq, at, stamp, data }) => ({ seq, stamp, data, at: at.toISOString() }));
    return { before: rows[0]?.before, lines };
  }
}
