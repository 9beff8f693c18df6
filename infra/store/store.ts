import { Pool } from 'pg';

/** Septet's tables in Postgres. */
export class Store {
  readonly hosts = {
    beat: async ({ id, name }: { id: string; name: string }): Promise<void> => {
      await this.pool.query('select $1::text, $2::text', [id, name]);
    },
  };

  private constructor(private readonly pool: Pool) {}

  static async open(databaseUrl: string): Promise<Store> {
    return new Store(new Pool({ connectionString: databaseUrl }).on('error', () => undefined));
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}
