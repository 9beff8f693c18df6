// The registries and proxies that the operator has chosen, in variables and in their own settings files.
// A repository's files are not read: they cannot widen what an install reaches.
import { basename } from 'node:path';
import type { Env } from '../../../domain/config';
import { UsageError } from '../../../domain/errors';
import { keyIn } from '../../../domain/models/providers';
import { proxyUrl } from '../../../infra/proxy';
import { PACKAGE_HOSTS } from './package-hosts';
import type { Upstream } from './types';

type Settings = Map<string, string>;

const NAMES_A_REGISTRY =
  /REGISTR(Y|IES)|INDEX|MIRROR|FIND_LINKS|REPOURL|DIST_?(URL|SERVER)|(DOWNLOAD|BINARY)_(HOST|SITE)|^GO(PROXY|SUMDB)$/i;
const URLS = /https?:\/\/[^\s"'<>,|]+/g;
/** npm names the registry that a token is for in this way. */
const TOKEN_LINE = /^\s*"?(?=\/\/)/gm;
const PROXY_LINE = /^[ \t]*(?:https?[-_.]?)?proxy["']?[ \t]*[=: ][ \t]*["']?([^\s"']*).*$/gim;
const EXEMPT = /(?:^noproxy[ \t]*=|<nonProxyHosts>)([^<\r\n]*)/gm;
const PROXY_ELEMENT = /<proxies>[^]*?<\/proxies>/g;

export const PROXY_VARIABLE = /^((HTTPS?|ALL|NO|PIP|CARGO_HTTP|YARN_HTTPS?)_|NPM_CONFIG_(HTTPS_|NO)?)PROXY$/i;

/** Each as `name:port`. A public registry is left out, so that naming it does not open it to uploads. */
export function configuredRegistries(env: Env, settings: Settings): string[] {
  const values = Object.entries(env).flatMap(([name, value]) => (NAMES_A_REGISTRY.test(name) && value) || []);
  const texts = [...settings].map(([path, text]) => {
    if (path.endsWith('.xml'))
      return [...withoutComments(text).matchAll(/<url>([^<]*)/g)].map(([, url]) => url).join(' ');
    // The settings of mise hold variables of every kind.
    return path.includes('/mise/') ? '' : withoutProxies(path, withoutComments(text)).replace(TOKEN_LINE, 'https:');
  });
  const urls = ([...values, ...texts].join(' ').match(URLS) ?? [])
    .filter((url) => URL.canParse(url))
    .map((url) => new URL(url));
  // Maven blocks plain HTTP with a mirror at 0.0.0.0.
  const own = urls.filter(
    ({ hostname, port }) => hostname !== '0.0.0.0' && (port || !PACKAGE_HOSTS.includes(hostname)),
  );
  const portsOf = ({ port, protocol }: URL): (string | number)[] =>
    port ? [port] : protocol === 'http:' ? [80, 443] : [443];
  return [...new Set(own.flatMap((url) => portsOf(url).map((port) => `${url.hostname}:${port}`)))];
}

/** The first of `envs` that names a proxy decides, and else a package manager's settings. */
export function configuredUpstream(envs: Env[], settings: Settings): Upstream {
  const valueOf = (...names: string[]): string | undefined =>
    envs
      .map((env) =>
        keyIn(
          names.flatMap((name) => [name, name.toUpperCase()]),
          env,
        ),
      )
      .find(Boolean);
  const general = valueOf('all_proxy', 'npm_config_https_proxy', 'npm_config_proxy', 'pip_proxy', 'cargo_http_proxy');
  const fallback = [general, ...[...settings].map(proxyIn)].find((written) => written && proxyUrl(written));
  const [http, https] = [valueOf('http_proxy'), valueOf('https_proxy')].map((written = fallback) => {
    if (!written) return undefined;
    const url = proxyUrl(written);
    if (url) return url.href;
    throw new UsageError(
      'For installs, HTTP_PROXY and HTTPS_PROXY must be http[s]://[user:password@]host:port, percent-encoded.',
    );
  });
  const listed = [...settings.values()].flatMap((text) => [...withoutComments(text).matchAll(EXEMPT)]);
  const exempt = [valueOf('no_proxy', 'npm_config_noproxy') ?? '', ...listed.map(([, hosts]) => hosts)];
  return { http, https, exempt: exempt.join(' ').replaceAll('|', ' ').trim() };
}

/** A proxy that a package manager's own settings name would win over Septet's, and is out of the sandbox's reach. */
export function withoutProxies(path: string, text: string): string {
  return text.replace(path.endsWith('.xml') ? PROXY_ELEMENT : PROXY_LINE, '');
}

function proxyIn([path, written]: [string, string]): string | undefined {
  const text = withoutComments(written);
  if (basename(path) !== 'settings.xml')
    return [...text.matchAll(PROXY_LINE)].map(([, value]) => value).find((value) => value?.includes(':'));
  const active = text.match(/<proxy>[^]*?<\/proxy>/g)?.find((proxy) => !/<active>\s*false/.test(proxy)) ?? '';
  const [host, port = '8080'] = ['host', 'port'].map((name) => new RegExp(`<${name}>\\s*([^<\\s]+)`).exec(active)?.[1]);
  return host && `${host}:${port}`;
}

function withoutComments(text: string): string {
  return text.replace(/<!--[^]*?-->|(^|[ \t])[#;].*$/gm, '');
}
