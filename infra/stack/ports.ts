import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/**
 * A loopback port for a server that is about to start: `wanted` if it is free, or else any. For a minute the system
 * offers it to nobody else. The server must set SO_REUSEADDR, as those in Go, Rust and Node do, and Postgres. For one
 * that may not, the port is not `held`.
 */
export async function freePort(wanted = 0, { held = true } = {}): Promise<number> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(wanted, LOOPBACK), 'listening');
  } catch (error) {
    if (wanted === 0) throw error;
    return freePort();
  }
  const { port } = server.address() as AddressInfo;
  // A connection that the listener ends lingers in TIME_WAIT, and Linux picks no port that has one.
  const lingering = held ? once(connect(port, LOOPBACK).resume(), 'close') : Promise.resolve();
  await lingering.finally(() => once(server.close(), 'close'));
  return port;
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
