// How a command gives the running worker its keys: over loopback, memory to memory, behind a token in an owner-only file.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import { isAbsolute } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { messageOf, UsageError } from '../../domain/errors';
import { isSameSecret } from '../hash';
import { LOOPBACK, portOf } from './ports';

const TIMEOUT_MS = 30_000;

export interface Handover {
  configFile?: string;
  variables: Record<string, string>;
  /** The sender's PATH. */
  path?: string;
}

export interface HandoverChannel {
  port: number;
  token: string;
}

/** Throws a `UsageError` if the worker refuses, and any other error if it does not answer. */
export async function sendHandover({ port, token }: HandoverChannel, handover: Handover): Promise<void> {
  const sent = request({
    host: LOOPBACK,
    port,
    method: 'POST',
    headers: { authorization: token },
    agent: false,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).end(JSON.stringify(handover));
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const answer = await text(response);
  if (response.statusCode === 400) throw new UsageError(answer);
  if (response.statusCode !== 204) throw new Error(`it answered ${response.statusCode}`);
}

/**
 * The worker's PATH with the sender's new folders at its end. So a tool that was missing is found, and none that other
 * runs are using is swapped. What npx adds for one project's own programs is left out.
 */
export function joinPaths(own = '', handed = ''): string {
  const offered = handed.split(':').filter((folder) => isAbsolute(folder) && !folder.includes('/node_modules/'));
  return [...new Set([...own.split(':'), ...offered])].filter(Boolean).join(':');
}

export async function receiveHandovers(
  take: (handover: unknown) => Promise<void>,
): Promise<{ channel: HandoverChannel; stop(): void }> {
  const token = randomBytes(32).toString('hex');
  let stopped = false;
  const server = createServer((incoming, response) => {
    if (stopped) return void response.writeHead(503, { connection: 'close' }).end();
    if (!isSameSecret(incoming.headers.authorization ?? '', token)) {
      response.writeHead(403, { connection: 'close' }).end();
      return;
    }
    json(incoming)
      .then(take)
      .then(
        () => response.writeHead(204).end(),
        (error: unknown) => response.writeHead(400).end(messageOf(error)),
      );
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  // The port is held until the process ends. Till then commands send keys there, which another user must not get.
  server.unref();
  return { channel: { port: portOf(server), token }, stop: () => void (stopped = true) };
}
