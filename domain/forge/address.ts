import { z } from 'zod';

/** `forges` in the operator's configuration. */
export const Forges = z.record(
  z.string().regex(/^[\w.-]+(:\d+)?$/, 'expected a host, such as git.example.com or localhost:3000'),
  z.strictObject({
    /** Forgejo is `gitea`. */
    type: z.enum(['github', 'gitea']),
    tokenEnv: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable')
      .optional(),
    apiUrl: z
      .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://' })
      .refine((url) => !/[@?#]/.test(url), 'expected an address with no login and no query')
      .optional(),
  }),
);
export type Forges = z.infer<typeof Forges>;

/** A repository on a forge that the operator's configuration knows. A token goes to no other address. */
export interface RepoAddress {
  type: Forges[string]['type'];
  /** Its key under `forges`. */
  host: string;
  apiUrl: string;
  tokenVariables: string[];
  owner: string;
  name: string;
}

const GITHUB = 'github.com';
const GITHUB_VARIABLES = ['GH_TOKEN', 'GITHUB_TOKEN'];
const WITHOUT_SCHEME = /^(?:[^@/]+@)?([^:/]+):(?!\/\/)(.*)$/;
const OWNER_AND_NAME = /\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/*$/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Every variable that may hold a forge's token. */
export function tokenVariables(forges: Forges): string[] {
  return [...new Set([...GITHUB_VARIABLES, ...Object.values(forges).flatMap(({ tokenEnv }) => tokenEnv ?? [])])];
}

/** The server that a git remote or a web page is on. A folder is on none. */
export function serverOf(remote: string): URL | undefined {
  const written = remote.replace(WITHOUT_SCHEME, 'ssh://$1/$2');
  const url = URL.canParse(written) ? new URL(written) : undefined;
  return url?.hostname ? url : undefined;
}

/** Reads a git remote's URL, or that of a repository's page. */
export function locate(remote: string, forges: Forges): RepoAddress | undefined {
  const url = serverOf(remote);
  const [, owner, name] = OWNER_AND_NAME.exec(url?.pathname ?? '') ?? [];
  if (!url || !owner || !name) return undefined;
  const known: Forges = { [GITHUB]: { type: 'github' }, ...forges };
  const host = keyFor(url, Object.keys(known));
  const entry = host && known[host];
  if (!entry) return undefined;

  const { type, tokenEnv, apiUrl = defaultApi(host, url) } = entry;
  const root = apiUrl.replace(/\/+$/, '');
  const suffix = { gitea: '/api/v1', github: entry.apiUrl || host === GITHUB ? '' : '/api/v3' }[type];
  return {
    type,
    host,
    apiUrl: root.endsWith(suffix) ? root : root + suffix,
    tokenVariables: tokenEnv ? [tokenEnv] : host === GITHUB ? GITHUB_VARIABLES : [],
    owner,
    name,
  };
}

/** SSH has a port of its own, which says nothing of the web server's. */
function keyFor({ protocol, hostname, port }: URL, keys: string[]): string | undefined {
  const name = hostname.toLowerCase().replace(/^(www|ssh)\.(?=github\.com$)/, '');
  const having = (wanted: string): string | undefined => keys.find((key) => key.toLowerCase() === wanted);
  if (protocol.startsWith('http')) return having(`${name}:${port}`) ?? having(name);
  return having(name) ?? keys.find((key) => key.toLowerCase().startsWith(`${name}:`));
}

/** Only `apiUrl` can send a token over a network in plain HTTP. */
function defaultApi(host: string, url: URL): string {
  if (host === GITHUB) return 'https://api.github.com';
  return url.protocol === 'http:' && LOOPBACK.test(url.hostname) ? url.origin : `https://${host}`;
}

export function unknownForge(host: string): string {
  return (
    `Septet does not know which forge ${host} is. Add it to the configuration, with the type gitea (also for Forgejo) ` +
    `or github:\n  forges:\n    ${host}: { type: gitea, tokenEnv: GITEA_TOKEN }`
  );
}
