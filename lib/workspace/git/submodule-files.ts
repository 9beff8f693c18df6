import { existsSync, readdirSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../../../infra/hash';
import { removeFolder } from '../files';
import { isRealFolder } from './checkout-files';
import { writeGitView } from './git-view';
import type { Clone } from './repository';
import { listChanges } from './staging';
import { gitlinksOf, submoduleClone, type Gitlink } from './submodules';
import { WorkTree } from './work-tree';

interface Place {
  clone: Clone;
  root: string;
  dir: string;
}

/** Its path is from the top of the checkout. With no files, it was left empty. */
interface Submodule extends Gitlink {
  id: string;
  files?: WorkTree;
}

/** A checkout's submodules at every depth. Each stays at its commit, so its index is written once. */
export class SubmoduleFiles {
  constructor(private readonly place: Place) {}

  /** `viewDir` is where git's folder will be once the checkout has its name. */
  async checkOut(tree: string, viewDir: string): Promise<void> {
    for (const { id, commit, files } of await this.list(tree)) {
      if (!files) continue;
      await mkdir(join(this.place.root, 'submodules'), { recursive: true });
      await files.checkOut(commit);
      await writeFile(join(files.dir, '.git'), `gitdir: ${join(viewDir, 'modules', id)}\n`);
    }
  }

  async writeViews(tree: string, viewDir: string): Promise<void> {
    for (const { id, commit, files } of await this.list(tree)) {
      if (files && existsSync(files.index)) {
        await writeGitView(join(viewDir, 'modules', id), { files, head: commit, ignored: [] });
      }
    }
  }

  /** The paths inside the tree's submodules that are not as they were checked out. */
  async changes(tree: string): Promise<string[]> {
    const changes: string[] = [];
    for (const { path, files } of await this.list(tree)) {
      // One that is gone, or has become a link, is a change in its parent.
      if (!isRealFolder(this.place.dir, path)) continue;
      const inside = files ? await listChanges(files) : readdirSync(join(this.place.dir, path));
      changes.push(...inside.map((name) => `${path}/${name}`));
    }
    return changes;
  }

  /** Git leaves the folder of a submodule that a merge removes, and its files would then pass for new ones. */
  async removeThoseGone(from: string, to: string): Promise<void> {
    const { clone, dir } = this.place;
    const staying = new Set((await gitlinksOf(clone, to)).map(({ path }) => path));
    for (const { path } of await gitlinksOf(clone, from)) {
      if (!staying.has(path) && isRealFolder(dir, path)) await removeFolder(join(dir, path));
    }
  }

  /** Parents first. */
  private async list(tree: string, parent = this.place.clone, under = ''): Promise<Submodule[]> {
    const { root, dir } = this.place;
    const found: Submodule[] = [];
    for (const { commit, path: name } of await gitlinksOf(parent, tree)) {
      const path = `${under}${name}`;
      const id = digest(path, 16);
      const clone = submoduleClone(parent, commit);
      found.push({
        path,
        commit,
        id,
        files: clone && new WorkTree(clone, join(dir, path), join(root, 'submodules', id)),
      });
      if (clone) found.push(...(await this.list(commit, clone, `${path}/`)));
    }
    return found;
  }
}
