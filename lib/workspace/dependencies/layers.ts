// Large folders of the cache are not copied into a workspace. Its sandbox shows them there, under its own changes.
import { randomUUID } from 'node:crypto';
import { lstatSync, readdirSync, renameSync } from 'node:fs';
import { link, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { quote } from '../../../domain/text/shell';
import { readRecord } from '../../../infra/save-file';
import { inFolder } from '../../sandbox/paths';
import type { CommandResult, Layer } from '../../sandbox/types';
import type { Fence } from '../fence';
import { removeLargeFolder } from '../files';
import { isRealFolder } from '../git/checkout-files';

/** A hard link to the file of the cache's entry. It tells the cache that the entry is in use, and ends with the workspace. */
const CLAIM = 'claim';

/** How a command fails that removes or moves a layer, or moves files between it and the checkout. */
export const MINDS_LAYERS = /\bEBUSY\b|\bEXDEV\b|resource busy|cross-device link/i;

type Recorded = Layer & { entryFile: string };

export class Layers {
  private readonly dir: string;
  private readonly file: string;
  private flattening = Promise.resolve();

  constructor(private readonly checkout: { root: string; scratchDir: string; fence: Fence }) {
    this.dir = join(checkout.root, 'layers');
    this.file = join(checkout.root, 'layers.json');
  }

  /** A command may have moved a layer's parent, and left a link in its place. */
  list(): Layer[] {
    return this.recorded().filter((layer) => this.isInPlace(layer));
  }

  /** Whether the cache has lost what they show. */
  areLost(): boolean {
    const inode = (file: string): number | undefined => lstatSync(file, { throwIfNoEntry: false })?.ino;
    return this.recorded().some(({ upper, entryFile }) => inode(join(dirname(upper), CLAIM)) !== inode(entryFile));
  }

  /** Whether each is still where it was put, and shows what it showed. */
  areWhole(): boolean {
    return !this.areLost() && this.list().length === this.recorded().length;
  }

  /** Returns the folder for files that differ from `lower`'s. */
  async add(at: string, lower: string, entryFile: string): Promise<string> {
    const own = join(this.dir, randomUUID().slice(0, 8));
    const layer = { at, lower, upper: join(own, 'upper'), work: join(own, 'work'), entryFile };
    for (const folder of [layer.upper, layer.work]) await mkdir(folder, { recursive: true });
    await link(entryFile, join(own, CLAIM));
    await this.save([...this.recorded(), layer]);
    await mkdir(at);
    return layer.upper;
  }

  async drop(): Promise<void> {
    if (this.recorded().length === 0) return;
    // The fence stops an attempt that has been replaced, before it removes anything.
    await this.save(this.recorded());
    await removeLargeFolder(...this.list().map(({ at }) => at));
    await this.save([]);
    await removeLargeFolder(this.dir);
  }

  /** Puts a copy in the place of each. `run` makes it in the sandbox, whose jobs go on and then see the copy. */
  flatten(which: (layer: Layer) => boolean, run: (command: string) => Promise<CommandResult>): Promise<void> {
    const flatten = async (): Promise<void> => {
      for (const layer of this.list().filter(which)) {
        const copy = join(this.checkout.scratchDir, `copy-${randomUUID()}`);
        // A running job may remove a file in between, which is no reason to stop.
        const { exitCode, output } = await run(`LC_ALL=C cp -a ${quote(layer.at)} ${quote(copy)}`);
        if (exitCode !== 0 && !/^(.*No such file or directory\n?)+$/.test(output)) {
          throw new Error(`The dependencies could not be copied:\n${output}`);
        }
        inFolder(layer.at, {}, (folder, name) => {
          if (readdirSync(join(folder, name)).length > 0) renameSync(join(folder, name), `${copy}-old`);
          renameSync(copy, join(folder, name));
        });
        await this.save(this.recorded().filter(({ at }) => at !== layer.at));
        await rm(join(dirname(layer.upper), CLAIM));
      }
    };
    return (this.flattening = this.flattening.then(flatten, flatten));
  }

  private isInPlace({ at }: Layer): boolean {
    return isRealFolder(this.checkout.root, at.slice(this.checkout.root.length + 1));
  }

  private recorded(): Recorded[] {
    return readRecord<Recorded[]>(this.file) ?? [];
  }

  private save(layers: Recorded[]): Promise<void> {
    return this.checkout.fence.write(this.file, JSON.stringify(layers));
  }
}
