import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Septet } from '../../../client';
import { Choices } from '../../../infra/stack/choices';
import { ensureWorker } from '../../../infra/stack/worker';
import { createHome } from '../../support/stack';
import { startWorkspace } from '../../support/workspace';

const home = createHome();
afterAll(() => home.stop());

test('an open page leaves Septet down, and goes on once something newer starts it', async () => {
  const { url, token } = await startWorkspace(home);
  const runs = (): Promise<Response> =>
    fetch(new URL('/api/runs', url), { headers: { authorization: `Bearer ${token}` } });
  const library = new Septet({ env: home.env });
  expect((await runs()).status).toBe(200);
  await home.septet(['down']);

  expect(await (await runs()).json()).toEqual({ error: expect.stringContaining('septet up') });
  expect(Object.values(home.pids()).filter(Boolean)).toEqual([]);
  expect(await library.list()).toEqual([]);
  expect((await runs()).status).toBe(200);
  await library.close();
});

test('an old process starts no worker with a key that has been replaced', async () => {
  mkdirSync(join(home.home.dir, 'stack'), { recursive: true });
  new Choices(home.home).record({ KEY: 'good' });
  const old = { ...home, env: { ...home.env, KEY: 'expired' }, variables: ['KEY'], heldSince: () => 0 };
  await expect(ensureWorker(old)).rejects.toThrow('a newer choice of KEY');
  expect(home.pids().worker).toBeUndefined();
  expect(new Choices(home.home, () => 0).outdated({ KEY: 'good' })).toEqual([]);
});
