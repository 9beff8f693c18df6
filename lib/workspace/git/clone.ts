import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../../domain/config';
import { messageOf, UsageError } from '../../../domain/errors';
import { listedAs } from '../../../domain/serving/repos';
import {
  askGit,
  git,
  GitError,
  isGitUrl,
  TRANSFER_TIMEOUT_MS,
  withoutCredentials,
  type Author,
} from '../../../infra/git';
import { readRecord, saveRecord } from '../../../infra/save-file';
import { buildFolder, writeAtomically } from '../files';
import { saveHooks } from '../saved-hooks';
import { UNLISTED, withoutLogin, type Voucher } from './access';
import { mayUseLfs, saveConversions } from './conversions';
import { fetchLfsObjects } from './lfs-transfer';
import { Clone, KEEP_BYTES } from './repository';
import { wantsSigning } from './signing';
import { fetchSubmodules } from './submodules';
import { convertingDir } from './work-tree';

const SEPTET = { name: 'Septet', email: 'septet@localhost' };
const WARNINGS = 'warnings.json';

/** Makes the private clone unless it is there. It holds the history of `commit` and nothing else of the source. */
export async function openClone(
  gitDir: string,
  source: string,
  commit: string | undefined,
  { author, config }: { author?: Author; config: Config },
): Promise<Clone> {
  // Only a member's run has an author, but members may push to what is listed, whoever then starts a run on it.
  const access = { listed: author || listedAs(source, config.serve.repos) ? config.serve.repos : undefined };
  if (!existsSync(gitDir)) {
    await buildFolder(gitDir, (draft) => fillClone(new Clone(draft, source, access), commit, author));
  }
  return new Clone(gitDir, source, access);
}

/** Made only of constants, so that every host arrives at the same hash. */
export async function emptyRoot(clone: Clone): Promise<string> {
  const tree = await clone.line(['mktree']);
  const signature = `${SEPTET.name} <${SEPTET.email}> 946684800 +0000`;
  const input = `tree ${tree}\nauthor ${signature}\ncommitter ${signature}\n\nStart the repository\n`;
  return clone.line(['hash-object', '-t', 'commit', '-w', '--stdin'], { input });
}

export async function cloneWarnings(clone: Clone): Promise<string[]> {
  return readRecord<string[]>(join(clone.gitDir, WARNINGS)) ?? [];
}

/** Fetches a further commit, unless an earlier attempt got to the end of that. */
export async function addCommit(clone: Clone, commit: string, voucher?: Voucher): Promise<void> {
  const unfinished = join(clone.gitDir, `fetching-${commit}`);
  if (clone.keeps(commit) && !existsSync(unfinished)) return;
  await writeFile(unfinished, '');
  const warnings = await fetchCommit(clone, commit, voucher);
  saveRecord(join(clone.gitDir, WARNINGS), [...new Set([...(await cloneWarnings(clone)), ...warnings])]);
  await rm(unfinished, { force: true });
}

/** Fetches a commit with all that its checkout needs, and returns warnings about what that must do without. */
async function fetchCommit(clone: Clone, commit: string, voucher?: Voucher): Promise<string[]> {
  await fetchHistory(clone, commit);
  return [
    ...(existsSync(convertingDir(clone)) ? [] : await saveConversions(clone, commit)),
    ...((await mayUseLfs(clone, commit)) ? await fetchLfsObjects(clone, commit, voucher) : []),
    ...(await fetchSubmodules(clone, commit, fillSubmodule, voucher)),
  ];
}

/** Runs with the person's git settings, which hold their credentials, proxies and URL aliases. */
export async function fetchHistory(clone: Clone, commit: string): Promise<void> {
  const { gitDir, source } = clone;
  const { namedByRepository, anonymous } = clone.access;
  const login = anonymous && (await withoutLogin(clone));
  // As for `git submodule`, this rules out the person's folders and the transports that run a program.
  const [limits, env] = namedByRepository
    ? [['-c', 'protocol.ext.allow=never'], { GIT_PROTOCOL_FROM_USER: '0' }]
    : [[]];
  const always = ['--quiet', '--keep', '--no-recurse-submodules', '--no-write-fetch-head'];
  const fetch = (options: string[], refspec = `${commit}:refs/kept/${commit}`): Promise<string> =>
    git([...limits, 'fetch', ...always, ...options, '--', source, refspec], {
      cwd: gitDir,
      env: { GIT_DIR: gitDir, ...env, ...login },
      timeoutMs: TRANSFER_TIMEOUT_MS,
    });
  try {
    await fetch(['--update-shallow']).catch(async (error: unknown) => {
      if (error instanceof GitError && error.exitCode === null) throw error;
      // Some servers give out only what a ref names, and a submodule's commit is seldom the tip of a branch.
      if (namedByRepository && /unadvertised object/.test(messageOf(error))) {
        await fetch(['--tags'], 'refs/heads/*:refs/remotes/origin/*');
        return (await clone.has(commit)) ? undefined : Promise.reject(error);
      }
      // A partial or damaged repository lacks objects of older commits, and the person's git works without them.
      if (isGitUrl(source) && !/repository corruption/.test(messageOf(error))) throw error;
      await fetch(['--depth=1', '--no-tags']);
    });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const shown = withoutCredentials(source);
    const advice = anonymous ? UNLISTED : 'Check that this host can reach the repository and that the commit is in it.';
    throw new UsageError(
      `Cannot fetch commit ${commit} from ${shown}. ${advice}\n${error.stderr.replaceAll(source, shown)}`,
    );
  }
}

async function fillClone(clone: Clone, commit: string | undefined, author?: Author): Promise<void> {
  await startClone(clone, commit);
  // A run that began in an empty repository may name its base, which is in no source.
  const root = await emptyRoot(clone);
  const base = commit ?? root;
  const warnings = base === root ? await saveConversions(clone, root) : await fetchCommit(clone, base);
  await writeFile(join(clone.gitDir, WARNINGS), JSON.stringify(warnings));
  await Promise.all([saveIdentity(clone, author), saveHooks(clone, base), standOn(clone, base)]);
  // This notes where the key is, before any sandbox is opened.
  await wantsSigning(clone);
}

async function fillSubmodule(clone: Clone, commit: string, voucher?: Voucher): Promise<string[]> {
  await startClone(clone, commit);
  const warnings = await fetchCommit(clone, commit, voucher);
  await standOn(clone, commit);
  return warnings;
}

async function startClone(clone: Clone, commit: string | undefined): Promise<void> {
  const { gitDir, source } = clone;
  // Refs are written as plain files, which needs no lock, so the format must not follow git's default.
  await clone.bytes(['init', '--quiet', '--bare', '--template=', `--object-format=${await hashOf(source, commit)}`], {
    env: { GIT_DEFAULT_REF_FORMAT: 'files' },
  });
  await mkdir(join(gitDir, 'info'), { recursive: true });
  await writeFile(join(gitDir, 'info', 'attributes'), KEEP_BYTES);
}

async function standOn(clone: Clone, base: string): Promise<void> {
  await writeAtomically(join(clone.gitDir, 'HEAD'), `${base}\n`);
  await clone.keep(base);
  await clone.git(['pack-refs']);
}

async function hashOf(source: string, commit: string | undefined): Promise<string> {
  if (commit) return commit.length === 64 ? 'sha256' : 'sha1';
  return (await askGit(['-C', source, 'rev-parse', '--show-object-format'])) ?? 'sha1';
}

async function saveIdentity(clone: Clone, author?: Author): Promise<void> {
  const folder = isGitUrl(clone.source) ? clone.gitDir : clone.source;
  for (const [key, fallback] of Object.entries(SEPTET)) {
    const value = await askGit(['-C', folder, 'config', '--get', `user.${key}`]);
    await clone.git(['config', '--', `user.${key}`, value || fallback]);
  }
  for (const [key, value] of Object.entries(author ?? {})) await clone.git(['config', '--', `author.${key}`, value]);
}
