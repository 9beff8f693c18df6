import { isIP } from 'node:net';
import type { Env } from '../../domain/config';
import { keyIn, NO_PROXY_VARIABLES, PROXY_VARIABLES } from '../../domain/models/providers';
import { isExempt, proxyUrl } from '../../infra/proxy';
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

function isLoopback({ hostname }: URL): boolean {
  return isIP(hostname) ? /^(127\.|0\.0\.0\.0$)/.test(hostname) : /^\[::1\]$|(^|\.)localhost$/.test(hostname);
}
