import { once } from 'node:events';
import { createServer, get, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { messageOf, UsageError } from '../domain/errors';
import { LOOPBACK } from '../infra/stack/ports';

export interface Health {
  polling: boolean;
  temporal: boolean;
  postgres: boolean;
}

interface Options {
  /** `host:port`; a free loopback port by default. */
  listen?: string;
  health(): Health;
  /** Brings Septet's own metrics up to date. It never fails. */
  measure(): Promise<unknown>;
  /** The loopback port of the SDK's own exporter. */
  exporterPort: number;
}

/** Serves /health and /metrics on one port, so that a container has one to publish. */
export async function serveHealth(options: Options): Promise<{ url: string; server: Server }> {
  const { listen, health, measure, exporterPort } = options;
  const [, host, port] = /^\[?([^\]]+?)\]?:(\d+)$/.exec(listen || `${LOOPBACK}:0`) ?? [];
  if (!host) throw new UsageError('SEPTET_WORKER_LISTEN must be host:port, such as 0.0.0.0:9464.');
  const server = createServer((request, response) => {
    const path = request.url?.split('?')[0];
    if (path === '/health') {
      const parts = health();
      const ok = Object.values(parts).every(Boolean);
      response.writeHead(ok ? 200 : 503, { 'content-type': 'application/json' }).end(JSON.stringify({ ok, ...parts }));
    } else if (path === '/metrics') {
      void measure().then(() =>
        get({ host: LOOPBACK, port: exporterPort, path, agent: false }, (metrics) => {
          response.writeHead(metrics.statusCode ?? 502, { 'content-type': 'text/plain; version=0.0.4' });
          pipeline(metrics, response, () => undefined);
        }).on('error', () => response.destroy()),
      );
    } else {
      response.writeHead(404).end();
    }
  });
  try {
    await once(server.listen(Number(port), host), 'listening');
  } catch (error) {
    throw new UsageError(
      `Cannot listen on ${listen}: ${messageOf(error)}. Set SEPTET_WORKER_LISTEN to a free address.`,
    );
  }
  const shownHost = ['0.0.0.0', '::'].includes(host) ? LOOPBACK : host.includes(':') ? `[${host}]` : host;
  return { url: `http://${shownHost}:${(server.address() as AddressInfo).port}`, server };
}
