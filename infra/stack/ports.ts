import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** A Host header. Any port, so that a forwarded one works; no name that could be pointed at this machine from outside. */
export const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/**
 * A loopback port for a server that is about to start: `wanted` if it is free, or else any. For a minute the system
 * offers it to nobody else. The server must set SO_REUSEADDR, as those in Go, Rust and Node do, and Postgres. For one
 * that may not, the port is not `held`.
 */
export async function freePort(wanted = 0, { held = true } = {}): Promise<number> {
  const server = await listenOn(wanted);
  const port = portOf(server);
  // A connection that the listener ends lingers in TIME_WAIT, and Linux picks no port that has one.
  const lingering = held ? once(connect(port, LOOPBACK).resume(), 'close') : Promise.resolve();
  await lingering.finally(() => once(server.close(), 'close'));
  return port;
}

/** Holds a loopback port, `wanted` if it is free or else any, and hangs up on whoever connects. */
export async function listenOn(wanted = 0): Promise<Server> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(wanted, LOOPBACK), 'listening');
    return server;
  } catch (error) {
    if (wanted === 0) throw error;
    return listenOn();
  }
}

export function portOf(server: Server): number {
  return (server.address() as AddressInfo).port;
}
