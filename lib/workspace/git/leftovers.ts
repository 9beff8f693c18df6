import { appendFileSync, existsSync, lstatSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { unlessFails } from '../../../domain/errors';
import { readRecord } from '../../../infra/save-file';
import type { Layer } from '../../sandbox/types';
import type { Fence } from '../fence';
import { listCheckout } from './checkout-files';
import { MARKERS, outside } from './staging';

/**
 * What `setup` added to a checkout, and so stays out of commits: a file until somebody changes it, and a folder with
 * all that commands put there later, since builds and tests go on writing to it. A seat's own files are claimed.
 */
export class Leftovers {
  private readonly file: string;
  private readonly claimsFile: string;

  constructor(private readonly checkout: { root: string; dir: string; fence: Fence }) {
    this.file = join(checkout.root, 'leftovers.json');
    this.claimsFile = join(checkout.root, 'claims');
  }

  async noteThoseOf<T>(install: () => Promise<T>, untracked: () => Promise<string[]>): Promise<T> {
    const { root, fence } = this.checkout;
    const beforeFile = join(root, 'before-setup.json');
    // An attempt that was cut off has already added some, so the first attempt's list is the one that counts.
    const before = readRecord<string[]>(beforeFile) ?? (await untracked());
    await fence.write(beforeFile, JSON.stringify(before));
    const result = await install();
    const known = new Set(before);
    const added = (await untracked()).filter((path) => !known.has(path));
    const stamps = added.map((path) => [path, path.endsWith('/') ? String(Date.now()) : this.stamp(path)] as const);
    await fence.write(this.file, JSON.stringify({ ...this.stamps(), ...Object.fromEntries(stamps) }));
    await rm(beforeFile, { force: true });
    return result;
  }

  claim(paths: string[]): void {
    appendFileSync(this.claimsFile, paths.map((path) => `${path}\0`).join(''));
  }

  /** Tells whether a path is one. A folder that holds a claimed file is not. */
  matcher(): (path: string) => boolean {
    const stamps = Object.entries(this.stamps());
    const isOutside = outside(
      stamps.flatMap(([path, was]) => (path.endsWith('/') || was === this.stamp(path) ? path : [])),
    );
    const claimed = existsSync(this.claimsFile) ? readFileSync(this.claimsFile, 'utf8').split('\0') : [];
    const own = new Set(claimed.filter((path) => !isOutside(path) && existsSync(join(this.checkout.dir, path))));
    const holdsOwn = (path: string): boolean => path.endsWith('/') && [...own].some((each) => each.startsWith(path));
    return (path) => !isOutside(path) && !own.has(path) && !holdsOwn(path);
  }

  /** Of these leftovers, and of those that only commands see, the ones written since setup. The newest come first. */
  writtenLater(paths: string[], layers: Layer[]): string[] {
    const { dir } = this.checkout;
    const files = paths.map((path) => ({ path, file: join(dir, path) }));
    const stamps = this.stamps();
    for (const { at, lower, upper } of layers) {
      const folder = `${relative(dir, at)}/`;
      if (!stamps[folder] || MARKERS.some((name) => existsSync(join(lower, name)))) continue;
      files.push(...listCheckout(upper, () => true).map((name) => ({ path: folder + name, file: join(upper, name) })));
    }
    const folders = Object.keys(stamps).filter((path) => path.endsWith('/'));
    const later = files.flatMap(({ path, file }) => {
      const stats = unlessFails(() => lstatSync(file));
      // 0.1.0 noted no time, and nothing is later than NaN.
      const since = Number(stamps[folders.find((folder) => path.startsWith(folder)) ?? '']);
      // A file that is moved there keeps its mtime.
      const isLater = stats && (stats.isFile() || stats.isSymbolicLink()) && Math.floor(stats.ctimeMs) > since;
      return isLater ? { path, time: stats.mtimeMs } : [];
    });
    return later.sort((a, b) => b.time - a.time).map(({ path }) => path);
  }

  /** For a file its size and time, and for a folder when setup ended. */
  private stamps(): Record<string, string> {
    return readRecord<Record<string, string>>(this.file) ?? {};
  }

  private stamp(path: string): string {
    const stats = lstatSync(join(this.checkout.dir, path), { throwIfNoEntry: false });
    return `${stats?.size} ${stats?.mtimeMs}`;
  }
}
