import { join, resolve } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { git, GitError, isGitUrl, TRANSFER_TIMEOUT_MS, withoutCredentials } from '../../../infra/git';
import { removeFolder, temporaryBeside, writeAtomically } from '../files';
import { isLfsListed, UNLISTED, withoutLogin, type Voucher } from './access';
import type { BareRepository } from './bare-repository';
import { readSettings, type Settings } from './git-config';
import {
  copyObject,
  hasObject,
  isLfsInstalled,
  lfsStorage,
  makeGitFolder,
  markAbsent,
  objectsAdded,
  pointedToBy,
} from './lfs';
import { asThePerson, personalGitDir, personalSettings, upstreamOf } from './origin';
import { withTree } from './work-tree';

const COMMITTED = '^(lfs\\.(url|pushurl|fetch(in|ex)clude)|remote\\.origin\\.lfsurl)$';
const ON_A_SERVER = /^(https?|ssh):\/\/\w/;

interface Route {
  settings: Settings;
  anonymous: boolean;
}

/** Takes a commit's objects from the person's repository, or else from its server. Returns warnings. */
export async function fetchLfsObjects(clone: BareRepository, commit: string, voucher?: Voucher): Promise<string[]> {
  const entries = await withTree(clone, commit, (files) =>
    files.line(['ls-files', '--stage', '--', ':(attr:filter=lfs)']),
  );
  const wanted = await pointedToBy(clone, entries.match(/(?<=^\d+ )\w+/gm) ?? []);
  if (wanted.length === 0) return [];
  if (!(await isLfsInstalled(clone))) {
    throw new UsageError('This repository keeps files in Git LFS, and git-lfs is not on PATH. Install it.');
  }
  const storage = await personalStorage(clone);
  if (storage) for (const oid of wanted) await copyObject(oid, storage, lfsStorage(clone));
  if (wanted.every((oid) => hasObject(clone, oid))) return [];

  const route = await routeOf(clone, voucher === undefined ? { clone, commit } : voucher);
  const failure = route.settings.has('remote.origin.url')
    ? await transfer(clone, route, ['fetch', 'origin', commit])
    : '';
  const absent = wanted.filter((oid) => !hasObject(clone, oid));
  if (absent.length === 0) return [];
  if (failure && !storage) {
    throw new UsageError(`Cannot fetch the Git LFS files of ${withoutCredentials(clone.source)}.\n${failure}`);
  }
  for (const oid of absent) await markAbsent(clone, oid);
  return [`Git LFS did not give the content of ${absent.length} of its files, so checkouts have their pointers.`];
}

/** Comes before the branch, which must never name an object that the person cannot get. */
export async function deliverLfsObjects(clone: BareRepository, commit: string): Promise<void> {
  const oids = await objectsAdded(clone, 'HEAD', commit);
  if (oids.length === 0) return;
  const storage = await personalStorage(clone);
  if (storage) {
    for (const oid of oids) await copyObject(oid, lfsStorage(clone), storage);
    return;
  }
  const route = await routeOf(clone, { clone, commit: 'HEAD' });
  for (let n = 0; n < oids.length; n += 1000) {
    const failure = await transfer(clone, route, ['push', '--object-id', 'origin', ...oids.slice(n, n + 1000)]);
    if (!failure) continue;
    throw new UsageError(
      `Cannot upload the Git LFS files to ${withoutCredentials(clone.source)}. ` +
        `Mend what git reports, then resume the run.\n${failure}`,
    );
  }
}

async function personalStorage(clone: BareRepository): Promise<string | undefined> {
  const gitDir = await personalGitDir(clone);
  return gitDir && resolve(gitDir, (await personalSettings(clone, '^lfs\\.storage$')).get('lfs.storage') ?? 'lfs');
}

/** Of a source commit's `.lfsconfig` only a server and the choice of files count, and the person's settings win. */
async function routeOf(clone: BareRepository, from: Voucher): Promise<Route> {
  const [upstream, committed, own] = await Promise.all([
    upstreamOf(clone),
    from?.clone.settingsIn(from.commit, '.lfsconfig', COMMITTED),
    personalSettings(clone, '^(lfs\\.|remote\\..*\\.lfs)'),
  ]);
  const local = isGitUrl(clone.source)
    ? []
    : await readSettings('^((lfs|credential|http|url)\\.|core\\.sshcommand$)', asThePerson(clone), [
        '--local',
        '--includes',
      ]);
  const allowed = [...(committed ?? [])].filter(
    ([key, value]) => !own.has(key) && (!/url$/.test(key) || ON_A_SERVER.test(value)),
  );
  const settings: Settings = new Map([...allowed, ...local, ['lfs.storage', lfsStorage(clone)]]);
  const lfsUrl = own.get(`remote.${upstream?.name}.lfsurl`);
  if (lfsUrl) settings.set('remote.origin.lfsurl', lfsUrl);
  if (upstream) settings.set('remote.origin.url', upstream.url);
  const unlisted = allowed.some(([key, value]) => /url$/.test(key) && !isLfsListed(value, clone.access));
  return { settings, anonymous: unlisted || !!clone.access.anonymous };
}

/** Runs in a folder that has no `.lfsconfig` to find. Returns what went wrong. */
async function transfer(
  clone: BareRepository,
  { settings, anonymous }: Route,
  args: string[],
): Promise<string | undefined> {
  const dir = temporaryBeside(join(clone.gitDir, 'transfer'));
  try {
    // Git must find the folder by itself: variables that name it would also be applied to a file:// remote.
    await makeGitFolder(join(dir, '.git'), [...settings, ['core.bare', 'false']]);
    await writeAtomically(join(dir, '.git/objects/info/alternates'), `${join(clone.gitDir, 'objects')}\n`);
    await git(['-c', 'lfs.fetchrecentalways=false', '-c', 'lfs.locksverify=false', 'lfs', ...args], {
      cwd: dir,
      env: anonymous ? await withoutLogin(clone) : {},
      timeoutMs: TRANSFER_TIMEOUT_MS,
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const said = error.stderr.replace(/(https?:\/\/)[^\s/]*@/g, '$1').slice(-1000) || error.message;
    return anonymous ? `${said}\n${UNLISTED}` : said;
  } finally {
    await removeFolder(dir);
  }
}
