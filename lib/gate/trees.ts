import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { git as runGit } from '../../infra/git';
import { privateEnv } from '../workspace/git/bare-repository';
import type { Repository } from '../workspace/types';

export interface Entry {
  path: string;
  mode: string;
  blob: string;
}

/** A file on both sides has changed or moved. */
export interface Change {
  before?: Entry;
  after?: Entry;
}

/** Puts a blob or new content at a path; with neither, removes the path. */
export type Edit = { path: string; mode?: string; blob?: string; content?: string };

export async function changesBetween(repository: Repository, from: string, to: string): Promise<Change[]> {
  const raw = await repository.git(['diff-tree', '-r', '-z', '--raw', '--find-renames=40%', from, to]);
  const records = raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0/g);
  return [...records].map(([, oldMode, newMode, oldBlob, newBlob, oldPath, path]) => ({
    before: entry(oldPath ?? path!, oldMode!, oldBlob!),
    after: entry(path!, newMode!, newBlob!),
  }));
}

function entry(path: string, mode: string, blob: string): Entry | undefined {
  return Number(mode) === 0 ? undefined : { path, mode, blob };
}

/** Makes a commit on top of `parent` that no branch holds. The same edits give the same commit. */
export async function commitEdits(repository: Repository, parent: string, edits: Edit[]): Promise<string> {
  const { gitDir } = repository;
  const scratch = await mkdtemp(join(gitDir, 'earlier-'));
  const env = { ...privateEnv(gitDir), GIT_INDEX_FILE: join(scratch, 'index') };
  const git = async (args: string[], input?: string): Promise<string> =>
    (await runGit(args, { cwd: gitDir, env, input })).trim();
  try {
    const lines: string[] = [];
    for (const { path, mode = '0', blob = '0'.repeat(parent.length), content } of edits) {
      const id = content === undefined ? blob : await repository.storeFile(parent, path, content);
      lines.push(`${mode} ${id}\t${path}\0`);
    }
    await git(['read-tree', parent]);
    await git(['update-index', '-z', '--index-info'], lines.join(''));
    const author = 'Septet <septet@localhost> 0 +0000';
    const header = `tree ${await git(['write-tree'])}\nparent ${parent}\nauthor ${author}\ncommitter ${author}`;
    return await git(
      ['hash-object', '-w', '-t', 'commit', '--stdin'],
      `${header}\n\nAnother version, for the tests to run on\n`,
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
