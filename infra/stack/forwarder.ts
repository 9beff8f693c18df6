// The only way to the private Temporal: a process beside it, which passes on what the owner sends and nothing else.
// It inherits sockets that listen on the machine's loopback, while its own connections stay in Temporal's network.
import { createServer as createHttpServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { Peers } from './peers';
import { LOOPBACK, LOOPBACK_HOST } from './ports';

export interface Forwarding {
  /** Descriptors: the two listening sockets, and the tables of `Peers`. */
  files: { grpc: number; ui: number; tables: number[] };
  owner: number;
  /** Where Temporal itself listens. */
  to: { port: number; uiHost: string; uiPort: number };
}

const PARENT_CHECK_MS = 200;

const [settings = '', parent] = process.argv.slice(2);
const { files, owner, to } = JSON.parse(settings) as Forwarding;
const peers = new Peers(files.tables, owner);

async function forwardGrpc(client: Socket): Promise<void> {
  client.on('error', () => undefined);
  if (!(await peers.isOwner(client))) return void client.destroy();
  const server = connect({ host: LOOPBACK, port: to.port, noDelay: true });
  pipeline(client, server, client, () => undefined);
}

async function forwardUi(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const refuse = (status: number, reason: string): void =>
    void response.writeHead(status, { 'content-type': 'text/plain', connection: 'close' }).end(`${reason}\n`);
  if (!(await peers.isOwner(incoming.socket))) return refuse(403, 'This Temporal belongs to another user.');
  if (isFromOtherSite(incoming)) return refuse(403, 'Other sites are refused. Open the link that Septet printed.');
  const { method, url: path, headers } = incoming;
  const outgoing = request({ host: to.uiHost, port: to.uiPort, method, path, headers, agent: false }, (answer) => {
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => undefined);
  });
  outgoing.on('error', () => (response.headersSent ? response.destroy() : refuse(502, 'Temporal does not answer.')));
  // The UI holds requests open while it waits for a workflow's next event.
  response.on('close', () => outgoing.destroy());
  incoming.pipe(outgoing);
}

/** The owner's browser also runs strangers' pages, and the UI's own server lets any of them read. They may only link. */
function isFromOtherSite({ method, headers }: IncomingMessage): boolean {
  const { host = '', origin, 'sec-fetch-site': site = 'none', 'sec-fetch-dest': destination } = headers;
  if (!LOOPBACK_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`)) return true;
  return site !== 'none' && site !== 'same-origin' && !(method === 'GET' && destination === 'document');
}

const grpc = createServer({ noDelay: true, pauseOnConnect: true }, (client) => void forwardGrpc(client));
const ui = createHttpServer((incoming, response) => void forwardUi(incoming, response).catch(() => response.destroy()));
grpc.listen({ fd: files.grpc });
ui.listen({ fd: files.ui });

setInterval(() => process.ppid !== Number(parent) && process.exit(), PARENT_CHECK_MS);
