import { Agent, buildConnector, type Dispatcher } from 'undici';
import { isIP } from 'node:net';
import type { Env } from '../../domain/config';
import { messageOf } from '../../domain/errors';
import { keyIn, NO_PROXY_VARIABLES, PROXY_VARIABLES } from '../../domain/models/providers';
import { isExempt, openTunnel, proxyUrl } from '../../infra/proxy';
import { Failure } from './failure';

/** The proxy that `env` names for an address. Plain HTTP gets none, since the proxy would read the key. */
export function proxyFor(address: string, env: Env): URL | undefined {
  const written = keyIn(PROXY_VARIABLES, env);
  if (!written) return undefined;
  const target = new URL(address);
  const exempt = isExempt({ host: target.hostname, port: Number(target.port || 443) }, keyIn(NO_PROXY_VARIABLES, env));
  if (target.protocol !== 'https:' || isLoopback(target) || exempt) return undefined;
  const proxy = proxyUrl(written);
  if (proxy) return proxy;
  throw new Failure('bad-request', 'HTTPS_PROXY must be http[s]://[user:password@]host:port, percent-encoded');
}

/** The way to each address, where `env` puts a proxy before it. */
export function routeBy(env: Env): (url: string) => Dispatcher | undefined {
  return (url) => {
    const proxy = proxyFor(url, env);
    return proxy && through(proxy);
  };
}

function isLoopback({ hostname }: URL): boolean {
  return isIP(hostname) ? /^(127\.|0\.0\.0\.0$)/.test(hostname) : /^\[::1\]$|(^|\.)localhost$/.test(hostname);
}

const agents = new Map<string, Dispatcher>();

/** Not undici's `ProxyAgent`: when a proxy hangs up, that reconnects without pause or end, even after an abort. */
function through(proxy: URL): Dispatcher {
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
