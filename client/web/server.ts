import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { messageOf, UsageError } from '../../domain/errors';
import { Peers } from '../../infra/stack/peers';
import type { Backend } from '../operations';
import { api, statusOfError } from './api';
import { guards } from './guards';
import { pageFiles } from './page-files';

export interface Workspace {
  /** Holds the token. */
  url: string;
  token: string;
  close(): Promise<void>;
}

/** Serves the browser workspace on loopback. `repo` is what its form offers for a new run. */
export async function serveWorkspace(
  backend: Backend,
  { port = 0, repo }: { port?: number; repo: string },
): Promise<Workspace> {
  const token = randomBytes(24).toString('hex');
  const peers = await Peers.open();
  const app = new Hono()
    .use(...guards(token, peers))
    .route('/', pageFiles({ token, repo }))
    .route(
      '/api',
      api(async () => backend),
    )
    .notFound((c) => c.json({ error: `There is no ${c.req.method} ${c.req.path}.` }, 404))
    .onError((error, c) => c.json({ error: messageOf(error) }, statusOfError(error)));

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    peers.close();
    throw new UsageError(`Port ${port} cannot be used (${messageOf(error)}). Name another, or leave --port out.`);
  });

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    token,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
      peers.close();
    },
  };
}
