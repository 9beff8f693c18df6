import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { messageOf, UsageError } from '../../domain/errors';
import { api, statusOfError, type Admit } from './api';
import { sizeLimit } from './guards';

export interface Listening {
  port: number;
  close(): Promise<void>;
}

/** `entrance` sees every request first. Nothing beyond it is reached by one that `admit` refuses. */
export function appOf({ entrance, admit, page }: { entrance: Hono; admit: Admit; page: Hono }): Hono {
  return new Hono()
    .route('/', entrance)
    .use(async (c, next) => {
      c.set('backend', await admit(c));
      await next();
    })
    .use(sizeLimit)
    .route('/', page)
    .route('/api', api(admit))
    .notFound((c) => c.json({ error: `There is no ${c.req.method} ${c.req.path}.` }, 404))
    .onError((error, c) => c.json({ error: messageOf(error) }, statusOfError(error)));
}

export async function listen(app: Hono, { host, port }: { host: string; port: number }): Promise<Listening> {
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new UsageError(`Port ${port} cannot be used (${messageOf(error)}). Name another, or leave --port out.`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
