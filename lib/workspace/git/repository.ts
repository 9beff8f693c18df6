import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { askGit, GitError } from '../../../infra/git';
import { temporaryBeside, writeAtomically } from '../files';
import type { Repository, WorkArea } from '../types';
import { BareRepository, privateEnv } from './bare-repository';
import { addBranch } from './deliver';
import { readCheckedOut, storeFile, unfiltered } from './filtered-files';
import { objectsAdded, takeObjects, withObjects } from './lfs';
import { signCommit, wantsSigning } from './signing';

/** As `info/attributes` this wins over any `.gitattributes`, so no file is converted, filtered or hidden from a diff. */
export const KEEP_BYTES =
  '* -text -ident !eol !filter !working-tree-encoding !diff !merge !export-ignore !export-subst\n';

const CHANGES: Record<string, 'added' | 'deleted'> = { A: 'added', D: 'deleted' };

export function splitAtNul(text: string): string[] {
  return text.split('\0').slice(0, -1);
}

export class Clone extends BareRepository implements Repository {
  /** One step asks for the same commit's files many times. */
  private readonly listings = new Map<string, string[]>();

  /** Keeps a commit reachable. The ref is named after its value, so it needs no lock that a killed worker could leave. */
  async keep(commit: string): Promise<void> {
    await writeAtomically(join(this.gitDir, 'refs', 'kept', commit), `${commit}\n`);
  }

  keeps(commit: string): boolean {
    return /^\w+$/.test(commit) && existsSync(join(this.gitDir, 'refs', 'kept', commit));
  }

  /** Only a commit that may be delivered is signed. */
  async commitTree(
    tree: string,
    parent: string | string[],
    message: string,
    { deliverable = false } = {},
  ): Promise<string> {
    const parents = [parent].flat();
    const input = `${message.replaceAll('\0', '').trim()}\n`;
    const commit =
      deliverable && (await wantsSigning(this))
        ? await signCommit(this, { tree, parents, message: input })
        : await this.line(['commit-tree', tree, ...parents.flatMap((id) => ['-p', id])], { input });
    await this.keep(commit);
    return commit;
  }

  async checkSigning(): Promise<void> {
    if (!(await wantsSigning(this))) return;
    await signCommit(this, { tree: await this.line(['mktree']), parents: [], message: 'Try the signer\n' });
  }

  async has(commit: string): Promise<boolean> {
    if (this.keeps(commit)) return true;
    const where = { cwd: this.gitDir, env: privateEnv(this.gitDir) };
    return (await askGit(['cat-file', '-t', '--', commit], where)) === 'commit';
  }

  async readFile(commit: string, path: string): Promise<Buffer | undefined> {
    const name = path.replace(/^(\.\/)+/, '');
    if (name.includes('\0') || this.listings.get(commit)?.includes(name) === false) return undefined;
    const blob = await this.bytes(['cat-file', 'blob', '--', `${commit}:${name}`]).catch((error: unknown) =>
      error instanceof GitError ? undefined : Promise.reject(error),
    );
    return blob && unfiltered(this, commit, name, blob);
  }

  readCheckedOut(commit: string, path: string): Promise<Buffer | undefined> {
    return readCheckedOut(this, commit, path);
  }

  storeFile(commit: string, path: string, content: string): Promise<string> {
    return storeFile(this, commit, path, content);
  }

  /** Searches a commit's text files. The patterns may be secrets, so they stay off the command line. */
  grep(commit: string, options: string[], patterns: string[]): Promise<string> {
    return this.git(['grep', '--no-color', '-I', ...options, '-f', '-', commit], { input: patterns.join('\n') }).catch(
      (error: unknown) => (error instanceof GitError && error.exitCode === 1 ? '' : Promise.reject(error)),
    );
  }

  async listFiles(commit: string): Promise<string[]> {
    const paths =
      this.listings.get(commit) ?? splitAtNul(await this.git(['ls-tree', '-r', '-z', '--name-only', commit]));
    // A name may come to mean another commit.
    if (/^[\da-f]{40,}$/.test(commit)) this.listings.set(commit, paths);
    return [...paths];
  }

  async changedFiles(from: string, to: string): ReturnType<Repository['changedFiles']> {
    const listing = await this.git(['diff-tree', '-r', '-z', '--name-status', from, to]);
    return [...listing.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status, path]) => ({
      path: path!,
      change: CHANGES[status!] ?? 'modified',
    }));
  }

  diff(from: string, to: string, paths: string[] = []): Promise<string> {
    return this.git(['--literal-pathspecs', 'diff-tree', '--patch', '--find-renames', from, to, '--', ...paths]);
  }

  async bundle(since: string, commit: string): Promise<Buffer> {
    // Git refuses to make a bundle of no commits.
    if ((await this.line(['rev-list', '--max-count=1', commit, `^${since}`])) === '') return Buffer.alloc(0);
    await this.keep(commit);
    const bundle = await this.bytes(['bundle', 'create', '--quiet', '-', `refs/kept/${commit}`, `^${since}`]);
    return withObjects(this, await objectsAdded(this, since, commit), bundle);
  }

  async unbundle(bundle: Buffer): Promise<void> {
    if (bundle.length === 0) return;
    const file = temporaryBeside(join(this.gitDir, 'bundle'));
    try {
      await writeFile(file, await takeObjects(this, bundle));
      const tips = await this.git(['bundle', 'unbundle', file]);
      for (const [tip] of tips.matchAll(/^\w+/gm)) await this.keep(tip);
    } finally {
      await rm(file, { force: true });
    }
  }

  deliver(branch: string, commit: string): Promise<void> {
    return addBranch(this, branch, commit);
  }
}

export function cloneOf({ repository, source }: Pick<WorkArea, 'repository' | 'source'>): Clone {
  return new Clone(repository.gitDir, source, repository.access);
}
