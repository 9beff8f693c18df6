// A commit's `.gitmodules` and `.lfsconfig` name addresses, and the host's git login may read more than their author.
import { serverOf } from '../../../domain/forge/address';
import { listedAs } from '../../../domain/serving/repos';
import type { Access, BareRepository } from './bare-repository';
import { settingsEnv } from './git-config';
import { personalSettings } from './origin';

const ROUTE = '^http\\.(.*\\.)?(proxy|sslcainfo|sslcapath|sslverify)$';

/** For an outsider's commit: the project's own, whose addresses alone count. Null if it has no such submodule. */
export type Voucher = { clone: BareRepository; commit: string } | null;

export const UNLISTED = "It is not in serve.repos, so it was tried without the server's git login.";

/** How a submodule is fetched. Git would log in to any SSH server, so a public one's is asked for over HTTPS. */
export function submoduleAccess(url: string, { listed }: Access): { source: string; access: Access } {
  const known = listed ? listedAs(url, listed) : url;
  const server = serverOf(url);
  const source = known ?? (server?.protocol === 'ssh:' ? `https://${server.hostname}${server.pathname}` : url);
  return { source, access: { listed, namedByRepository: true, anonymous: !known } };
}

/** Whether a Git LFS address gets the login. The list does not look at the transport or the port, so this does. */
export function isLfsListed(url: string, { listed }: Access): boolean {
  if (!listed) return true;
  const known = listedAs(url.replace(/\/info\/lfs\/?$/, ''), listed);
  return !!known && (/^https:\/\/[\w.-]+\//.test(url) || url.startsWith(known.replace(/(\.git)?\/?$/, '')));
}

/** Leaves git the person's way to a server, and none of their helpers, headers, keys, tickets or `.netrc`. */
export async function withoutLogin(clone: BareRepository): Promise<Record<string, string | undefined>> {
  const settings = [...(await personalSettings(clone, ROUTE))];
  return {
    ...{ HOME: clone.gitDir, NETRC: undefined, KRB5CCNAME: '/dev/null' },
    ...{ GIT_SSL_CERT: undefined, GIT_SSL_KEY: undefined, GIT_SSH_COMMAND: 'false' },
    ...{ GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ALLOW_PROTOCOL: 'http:https:git' },
    ...settingsEnv(settings),
  };
}
