// The way from a run's repository to its forge. A command and the worker each make it anew, with the token as it is then.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config, Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { locate, serverOf, unknownForge, type RepoAddress } from '../../domain/forge/address';
import { askGit, git, isGitUrl } from '../../infra/git';
import { digest } from '../../infra/hash';
import { History } from '../../infra/history';
import type { Home } from '../../infra/home';
import type { StoredPullRequest } from '../../infra/store/pull-requests';
import type { Store } from '../../infra/store/store';
import { openForge } from '../../lib/forge/forge';
import { Remote } from '../../lib/forge/remote';
import { findToken, howToGiveToken } from '../../lib/forge/token';
import type { Forge } from '../../lib/forge/types';
import { routeBy } from '../../lib/gateway/proxy';

export interface Services {
  store: Store;
  home: Home;
  env: Env;
  config: Config;
  signal?: AbortSignal;
}

export interface Link {
  forge: Forge;
  token: string;
  /** HOST/OWNER/NAME, of the repository that takes the pull request and of the one that takes the push. */
  place: string;
  pushPlace: string;
  pushOwner: string;
  target: Remote;
  push: Remote;
  /** The local repository: the person's, or for a run on a URL one of Septet's own. */
  dir: string;
  history: History;
}

export async function forgeOf(
  repo: string,
  { config, env, signal, post }: { config: Config; env: Env; signal?: AbortSignal; post: boolean },
): Promise<{ forge: Forge; address: RepoAddress; token: string | undefined }> {
  const address = locate(repo, config.forges);
  if (!address) throw new UsageError(unknownForge(new URL(repo).host));
  const token = await findToken(address, env);
  if (post && !token) throw new UsageError(`--post needs a token for ${address.host}. ${howToGiveToken(address)}`);
  return { forge: await openForge({ address, token, route: routeBy(env), signal }), address, token };
}

export async function writersAmong(forge: Forge, people: string[]): Promise<Set<string>> {
  const writers = new Set<string>();
  for (const person of people) if (await forge.mayWrite(person)) writers.add(person);
  return writers;
}

export async function linkTo(
  { home, env, config, signal }: Services,
  { repo, remotes, place: before }: Pick<StoredPullRequest, 'repo' | 'remotes'> & { place?: string },
): Promise<Link> {
  const address = await addressOf(repo, remotes.target, config);
  const pushAddress = await addressOf(repo, remotes.push, config, { push: true });
  const place = placeOf(address);
  if (before !== undefined && before !== place) {
    throw new UsageError(`The pull request is in ${before}, and the remote ${remotes.target} now names ${place}.`);
  }
  if (pushAddress.host !== address.host) {
    throw new UsageError(
      `git pushes to ${pushAddress.host}, and a pull request at ${address.host} cannot come from there.`,
    );
  }
  const token = await findToken(address, env);
  if (!token) throw new UsageError(`There is no token for ${address.host}. ${howToGiveToken(address)}`);
  const dir = isGitUrl(repo) ? await ownClone(home, repo) : repo;
  return {
    forge: await openForge({ address, token, route: routeBy(env), signal }),
    token,
    place,
    pushPlace: placeOf(pushAddress),
    pushOwner: pushAddress.owner,
    target: new Remote(dir, remotes.target, { address, token }, dir !== repo),
    push: new Remote(dir, remotes.push, { address: pushAddress, token }, dir !== repo),
    dir,
    history: new History(dir),
  };
}

/** The remotes that git itself would pull the branch `ref` from and push it to, and the branch's name there. */
export async function remotesOf(
  repo: string,
  ref = '',
): Promise<{ remotes: StoredPullRequest['remotes']; upstream?: string }> {
  const branch = ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, '') || undefined;
  if (isGitUrl(repo)) return { remotes: { target: repo, push: repo }, upstream: branch };
  if (!existsSync(repo)) throw new UsageError(`The run's repository, ${repo}, is no longer there.`);
  const names = (await git(['remote'], { cwd: repo })).split('\n').filter(Boolean);
  const setting = (key: string): Promise<string | undefined> => askGit(['config', '--get', key], { cwd: repo });
  const named = async (key: string): Promise<string | undefined> => {
    const value = await setting(key);
    return names.find((name) => name === value);
  };
  const tracked = await named(`branch.${branch}.remote`);
  const usual = names.length === 1 ? names[0] : names.find((name) => name === 'origin');
  const target = names.find((name) => ref.startsWith(`refs/remotes/${name}/`)) ?? tracked ?? usual;
  if (!target) {
    const lack = names.length > 0 ? 'several remotes, and none is named origin' : 'no remote';
    throw new UsageError(`${repo} has ${lack}. Add one with git remote add origin URL.`);
  }
  const push = (await named(`branch.${branch}.pushRemote`)) ?? (await named('remote.pushDefault')) ?? target;
  const merge = tracked && ref.startsWith('refs/heads/') ? await setting(`branch.${branch}.merge`) : undefined;
  return { remotes: { target, push }, upstream: merge?.replace(/^refs\/heads\//, '') ?? branch };
}

/** The URL counts as it is written, or else as git's `insteadOf` rewrites it. */
async function addressOf(
  repo: string,
  remote: string,
  { forges }: Config,
  { push = false } = {},
): Promise<RepoAddress> {
  const ask = (...args: string[]): Promise<string | undefined> => askGit(args, { cwd: repo });
  const urls = isGitUrl(repo)
    ? [remote]
    : [
        (push && (await ask('config', '--get', `remote.${remote}.pushurl`))) ||
          (await ask('config', '--get', `remote.${remote}.url`)),
        await ask('remote', 'get-url', ...(push ? ['--push'] : []), '--', remote),
      ].flatMap((url) => url ?? []);
  const address = urls.map((url) => locate(url, forges)).find(Boolean);
  if (address) return address;
  if (urls.length === 0) throw new UsageError(`${repo} no longer has the remote ${remote}. Add it again.`);
  const server = urls.map(serverOf).findLast(Boolean);
  if (!server) throw new UsageError(`The remote ${remote} is a folder, and a pull request needs one on a forge.`);
  throw new UsageError(unknownForge(server.protocol.startsWith('http') ? server.host : server.hostname));
}

export function placeOf({ host, owner, name }: RepoAddress): string {
  return `${host}/${owner}/${name}`.toLowerCase();
}

export async function ownClone(home: Home, url: string): Promise<string> {
  const dir = join(home.dir, 'remotes', digest(url, 16));
  await git(['init', '--quiet', '--bare', '--template=', dir]);
  return dir;
}
