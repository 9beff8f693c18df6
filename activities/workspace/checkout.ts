import { existsSync, lstatSync } from 'node:fs';
import { link, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Fence } from './fence';
import { writeGitView } from './git-view';
import { buildFolder, readRecord, removeLargeFolder, temporaryBeside } from './files';
import type { Clone } from './repository';
import { listUntracked, stageChanges, type WorkTreeGit } from './staging';

const ALL_CORES = ['-c', 'checkout.workers=0'];

/** Git for the files in `dir`. It is always told where its metadata is, so it never reads a `.git` among them. */
export function workTreeGit(clone: Clone, dir: string, index: string, env?: Record<string, string>): WorkTreeGit {
  return (args, input) =>
    clone.bytes(args, { cwd: dir, input, env: { GIT_WORK_TREE: dir, GIT_INDEX_FILE: index, ...env } });
}

/**
 * A workspace's files and what git knows of them. The `head` file is the only truth; the index just saves time.
 * Each operation works on an index of its own, so none waits for a lock or finds a stale one.
 */
export class Checkout {
  readonly dir: string;
  /** What `git` finds when a command runs it. Septet writes this and never reads it. */
  readonly viewDir: string;
  readonly hooksDir: string;
  readonly stateDir: string;
  readonly scratchDir: string;
  readonly fence: Fence;
  private readonly headFile: string;
  private readonly indexFile: string;
  private readonly leftoversFile: string;

  constructor(
    readonly clone: Clone,
    readonly root: string,
    /** Paths that stay in every commit as they are in its parent. */
    private readonly privatePaths: string[],
    private readonly epoch = 0,
  ) {
    this.fence = new Fence(root, epoch);
    this.dir = join(root, 'checkout');
    this.viewDir = join(root, 'git');
    this.hooksDir = join(root, 'hooks');
    this.stateDir = join(root, 'state');
    this.scratchDir = join(root, 'scratch');
    this.headFile = join(root, 'head');
    this.indexFile = join(root, 'index');
    this.leftoversFile = join(root, 'leftovers.json');
  }

  exists(): boolean {
    return existsSync(this.dir) && existsSync(this.headFile);
  }

  async create(commit: string, addFiles: (dir: string) => Promise<void>): Promise<void> {
    await buildFolder(this.root, async (root) => {
      const draft = new Checkout(this.clone, root, this.privatePaths, this.epoch);
      await draft.fence.raise();
      await Promise.all([draft.dir, draft.stateDir, draft.scratchDir].map((dir) => mkdir(dir)));
      await draft.withIndex((git) => git([...ALL_CORES, 'read-tree', '--reset', '-u', commit]));
      await addFiles(draft.dir);
      await writeFile(join(draft.dir, '.git'), `gitdir: ${this.viewDir}\n`);
      await draft.showIndex(commit, draft.indexFile);
      await writeFile(draft.headFile, `${commit}\n`);
    });
  }

  /** The name goes first, so a crash cannot leave half a checkout that passes for a whole one. */
  async remove(): Promise<void> {
    if (!existsSync(this.root)) return;
    const doomed = temporaryBeside(this.root);
    await rename(this.root, doomed);
    await removeLargeFolder(doomed);
  }

  async head(): Promise<string> {
    return (await readFile(this.headFile, 'utf8')).trim();
  }

  async moveHead(commit: string): Promise<void> {
    await this.writeView(commit);
    await this.fence.write(this.headFile, `${commit}\n`);
  }

  /** Makes git's folder anew, standing on `head` and with `staged` in its index. */
  async writeView(head: string, staged = head): Promise<void> {
    await this.withIndex(async (git, index) => {
      await git(['read-tree', '--reset', staged]);
      await this.showIndex(head, index);
    });
  }

  /** The files as they are now, but for those that git cannot store, such as an unreadable one. */
  async writeTree(): Promise<{ tree: string; unstorable: string[] }> {
    const leftOut = [...this.privatePaths, ...(await this.untouchedLeftovers())];
    return this.withIndex(async (git) => {
      await git(['read-tree', '--reset', await this.head()]);
      const unstorable = await stageChanges(git, this.dir, leftOut);
      return { tree: (await git(['write-tree'])).toString().trim(), unstorable };
    });
  }

  async snapshot(message: string): Promise<string> {
    return this.clone.commitTree((await this.writeTree()).tree, await this.head(), message);
  }

  /** Turns files that stand at the tree `from`, or anywhere on the way, into the tree `to`. */
  async switchFiles(from: string, to: string): Promise<void> {
    await this.withIndex(async (git) => {
      await git(['read-tree', '--reset', from]);
      await git(['read-tree', '--reset', '-u', to]);
    });
  }

  /** Runs `install`, and keeps out of commits the folders that it adds, and the files too while nobody changes them. */
  async withoutCommitting<T>(install: () => Promise<T>): Promise<T> {
    const beforeFile = join(this.root, 'before-setup.json');
    // An attempt that was cut off has already added some, so the first attempt's list is the one that counts.
    const before = (await readRecord<string[]>(beforeFile)) ?? (await this.withIndex(listUntracked));
    await this.fence.write(beforeFile, JSON.stringify(before));
    const result = await install();
    const known = new Set(before);
    const added = (await this.withIndex(listUntracked)).filter((path) => !known.has(path));
    const earlier = await readRecord<Record<string, string>>(this.leftoversFile);
    const stamps = Object.fromEntries(added.map((path) => [path, this.stamp(path)]));
    await this.fence.write(this.leftoversFile, JSON.stringify({ ...earlier, ...stamps }));
    await rm(beforeFile, { force: true });
    return result;
  }

  private showIndex(head: string, index: string): Promise<void> {
    return writeGitView(this.viewDir, { clone: this.clone, head, index, ignored: this.privatePaths });
  }

  private async untouchedLeftovers(): Promise<string[]> {
    const stamps = (await readRecord<Record<string, string>>(this.leftoversFile)) ?? {};
    return Object.keys(stamps).filter((path) => stamps[path] === this.stamp(path));
  }

  private stamp(path: string): string {
    if (path.endsWith('/')) return 'folder';
    const stats = lstatSync(join(this.dir, path), { throwIfNoEntry: false });
    return `${stats?.size} ${stats?.mtimeMs}`;
  }

  /** Git replaces an index and never edits one, so a hard link is a private copy. It also keeps the time that git compares. */
  private async withIndex<T>(use: (git: WorkTreeGit, index: string) => Promise<T>): Promise<T> {
    // Git locks the index before it touches a file, so the fence stops git too.
    const index = this.fence.draft();
    if (existsSync(this.indexFile)) await link(this.indexFile, index);
    try {
      const result = await use(workTreeGit(this.clone, this.dir, index), index);
      await rename(index, this.indexFile);
      return result;
    } finally {
      await rm(index, { force: true });
    }
  }
}
