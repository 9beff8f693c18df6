import type { Query } from './database';

/** Begins the name of a git bundle, which ends in its commit. */
export const BUNDLE = 'bundle:';
/** The diff with the edits that Code has not handed off. It is there only while it is newer than `diff`. */
export const LIVE_DIFF = 'live-diff';

/** What is too large for the journal: git bundles, gate observations and the latest diff. */
export class Blobs {
  constructor(private readonly query: Query) {}

  async put(runId: string, name: string, data: Buffer | string): Promise<void> {
    await this.query(
      `insert into septet.blobs (run_id, name, data) values ($1, $2, $3)
       on conflict (run_id, name) do update set data = excluded.data`,
      [runId, name, Buffer.from(data)],
    );
  }

  /** Keeps the first that was stored under this name, and returns it, so that two attempts agree. */
  async putOnce(runId: string, name: string, text: string): Promise<string> {
    const [row] = await this.query<{ data: Buffer }>(
      `insert into septet.blobs (run_id, name, data) values ($1, $2, $3)
       on conflict (run_id, name) do update set name = excluded.name returning data`,
      [runId, name, Buffer.from(text)],
    );
    return row!.data.toString();
  }

  async get(runId: string, name: string): Promise<Buffer | undefined> {
    const sql = 'select data from septet.blobs where run_id = $1 and name = $2';
    return (await this.query<{ data: Buffer }>(sql, [runId, name]))[0]?.data;
  }

  async text(runId: string, name: string): Promise<string | undefined> {
    return (await this.get(runId, name))?.toString();
  }

  async copy(from: string, to: string, prefix: string): Promise<void> {
    await this.query(
      `insert into septet.blobs (run_id, name, data)
       select $2, name, data from septet.blobs where run_id = $1 and starts_with(name, $3) order by seq
       on conflict do nothing`,
      [from, to, prefix],
    );
  }

  async remove(runId: string, prefix: string): Promise<void> {
    await this.query('delete from septet.blobs where run_id = $1 and starts_with(name, $2)', [runId, prefix]);
  }

  /** In the order in which they were first stored. */
  async names(runId: string, prefix: string): Promise<string[]> {
    const sql = 'select name from septet.blobs where run_id = $1 and starts_with(name, $2) order by seq';
    return (await this.query<{ name: string }>(sql, [runId, prefix])).map(({ name }) => name);
  }
}
