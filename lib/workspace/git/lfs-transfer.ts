import { join, resolve } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { git, GitError, isGitUrl, TRANSFER_TIMEOUT_MS, withoutCredentials } from '../../../infra/git';
import { removeFolder, temporaryBeside, writeAtomically } from '../files';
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

const ON_A_SERVER = /^(https?|ssh):\/\/\w/;

/** Takes a commit's objects from the person's repository, or else from its server. Returns warnings. */
export async function fetchLfsObjects(clone: BareRepository, commit: string): Promise<string[]> {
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

  const settings = await transferSettings(clone, commit);
  const failure = settings.has('remote.origin.url') ? await transfer(clone, settings, ['fetch', 'origin', commit]) : '';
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
  const settings = await transferSettings(clone, 'HEAD');
  for (let n = 0; n < oids.length; n += 1000) {
    const failure = await transfer(clone, settings, ['push', '--object-id', 'origin', ...oids.slice(n, n + 1000)]);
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
async function transferSettings(clone: BareRepository, commit: string): Promise<Settings> {
  const [upstream, committed, own] = await Promise.all([
    upstreamOf(clone),
    clone.settingsIn(commit, '.lfsconfig', '^(lfs\\.(url|pushurl|fetch(in|ex)clude)|remote\\.origin\\.lfsurl)$'),
    personalSettings(clone, '^(lfs\\.|remote\\..*\\.lfs)'),
  ]);
  const local = isGitUrl(clone.source)
    ? []
    : await readSettings('^((lfs|credential|http|url)\\.|core\\.sshcommand$)', asThePerson(clone), [
        '--local',
        '--includes',
      ]);
  const allowed = [...committed].filter(
    ([key, value]) => !own.has(key) && (!/url$/.test(key) || ON_A_SERVER.test(value)),
  );
  const settings: Settings = new Map([...allowed, ...local, ['lfs.storage', lfsStorage(clone)]]);
  const lfsUrl = own.get(`remote.${upstream?.name}.lfsurl`);
  if (lfsUrl) settings.set('remote.origin.lfsurl', lfsUrl);
  if (upstream) settings.set('remote.origin.url', upstream.url);
  return settings;
}

/** Runs with the person's credentials, in a folder that has no `.lfsconfig` to find. Returns what went wrong. */
async function transfer(clone: BareRepository, settings: Settings, args: string[]): Promise<string | undefined> {
  const dir = temporaryBeside(join(clone.gitDir, 'transfer'));
  try {
    // Git must find the folder by itself: variables that name it would also be applied to a file:// remote.
    await makeGitFolder(join(dir, '.git'), [...settings, ['core.bare', 'false']]);
    await writeAtomically(join(dir, '.git/objects/info/alternates'), `${join(clone.gitDir, 'objects')}\n`);
    await git(['-c', 'lfs.fetchrecentalways=false', '-c', 'lfs.locksverify=false', 'lfs', ...args], {
      cwd: dir,
      timeoutMs: TRANSFER_TIMEOUT_MS,
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return error.stderr.replace(/(https?:\/\/)[^\s/]*@/g, '$1').slice(-1000) || error.message;
  } finally {
    await removeFolder(dir);
  }
}
