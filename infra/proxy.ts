// Reaching a host through the operator's HTTP proxy.
import { once } from 'node:events';
import { type IncomingMessage, request as overTcp } from 'node:http';
import { request as overTls } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';

const TIMEOUT_MS = 15_000;

/** Nothing, if that is not the address of an HTTP proxy. */
export function proxyUrl(written: string): URL | undefined {
  const proxy = written.includes('://') ? written : `http://${written}`;
  // An @ beyond the host is a password that was cut at a / or a #; part of it would be taken for the host.
  return /^https?:\/\/[^/?#]+\/?$/i.test(proxy) && URL.canParse(proxy) ? new URL(proxy) : undefined;
}

/** `list` is written as `NO_PROXY` is. As in curl, a name covers its subdomains. */
export function isExempt({ host, port }: { host: string; port: number }, list = ''): boolean {
  const entries = list.toLowerCase().match(/[^\s,]+/g) ?? [];
  const names = [`.${host}`, `.${host}:${port}`];
  return entries.some((entry) => entry === '*' || names.some((name) => name.endsWith(entry.replace(/^\*?\.?/, '.'))));
}

export function loginAt({ username, password }: URL): { 'proxy-authorization'?: string } {
  const login = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  return username ? { 'proxy-authorization': `Basic ${login}` } : {};
}

/** `ca` replaces the authorities that may vouch for the proxy itself. */
export async function openTunnel(proxy: URL, target: string, ca?: string[]): Promise<Socket> {
  const { origin, protocol, hostname } = proxy;
  const asked = (protocol === 'https:' ? overTls : overTcp)(origin, {
    method: 'CONNECT',
    path: target,
    headers: { host: target, connection: 'keep-alive', ...loginAt(proxy) },
    // Node would check the proxy's certificate against the Host header.
    servername: isIP(hostname) ? '' : hostname,
    agent: false,
    ca,
  });
  const timer = setTimeout(() => asked.destroy(new Error(`no answer for ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
  const answered = once(asked.end(), 'connect').finally(() => clearTimeout(timer));
  const [{ statusCode, statusMessage }, socket, head] = (await answered) as [IncomingMessage, Socket, Buffer];
  if (statusCode === 200) {
    if (head.length > 0) socket.unshift(head);
    return socket;
  }
  socket.destroy();
  throw new Error(`HTTP ${statusCode} ${statusMessage}`);
}
