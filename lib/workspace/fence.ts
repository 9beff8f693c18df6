import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { removeFolder, temporaryBeside } from './files';

/**
 * One attempt's hold on a checkout. A worker can freeze between any check and the change that follows it, so checking
 * is not enough: each change starts from a draft in the attempt's own folder, which a later attempt takes away.
 */
export class Fence {
  private readonly epochsDir: string;
  private readonly dir: string;

  constructor(
    root: string,
    private readonly epoch: number,
  ) {
    this.epochsDir = join(root, 'epochs');
    this.dir = join(this.epochsDir, String(epoch));
  }

  get superseded(): boolean {
    return this.epochs().some((epoch) => epoch > this.epoch);
  }

  async raise(): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    for (const earlier of this.epochs().filter((epoch) => epoch < this.epoch)) {
      const [dir, doomed] = [join(this.epochsDir, String(earlier)), temporaryBeside(this.epochsDir)];
      await rename(dir, doomed).catch((error: unknown) => (existsSync(dir) ? Promise.reject(error) : undefined));
      await removeFolder(doomed);
    }
  }

  /** A path that nothing can be written to once the attempt is superseded. */
  draft(): string {
    return join(this.dir, randomUUID());
  }

  /** The file appears whole or not at all. */
  async write(file: string, content: string): Promise<void> {
    const draft = this.draft();
    await writeFile(draft, content);
    await mkdir(dirname(file), { recursive: true });
    await rename(draft, file);
  }

  private epochs(): number[] {
    return existsSync(this.epochsDir) ? readdirSync(this.epochsDir).map(Number) : [];
  }
}
