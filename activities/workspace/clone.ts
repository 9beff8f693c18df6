import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { askGit, git, GitError, isGitUrl, refuseUnsupported, withoutCredentials } from '../../infra/git';
import { buildFolder, writeAtomically } from './files';
import { Clone, KEEP_BYTES, privateEnv } from './repository';
import { saveHooks } from './saved-hooks';

const SEPTET = { name: 'Septet', email: 'septet@localhost' };

/** Makes the private clone unless it is there. It holds the history of `commit` and nothing else of the source. */
export async function openClone(gitDir: string, source: string, commit: string | undefined): Promise<Clone> {
  if (!existsSync(gitDir)) await buildFolder(gitDir, (draft) => fillClone(new Clone(draft, source), commit));
  return new Clone(gitDir, source);
}

/** Made only of constants, so that every host arrives at the same hash. */
export async function emptyRoot(clone: Clone): Promise<string> {
  const tree = await clone.line(['mktree']);
  const signature = `${SEPTET.name} <${SEPTET.email}> 946684800 +0000`;
  const input = `tree ${tree}\nauthor ${signature}\ncommitter ${signature}\n\nStart the repository\n`;
  return clone.line(['hash-object', '-t', 'commit', '-w', '--stdin'], { input });
}

/** Runs with the person's git settings, which hold their credentials, proxies and URL aliases. */
export async function fetchCommit(clone: Clone, commit: string): Promise<void> {
  const fetch = (...options: string[]): Promise<string> =>
    git(
      ['fetch', '--quiet', '--keep', '--no-recurse-submodules', '--no-write-fetch-head', ...options].concat([
        '--',
        clone.source,
        `${commit}:refs/kept/${commit}`,
      ]),
      { env: { GIT_DIR: clone.gitDir } },
    );
  try {
    await fetch('--update-shallow').catch(async (error: unknown) => {
      // A partial clone lacks the files of older commits.
      if (!(await isPartialClone(clone.source))) throw error;
      await fetch('--depth=1', '--no-tags');
    });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const shown = withoutCredentials(clone.source);
    throw new UsageError(
      `Cannot fetch commit ${commit} from ${shown}. Check that this host can reach the repository and that the ` +
        `commit is in it.\n${error.stderr.replaceAll(clone.source, shown)}`,
    );
  }
  await refuseUnsupported(commit, { env: privateEnv(clone.gitDir) });
}

async function isPartialClone(source: string): Promise<boolean> {
  return !isGitUrl(source) && !!(await askGit(['-C', source, 'config', '--get-regexp', '^remote\\..*\\.promisor$']));
}

async function fillClone(clone: Clone, commit: string | undefined): Promise<void> {
  const { gitDir, source } = clone;
  // Refs are written as plain files, which needs no lock, so the format must not follow git's default.
  await clone.bytes(['init', '--quiet', '--bare', '--template=', `--object-format=${await hashOf(source, commit)}`], {
    env: { GIT_DEFAULT_REF_FORMAT: 'files' },
  });
  await mkdir(join(gitDir, 'info'), { recursive: true });
  await writeFile(join(gitDir, 'info', 'attributes'), KEEP_BYTES);
  // A run that began in an empty repository may name its base, which is in no source.
  const root = await emptyRoot(clone);
  const base = commit ?? root;
  if (base !== root) await fetchCommit(clone, base);
  await writeAtomically(join(gitDir, 'HEAD'), `${base}\n`);
  await clone.keep(base);
  await Promise.all([saveIdentity(clone), saveHooks(clone, base), clone.git(['pack-refs'])]);
}

async function hashOf(source: string, commit: string | undefined): Promise<string> {
  if (commit) return commit.length === 64 ? 'sha256' : 'sha1';
  return (await askGit(['-C', source, 'rev-parse', '--show-object-format'])) ?? 'sha1';
}

async function saveIdentity(clone: Clone): Promise<void> {
  const folder = isGitUrl(clone.source) ? clone.gitDir : clone.source;
  for (const [key, fallback] of Object.entries(SEPTET)) {
    const value = await askGit(['-C', folder, 'config', '--get', `user.${key}`]);
    await clone.git(['config', '--', `user.${key}`, value || fallback]);
  }
}
