import { createHash } from 'node:crypto';
import { Database } from '../../../infra/store/database';
import { MIGRATIONS } from '../../../infra/store/migrations';
import { emptyDatabase } from '../../support/shared-servers';
import { createHome } from '../../support/stack';

const home = createHome();
afterAll(() => home.stop());

test('a released migration is never edited', () => {
  const released = ['0c984d3f727f6aaa'];
  const hashes = MIGRATIONS.map((sql) => createHash('sha256').update(sql).digest('hex').slice(0, 16));
  expect(hashes.slice(0, released.length)).toEqual(released);
});

test('workers that start at once migrate once, a failed migration leaves nothing, and a newer schema is refused', async () => {
  const url = await emptyDatabase();
  const databases = Array.from({ length: 6 }, () => new Database(url));
  const [{ query }] = databases as [Database];
  const next = [...MIGRATIONS, 'create table septet.later (n integer); insert into septet.later values (1)'];
  try {
    await Promise.all(databases.map((database) => database.migrate()));
    await Promise.all(databases.map((database) => database.migrate(next)));
    await expect(
      databases[0]!.migrate([...next, 'insert into septet.later values (2); select nonsense']),
    ).rejects.toThrow('nonsense');
    expect(await query('select n from septet.later')).toEqual([{ n: 1 }]);

    const { code, stderr } = await home.septet(['list'], { env: { SEPTET_DATABASE_URL: url } });
    expect([code, stderr]).toEqual([2, expect.stringContaining(`schema version ${next.length}`)]);
  } finally {
    await Promise.all(databases.map((database) => database.close()));
  }
});
