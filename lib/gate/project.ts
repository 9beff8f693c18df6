import { posix } from 'node:path';
import { GitError } from '../../infra/git';
import type { Repository } from '../workspace/types';

/** A folder of a commit, as far as detection looks at it. Paths are relative to the folder. */
export class Project {
  constructor(
    private readonly source: { repository: Repository; commit: string; texts: Map<string, Promise<string>> },
    /** Empty for the repository's root, else with a trailing slash. */
    readonly folder: string,
    readonly files: string[],
  ) {}

  static async of(repository: Repository, commit: string): Promise<Project> {
    return new Project({ repository, commit, texts: new Map() }, '', await repository.listFiles(commit));
  }

  /** The project in a folder below this one, less the files of the folders `without`. */
  in(folder: string, without: string[] = []): Project {
    const files = this.files.filter(
      (file) => file.startsWith(folder) && !without.some((other) => file.startsWith(other)),
    );
    return new Project(
      this.source,
      `${this.folder}${folder}`,
      files.map((file) => file.slice(folder.length)),
    );
  }

  has(name: string | RegExp): boolean {
    return typeof name === 'string' ? this.files.includes(name) : this.files.some((file) => name.test(file));
  }

  /** Whether a path that a command names is a file or folder here. */
  holds(path: string): boolean {
    const name = posix.normalize(path).replace(/\/$/, '');
    return this.files.some((file) => file === name || file.startsWith(`${name}/`));
  }

  /** Empty for a file that is not there. */
  text(file: string): Promise<string> {
    if (!this.has(file)) return Promise.resolve('');
    const { repository, commit, texts } = this.source;
    const path = `${this.folder}${file}`;
    const decode = (bytes?: Buffer): string => new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
    if (!texts.has(path)) texts.set(path, repository.readFile(commit, path).then(decode));
    return texts.get(path)!;
  }

  /** The lines that match an extended regular expression, in the files that git's pathspecs name. */
  async grep(pattern: string, ...pathspecs: string[]): Promise<string> {
    const { repository, commit } = this.source;
    const folder = this.folder.replace(/[*?[\\]/g, '\\$&');
    const paths = pathspecs.map((pathspec) => `:(top)${folder}${pathspec}`);
    return repository
      .git(['grep', '-hIiE', '-e', pattern, commit, '--', ...paths])
      .catch((error: unknown) => (error instanceof GitError ? '' : Promise.reject(error)));
  }
}
