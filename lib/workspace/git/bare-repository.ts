import { gitBytes, GitError, type GitOptions } from '../../../infra/git';
import { readSettings, settingsEnv, type Settings } from './git-config';

/** Leaves the clone's own settings as the only ones, so git knows no filter, driver or tool that it could run. */
export function privateEnv(gitDir: string): Record<string, string> {
  const settings = settingsEnv([
    ['core.quotePath', 'false'],
    ['core.excludesFile', '/dev/null'],
    ['core.attributesFile', '/dev/null'],
  ]);
  return { GIT_DIR: gitDir, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', ...settings };
}

/** What may be fetched, and with which login. */
export interface Access {
  /** Whether a repository's own files named the source. Git then allows only what it allows a submodule. */
  namedByRepository?: boolean;
  /** On a shared server: the only repositories that its login reads for a commit that names them. */
  listed?: readonly string[];
  /** The source is none of those. */
  anonymous?: boolean;
}

/** Runs git on a bare repository of Septet's own, which was fetched from `source`. */
export class BareRepository {
  constructor(
    readonly gitDir: string,
    readonly source: string,
    readonly access: Access = {},
  ) {}

  bytes(args: string[], options: GitOptions = {}): Promise<Buffer> {
    return gitBytes(args, { cwd: this.gitDir, ...options, env: { ...privateEnv(this.gitDir), ...options.env } });
  }

  async git(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString();
  }

  async line(args: string[], options?: GitOptions): Promise<string> {
    return (await this.git(args, options)).trimEnd();
  }

  /** None if the two share no history. */
  async mergeBases(one: string, other: string): Promise<string[]> {
    const listing = await this.git(['merge-base', '--all', one, other]).catch((error: unknown) =>
      error instanceof GitError && error.exitCode === 1 ? '' : Promise.reject(error),
    );
    return listing.match(/\w+/g) ?? [];
  }

  /** Whether `ancestor` is in the history of `commit`. One that this repository lacks is not. */
  contains(commit: string, ancestor: string): Promise<boolean> {
    return this.git(['merge-base', '--is-ancestor', ancestor, commit]).then(
      () => true,
      (error: unknown) => (error instanceof GitError ? false : Promise.reject(error)),
    );
  }

  /** Reads a committed file of git settings. One that is missing or broken has none. */
  settingsIn(commit: string, path: string, pattern: string): Promise<Settings> {
    const where = { cwd: this.gitDir, env: privateEnv(this.gitDir) };
    return readSettings(pattern, where, ['--no-includes', '--blob', `${commit}:${path}`]).catch((error: unknown) =>
      error instanceof GitError ? new Map() : Promise.reject(error),
    );
  }
}
