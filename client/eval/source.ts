// A public repository's commits, for tasks that only name them. No seat is given this clone, which holds the later history.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import type { GateCommands } from '../../domain/gate/gate';
import { git, GitError, TRANSFER_TIMEOUT_MS, withoutCredentials, type GitOptions } from '../../infra/git';
import { digest } from '../../infra/hash';
import { History } from '../../infra/history';
import type { Home } from '../../infra/home';

/** Constants, so that the same files always make the same commit. */
const NOBODY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Septet'],
    [`GIT_${role}_EMAIL`, 'septet@septet.invalid'],
    [`GIT_${role}_DATE`, '946684800 +0000'],
  ]),
);

export class Source {
  private constructor(readonly dir: string) {}

  /** Has each of `commits`, and its parents. */
  static async fetch(home: Home, url: string, commits: (string | undefined)[]): Promise<Source> {
    const dir = join(home.dir, 'evals', 'sources', digest(url, 16));
    await git(['init', '--quiet', '--bare', '--template=', dir]);
    for (const commit of commits) {
      if (!commit || (await new History(dir).commitOf(`${commit}^`))) continue;
      const args = ['fetch', '--quiet', '--no-tags', '--depth=2', '--', url, `${commit}:refs/kept/${commit}`];
      await git(args, { cwd: dir, timeoutMs: TRANSFER_TIMEOUT_MS }).catch((error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        throw new UsageError(`Cannot fetch ${commit} from ${withoutCredentials(url)}.\n${error.stderr}`);
      });
    }
    return new Source(dir);
  }

  /** A commit with the files of `commit` and none of its history. With a `parent` it keeps its message. */
  snapshot(commit: string, { parent, gate }: { parent?: string; gate?: GateCommands }): Promise<string> {
    return this.withIndex(commit, async (run) => {
      if (gate) {
        const blob = await run(['hash-object', '-w', '--stdin'], `${JSON.stringify({ gate }, null, 2)}\n`);
        await run(['update-index', '--add', '--cacheinfo', `100644,${blob},septet.yaml`]);
      }
      const message = parent ? await run(['log', '-1', '--no-show-signature', '--format=%B', commit]) : 'Start';
      const tree = await run(['write-tree']);
      return run(['commit-tree', '--no-gpg-sign', tree, ...(parent ? ['-p', parent] : [])], `${message}\n`);
    });
  }

  /** `git archive` would leave out what is marked `export-ignore`, as tests often are. */
  async copy(commit: string, paths: string[], target: string): Promise<void> {
    mkdirSync(target, { recursive: true });
    await this.withIndex(commit, (run) =>
      run([`--work-tree=${target}`, 'checkout', '--quiet', commit, '--', ...paths]),
    );
  }

  private async withIndex<T>(
    commit: string,
    use: (run: (args: string[], input?: GitOptions['input']) => Promise<string>) => Promise<T>,
  ): Promise<T> {
    const env = { ...NOBODY, GIT_INDEX_FILE: join(this.dir, `index.${randomUUID()}`) };
    const run = async (args: string[], input?: GitOptions['input']): Promise<string> =>
      (await git(args, { cwd: this.dir, env, input })).trim();
    try {
      await run(['read-tree', commit]);
      return await use(run);
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }
}
