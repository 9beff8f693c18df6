import type { ChildProcess } from 'node:child_process';
import { on, once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { quote } from '../../../domain/text/shell';

/**
 * Runs once in the sandbox, before any command. It opens ports on the sandbox's own loopback and hands the sockets out.
 * So the proxy is there with no process inside, and with no right but bubblewrap's own.
 */
const HAND_OUT = `
for (const port of process.argv.slice(1)) {
  const server = require('net').createServer().listen(Number(port), '127.0.0.1', () => process.send(port, server));
}
process.on('disconnect', () => process.exit());`;

/** The shell's lines that hand out these ports, over the channel that Node gave the shell. */
export function handOutScript(ports: number[]): string {
  const node = `${quote(process.execPath)} -e ${quote(HAND_OUT)} ${ports.join(' ')}`;
  return `/usr/bin/env -i NODE_CHANNEL_FD=$NODE_CHANNEL_FD ${node} </dev/null || exit
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE`;
}

export async function receiveListeners(shell: ChildProcess, count: number): Promise<Server[]> {
  const servers: Server[] = [];
  for await (const [, server] of on(shell, 'message')) if (servers.push(server as Server) === count) break;
  // Nothing that a command could write to the channel is ever read.
  shell.disconnect();
  return servers;
}

/** For a sandbox that shares the host's loopback. */
export function listenOnHost(ports: number[]): Promise<Server[]> {
  return Promise.all(
    ports.map(async (port) => {
      const server = createServer();
      await once(server.listen(port, '127.0.0.1'), 'listening');
      return server;
    }),
  );
}
