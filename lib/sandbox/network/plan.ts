// Points every program of an install at the proxy. One that goes round it finds no network at all.
import { join } from 'node:path';
import { quote } from '../../../domain/text/shell';
import { findProgram } from '../../../infra/path-search';
import { freePort } from '../../../infra/stack/ports';
import { withJavaOptions } from '../environment';
import { certificatesNamedIn } from '../settings';
import type { SandboxSpec } from '../types';
import { issueCertificate } from './certificate';
import { configuredRegistries, configuredUpstream, PROXY_VARIABLE, withoutProxies } from './configured';
import { GIT_HOSTS, PACKAGE_HOSTS } from './package-hosts';
import { javaStore, TRUST_VARIABLES, trustedCertificates, trustFiles } from './trust';
import type { ProxyPlan } from './types';

type Variables = Record<string, string>;

/** On macOS, Go and .NET trust the system's keychain and nothing else, so their hosts keep their own certificates. */
const UNREAD = process.platform === 'darwin' ? ['proxy.golang.org:443', 'sum.golang.org:443', 'api.nuget.org:443'] : [];
/** Yarn's variable for this has had several names, and each version refuses the others. */
const YARN_AUTHORITY = /^(httpsC|c)aFilePath:.*$/gm;
const LOWEST_OPEN_PORT = 1024;

/** Node's own `https` and `fetch` ask no proxy, and many install scripts download with them. */
const nodePreload = (port: number): string => `
const tls = require('tls');
const { connect } = tls;
tls.connect = function (options, ...rest) {
  const direct = options && !options.socket && Number(options.port) === 443 && /\\.[a-z]/i.test(options.host);
  const changed = direct && { ...options, servername: options.host, host: '127.0.0.1', port: ${port}, lookup: undefined };
  return connect.call(this, changed || options, ...rest);
};`;

/** Joins its input and output to a host and port, for ssh and for git's own protocol. */
const tunnel = (shell: string, port: number): string => `#!${shell}
exec 3<>/dev/tcp/127.0.0.1/${port} || exit
printf 'CONNECT %s:%s HTTP/1.1\\r\\nHost: %s\\r\\n\\r\\n' "$1" "$2" "$1" >&3
read -r _ status _ <&3 && [ "$status" = 200 ] || exit 1
while read -r line <&3 && [ "$line" != $'\\r' ]; do :; done
cat <&0 >&3 &
cat <&3
kill $! 2>/dev/null
exit 0`;

interface Request {
  spec: SandboxSpec;
  env: Variables;
  /** The package managers' settings, by path. */
  settings: Map<string, string>;
  /** Where commands find Septet's own files. */
  folder: string;
}

export async function planProxy({
  spec,
  env,
  settings,
  folder,
}: Request): Promise<{ proxy: ProxyPlan; env: Variables; files: Map<string, string | Buffer> }> {
  const allowed = [...(spec.hosts ?? []), ...configuredRegistries(env, settings), ...UNREAD];
  const names = allowed.map((entry) => entry.replace(/:\d+$/, '')).filter((name) => /\.[a-z]/.test(name));
  const { authority, ...identity } = issueCertificate([...new Set([...PACKAGE_HOSTS, ...names])]);
  const isTrust = (name: string): boolean => TRUST_VARIABLES.some((each) => each.toUpperCase() === name.toUpperCase());
  const named = Object.entries(env).flatMap(([name, value]) => (isTrust(name) ? value : []));
  const onLoopback = allowed
    .flatMap((entry) => /^(?:localhost|127\.0\.0\.1):(\d+)$/.exec(entry)?.[1] ?? [])
    .map(Number);
  const proxy: ProxyPlan = {
    ...identity,
    port: await freePort(),
    directPort: await freePort(),
    loopbackPorts: [...new Set(onLoopback)].filter((port) => port >= LOWEST_OPEN_PORT),
    allowed,
    upstream: configuredUpstream([spec.env, process.env], settings),
    trustFiles: trustFiles([...named, ...[...settings.values()].flatMap(certificatesNamedIn)], {
      java: findProgram('java'),
      javaHome: env.JAVA_HOME,
    }),
  };

  // Only a host that the operator allowed shows its own certificate, and a long list slows every program's start.
  const bundle = [authority, ...(allowed.length > 0 ? trustedCertificates(proxy.trustFiles) : [])].join('');
  const files = new Map<string, string | Buffer>([
    ...[...settings].map(([path, text]): [string, string] => [
      path,
      withoutProxies(path, text).replace(YARN_AUTHORITY, ''),
    ]),
    [join(folder, 'authorities.pem'), bundle],
    [join(folder, 'authorities.jks'), javaStore(bundle)],
    [join(folder, 'preload.cjs'), nodePreload(proxy.directPort)],
    [join(folder, 'tunnel'), tunnel(env.SHELL!, proxy.port)],
  ]);
  const kept = Object.entries(env).filter(([name]) => !isTrust(name) && !PROXY_VARIABLE.test(name));
  // A port that the sandbox may not open for itself can be reached only through the proxy.
  const direct = onLoopback.some((port) => port < LOWEST_OPEN_PORT) ? [] : ['localhost', '127.0.0.1'];
  return { proxy, files, env: pointedAt(proxy, Object.fromEntries(kept), { folder, direct }) };
}

function pointedAt(
  proxy: ProxyPlan,
  env: Variables,
  { folder, direct }: { folder: string; direct: string[] },
): Variables {
  const each = (names: string[], value: string): Variables => Object.fromEntries(names.map((name) => [name, value]));
  const proxies = ['HTTP_PROXY', 'HTTPS_PROXY'].flatMap((name) => [name, name.toLowerCase(), `YARN_${name}`]);
  const program = join(folder, 'tunnel');
  const variables = {
    ...env,
    ...each(proxies, `http://127.0.0.1:${proxy.port}`),
    ...each(['NO_PROXY', 'no_proxy'], direct.join(',')),
    ...each(TRUST_VARIABLES, join(folder, 'authorities.pem')),
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(join(folder, 'preload.cjs'))}`.trim(),
    GIT_PROXY_COMMAND: program,
    GIT_SSH_COMMAND: `${env.GIT_SSH_COMMAND ?? 'ssh'} -o ${quote(`ProxyCommand=${quote(program)} %h %p`)}`,
    ...gitOverHttps(proxy.allowed, Number(env.GIT_CONFIG_COUNT ?? 0)),
  };
  return withJavaOptions(variables, {
    ...each(['http.proxyHost', 'https.proxyHost'], '127.0.0.1'),
    ...each(['http.proxyPort', 'https.proxyPort'], String(proxy.port)),
    'http.nonProxyHosts': direct.join('|'),
    'javax.net.ssl.trustStore': join(folder, 'authorities.jks'),
    // Maven 3.9 heeds the properties above only when told to.
    'aether.connector.http.useSystemProperties': true,
  });
}

/** Over ssh a fetch cannot be told from a push, and the sandbox has no key. */
function gitOverHttps(allowed: string[], first: number): Variables {
  const rewrites = GIT_HOSTS.filter((host) => !allowed.includes(`${host}:22`)).flatMap((host) =>
    [`git@${host}:`, `ssh://git@${host}/`, `git://${host}/`].map((written) => ({ host, written })),
  );
  const entries = rewrites.flatMap(({ host, written }, index) => [
    [`GIT_CONFIG_KEY_${first + index}`, `url.https://${host}/.insteadOf`],
    [`GIT_CONFIG_VALUE_${first + index}`, written],
  ]);
  return { ...(Object.fromEntries(entries) as Variables), GIT_CONFIG_COUNT: String(first + rewrites.length) };
}
