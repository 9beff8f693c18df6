import { existsSync, readFileSync } from 'node:fs';
import { link, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { capped } from '../../../domain/text/text';
import { Layers } from '../dependencies/layers';
import { Fence } from '../fence';
import { buildFolder, discard, replaceEntries } from '../files';
import { undoStoredForms } from './filtered-files';
import { ignoredIn, writeGitView } from './git-view';
import { Leftovers } from './leftovers';
import { takeBack } from './put-aside';
import type { Clone } from './repository';
import { listUntracked, outside, stageChanges } from './staging';
import { SubmoduleFiles } from './submodule-files';
import { forGit, WorkTree } from './work-tree';

const MAX_NAMED = 20;
const IN_SETUPS_FOLDER =
  'Setup made the folder of these files and commands wrote them, so they pass for output and are not committed. ' +
  'To keep one, write or edit it with a file tool; to leave them out, go on as before';
const PRIVATE_PATHS = 'private-paths.json';

/** Those that the checkout in `root` was last opened with. One that 0.1.0 left has them only in git's folder. */
export function privatePathsIn(root: string): string[] {
  const file = join(root, PRIVATE_PATHS);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as string[]) : ignoredIn(join(root, 'git'));
}

/**
 * A workspace's files and what git knows of them. The `head` file is the only truth; the index just saves time.
 * Each operation works on an index of its own, so none waits for a lock or finds a stale one.
 */
export class Checkout {
  readonly dir: string;
  /** What `git` finds when a command runs it. Commands may write it, and each commit makes it anew. */
  readonly viewDir: string;
  readonly hooksDir: string;
  readonly stateDir: string;
  readonly scratchDir: string;
  readonly fence: Fence;
  readonly leftovers: Leftovers;
  private readonly submodules: SubmoduleFiles;
  private readonly headFile: string;
  private readonly indexFile: string;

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
    this.leftovers = new Leftovers(this);
    this.submodules = new SubmoduleFiles(this);
  }

  exists(): boolean {
    return existsSync(this.dir) && existsSync(this.headFile);
  }

  async create(commit: string, addFiles: (dir: string) => Promise<void>): Promise<void> {
    await buildFolder(this.root, async (root) => {
      const draft = new Checkout(this.clone, root, this.privatePaths, this.epoch);
      await draft.fence.raise();
      await Promise.all([draft.dir, draft.stateDir, draft.scratchDir].map((dir) => mkdir(dir)));
      await draft.withIndex((files) => files.checkOut(commit));
      await draft.submodules.checkOut(commit, this.viewDir);
      await addFiles(draft.dir);
      await writeFile(join(draft.dir, '.git'), `gitdir: ${this.viewDir}\n`);
      await draft.showIndex(commit, new WorkTree(this.clone, draft.dir, draft.indexFile));
      await writeFile(draft.headFile, `${commit}\n`);
    });
  }

  /** Shuts out earlier attempts. */
  async open(): Promise<void> {
    await this.fence.raise();
    await this.fence.write(join(this.root, PRIVATE_PATHS), JSON.stringify(this.privatePaths));
  }

  remove(): Promise<void> {
    return discard(this.root);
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
    await this.withIndex(async (files) => {
      await files.git(['read-tree', '--reset', staged]);
      await this.showIndex(head, files);
    });
  }

  /**
   * The files as they are now, but for what no commit can hold. `refusal` then names that, and says why.
   * So it does for what may be work or mere output, as far as `isNews` lets it.
   */
  async writeTree(isNews: (paths: string[]) => boolean = () => true): Promise<{ tree: string; refusal?: string }> {
    const isLeftover = this.leftovers.matcher();
    const { tree, refused, leftovers } = await this.withIndex(async (files) => {
      await files.git(['read-tree', '--reset', await this.head()]);
      return { ...(await stageChanges(files, this.privatePaths, isLeftover)), tree: await files.line(['write-tree']) };
    });
    const inSubmodules = (await this.submodules.changes(tree)).filter(outside(this.privatePaths));
    refused.push({
      why: 'A change inside a submodule cannot be committed. Put back (git -C SUBMODULE show HEAD:FILE) or remove',
      paths: inSubmodules.filter((path) => !isLeftover(path)),
    });
    const doubtful = this.leftovers.writtenLater(leftovers, new Layers(this).list());
    if (isNews(doubtful)) refused.push({ why: IN_SETUPS_FOLDER, paths: doubtful });
    const lines = refused.flatMap(({ why, paths }) =>
      paths.length > 0 ? `${why}: ${capped(paths, MAX_NAMED).join(', ')}` : [],
    );
    return { tree, refusal: lines.join('\n') || undefined };
  }

  /** Its index is thrown away: a setup that is under way would take what is staged here for tracked files. */
  async peek(): Promise<string> {
    const treeOf = async (files: WorkTree): Promise<string> => {
      await files.git(['read-tree', '--reset', await this.head()]);
      await stageChanges(files, this.privatePaths, this.leftovers.matcher(), { mendsFiles: false });
      return files.line(['write-tree']);
    };
    return this.withIndex(treeOf, { keep: false });
  }

  async encodingOf(path: string): Promise<string | undefined> {
    const attributes = await new WorkTree(this.clone, this.dir, this.indexFile).attributes([forGit(path)]);
    return attributes.get(forGit(path))?.['working-tree-encoding'];
  }

  async snapshot(message: string): Promise<string> {
    const { tree, refusal } = await this.writeTree();
    const text = refusal ? `${message}\n\nSome changes are left out.\n${refusal}` : message;
    return this.clone.commitTree(tree, await this.head(), text);
  }

  /** Turns files that stand at the tree `from`, or anywhere on the way, into the tree `to`. */
  async switchFiles(from: string, to: string): Promise<void> {
    await this.withIndex(async (files) => {
      await files.git(['read-tree', '--reset', from]);
      await this.submodules.removeThoseGone(from, to);
      await files.git(['read-tree', '--reset', '-u', to]);
    });
  }

  /** Gives the files what git has put aside, and makes git's folder anew. Commands must have ended. */
  async takeBack(): Promise<void> {
    const head = await this.head();
    await this.withIndex((files) => takeBack(this.viewDir, head, files));
    await this.writeView(head);
  }

  /** For after hooks, which were given the files at `tree`. */
  async undoStoredForms(tree: string): Promise<void> {
    await this.withIndex(async (files) => {
      await files.git(['read-tree', '--reset', tree]);
      await undoStoredForms(files);
    });
  }

  /** Runs `install`, and notes what it adds as leftovers. */
  withoutCommitting<T>(install: () => Promise<T>): Promise<T> {
    return this.leftovers.noteThoseOf(install, () => this.untracked());
  }

  private async untracked(): Promise<string[]> {
    return [...(await this.withIndex(listUntracked)), ...(await this.submodules.changes(await this.head()))];
  }

  private async showIndex(head: string, files: WorkTree): Promise<void> {
    const draft = this.fence.draft();
    await mkdir(draft);
    await writeGitView(draft, { files, head, ignored: this.privatePaths });
    await this.submodules.writeViews(head, draft);
    await replaceEntries(this.viewDir, draft);
  }

  /** Git replaces an index and never edits one, so a hard link is a private copy. It also keeps the time that git compares. */
  private async withIndex<T>(use: (files: WorkTree) => Promise<T>, { keep = true } = {}): Promise<T> {
    // Git locks the index before it touches a file, so the fence stops git too.
    const index = this.fence.draft();
    if (existsSync(this.indexFile)) await link(this.indexFile, index);
    try {
      const result = await use(new WorkTree(this.clone, this.dir, index));
      if (keep) await rename(index, this.indexFile);
      return result;
    } finally {
      await rm(index, { force: true });
    }
  }
}
