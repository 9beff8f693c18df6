import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Contents by path. `null` deletes a file; text that starts with `#!` is made executable. */
export type Files = Record<string, string | Buffer | null>;

export interface TestRepo {
  dir: string;
  /** Runs git there, whatever the machine's git settings are, and returns its trimmed stdout. */
  git(...args: string[]): string;
  /** Changes the checkout and commits nothing. */
  write(files: Files): void;
  /** Writes the files, commits every change, and returns the commit. */
  commit(files: Files, message?: string): string;
  head(): string;
  remove(): void;
}

export function writeFiles(dir: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(dir, path);
    if (content === null) {
      rmSync(file, { recursive: true, force: true });
      continue;
    }
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    if (typeof content === 'string' && content.startsWith('#!')) chmodSync(file, 0o755);
  }
}

/** A repository on `main`, in `dir` or a new temporary folder. It has one commit with `files`, or none without them. */
export function makeRepo(files?: Files, dir = mkdtempSync(join(tmpdir(), 'septet-repo-'))): TestRepo {
  mkdirSync(dir, { recursive: true });
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const settings = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'maintenance.auto=false'];
  const repo: TestRepo = {
    dir: realpathSync(dir),
    git: (...args) =>
      execFileSync('git', [...settings, ...args], { cwd: dir, env, stdio: 'pipe', maxBuffer: Infinity })
        .toString()
        .trim(),
    write: (changes) => writeFiles(dir, changes),
    commit(changes, message = 'Change files') {
      repo.write(changes);
      repo.git('add', '--all');
      repo.git('-c', 'core.hooksPath=/dev/null', 'commit', '--quiet', '--allow-empty', '--message', message);
      return repo.head();
    },
    head: () => repo.git('rev-parse', 'HEAD'),
    remove: () => rmSync(dir, { recursive: true, force: true }),
  };
  repo.git('init', '--quiet', '--initial-branch=main');
  if (files) repo.commit(files, 'Start');
  return repo;
}
