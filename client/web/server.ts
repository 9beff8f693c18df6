import { randomBytes } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { timingSafeEqual } from 'hono/utils/buffer';
import { Peers } from '../../infra/stack/peers';
import { LOOPBACK_HOST } from '../../infra/stack/ports';
import type { Backend } from '../operations';
import type { Admit } from './api';
import { appOf, listen } from './app';
import { bearerOf, fromOrigin, headers, refusal } from './guards';
import { pageFiles } from './page-files';

export interface Workspace {
  /** Holds the token. */
  url: string;
  token: string;
  close(): Promise<void>;
}

/** Serves one person's browser workspace on loopback. `repo` is what its form offers for a new run. */
export async function serveWorkspace(
  backend: Backend,
  { port = 0, repo }: { port?: number; repo: string },
): Promise<Workspace> {
  const token = randomBytes(24).toString('hex');
  const peers = await Peers.open();
  const admit: Admit = async (c) => {
    // The token is on the browser's command line, which every user can read.
    const { socket } = (c.env as HttpBindings).incoming;
    if (!(await peers.isOwner(socket))) throw refusal(403, 'This workspace belongs to another user.');
    if (!LOOPBACK_HOST.test(c.req.header('host') ?? '')) {
      throw refusal(403, 'The workspace answers only to 127.0.0.1 and localhost.');
    }
    if (await timingSafeEqual(token, bearerOf(c) ?? c.req.query('token') ?? '')) return backend;
    throw refusal(401, 'The token is missing or old. Open the address that septet web printed.');
  };
  const entrance = new Hono().use(
    headers({ shared: false }),
    fromOrigin((c) => `http://${c.req.header('host')}`),
  );

  const app = appOf({ entrance, admit, page: pageFiles({ token, repo }) });
  const server = await listen(app, { host: '127.0.0.1', port }).catch((error: unknown) => {
    peers.close();
    throw error;
  });
  return {
    url: `http://127.0.0.1:${server.port}/?token=${token}`,
    token,
    close: () => server.close().finally(() => peers.close()),
  };
}
