// What released versions stored must open whole. The fixtures are never edited; record.ts adds a version's own.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '../../infra/store/database';
import { MIGRATIONS } from '../../infra/store/migrations';
import { Store } from '../../infra/store/store';
import { emptyDatabase } from '../support/shared-servers';

const FIXTURES = join(__dirname, 'fixtures');
const read = (path: string) => readFileSync(join(FIXTURES, path), 'utf8');

test.each(readdirSync(FIXTURES))('the database of %s shows the same run', async (version) => {
  const { schema, tables, view } = JSON.parse(read(`${version}/database.json`));
  const url = await emptyDatabase();
  const database = new Database(url);
  let store: Store | undefined;
  try {
    await database.migrate(MIGRATIONS.slice(0, schema));
    for (const [table, rows] of Object.entries(tables)) {
      const source = `json_populate_recordset(null::septet.${table}, $1)`;
      await database.query(`insert into septet.${table} overriding system value select * from ${source}`, [
        JSON.stringify(rows),
      ]);
    }
    store = await Store.open(url);
    const now = await store.view(view.runId);
    // The last moments of work may have been saved after the recorded view was taken.
    expect(now).toMatchObject({ ...view, time: { people: view.time.people } });
    expect((await store.transcripts.read(view.runId)).at(0)?.message.text).toContain(view.task);
  } finally {
    await Promise.all([database.close(), store?.close()]);
  }
});
