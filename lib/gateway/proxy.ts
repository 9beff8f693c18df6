import { isIP } from 'node:net';
import type { Env } from '../../domain/config';
import { keyIn, NO_PROXY_VARIABLES, PROXY_VARIABLES } from '../../domain/models/providers';
import { Failure } from './failure';

/** The proxy that `env` names for an address. Plain HTTP gets none, since the proxy would read the key. */
export function proxyFor(address: string, env: Env): URL | undefined {
  const written = keyIn(PROXY_VARIABLES, env);
  if (!written) return undefined;
  const target = new URL(address);
  if (target.protocol !== 'https:' || isLoopback(target) || isExempt(target, env)) return undefined;

  const proxy = written.includes('://') ? written : `http://${written}`;
  // An @ beyond the host is a password that was cut at a / or a #; part of it would be taken for the host.
  if (/^https?:\/\/[^/?#]+\/?$/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  throw new Failure('bad-request', 'HTTPS_PROXY must be http[s]://[user:password@]host:port, percent-encoded');
}

function isLoopback({ hostname }: URL): boolean {
  return isIP(hostname) ? /^(127\.|0\.0\.0\.0$)/.test(hostname) : /^\[::1\]$|(^|\.)localhost$/.test(hostname);
}

/** As in curl, a name covers its subdomains. */
function isExempt({ hostname, port }: URL, env: Env): boolean {
  const entries =
    keyIn(NO_PROXY_VARIABLES, env)
      ?.toLowerCase()
      .split(/[\s,]+/) ?? [];
  const names = [`.${hostname}`, `.${hostname}:${port || 443}`];
  return entries.some((entry) => entry === '*' || names.some((name) => name.endsWith(entry.replace(/^\*?\.?/, '.'))));
}
