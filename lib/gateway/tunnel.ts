import { once } from 'node:events';
import { type IncomingMessage, request as overTcp } from 'node:http';
import { request as overTls } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { Agent, buildConnector, type Dispatcher } from 'undici';
import { messageOf } from '../../domain/errors';

const TIMEOUT_MS = 15_000;

const agents = new Map<string, Dispatcher>();

/** Not undici's `ProxyAgent`: when a proxy hangs up, that reconnects without pause or end, even after an abort. */
export function through(proxy: URL): Dispatcher {
  const agent = agents.get(proxy.href) ?? new Agent({ connect: connectorFor(proxy) });
  agents.set(proxy.href, agent);
  return agent;
}

function connectorFor(proxy: URL): buildConnector.connector {
  const secure = buildConnector({});
  return (options, callback) => {
    openTunnel(proxy, options.port ? `${options.host}` : `${options.host}:443`)
      .then((httpSocket) => secure({ ...options, httpSocket }, callback))
      .catch((error: unknown) => callback(new Error(`the proxy at ${proxy.host}: ${messageOf(error)}`), null));
  };
}

async function openTunnel({ origin, protocol, hostname, username, password }: URL, target: string): Promise<Socket> {
  const login = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  const asked = (protocol === 'https:' ? overTls : overTcp)(origin, {
    method: 'CONNECT',
    path: target,
    headers: { host: target, connection: 'keep-alive', ...(username && { 'proxy-authorization': `Basic ${login}` }) },
    // Node would check the proxy's certificate against the Host header.
    servername: isIP(hostname) ? '' : hostname,
    agent: false,
  });
  const timer = setTimeout(() => asked.destroy(new Error(`no answer for ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
  const answered = once(asked.end(), 'connect').finally(() => clearTimeout(timer));
  const [{ statusCode, statusMessage }, socket] = (await answered) as [IncomingMessage, Socket];
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`HTTP ${statusCode} ${statusMessage}`);
}
