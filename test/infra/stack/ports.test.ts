import { once } from 'node:events';
import { freePort } from '../../../infra/stack/ports';
import { occupy } from './helpers';

// Left to itself, Linux repeats several of 400 ports.
test('a port is not given out again while its server is still starting', async () => {
  const ports = new Set();
  for (let count = 0; count < 400; count++) ports.add(await freePort());
  expect(ports.size).toBe(400);
});

test('the wanted port is given while it is free, and another once it is taken', async () => {
  const port = await freePort();
  expect(await freePort(port)).toBe(port);
  const stranger = await occupy(port);
  expect(await freePort(port)).not.toBe(port);
  await once(stranger.close(), 'close');
});
