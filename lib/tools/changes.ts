import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { ToolError } from '../../domain/errors';
import { readBytes, resolveEntry, resolveFile } from './files';

export interface Change {
  file: string;
  /** For a file that has moved, what it held in its old place. */
  before?: Buffer;
  /** Absent when it is removed. */
  after?: Buffer;
  mode?: number;
}

/** What one call would make of the workspace's files. It changes nothing, and reads see its own earlier changes. */
export class Changes {
  private readonly byFile = new Map<string, Change>();

  constructor(private readonly dir: string) {}

  read(path: string): Buffer | undefined {
    return this.at(path).after;
  }

  /** What the file holds, or held until this call removed it. */
  latest(path: string): Buffer | undefined {
    const { before, after } = this.at(path);
    return after ?? before;
  }

  write(path: string, bytes: Buffer): void {
    const change = this.at(path);
    this.byFile.set(change.file, { ...change, after: bytes });
  }

  /** Of a link, the link goes, and not what it points to. */
  remove(path: string): void {
    const file = resolveEntry(this.dir, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    const known = this.byFile.get(file);
    if (known ? !known.after : !stats) throw new ToolError(`There is no file ${path}.`);
    if (stats?.isDirectory()) throw new ToolError(`${path} is a folder. Remove it with a command.`);
    this.byFile.set(file, { ...known, file, after: undefined });
  }

  move(path: string, to: string): void {
    const [from, target] = [this.at(path), this.at(to)];
    if (from.file === target.file) return;
    if (from.file !== resolveEntry(this.dir, path)) throw new ToolError(`${path} is a link. Move it with a command.`);
    if (!from.after) throw new ToolError(`There is no file ${path}.`);
    if (target.after) throw new ToolError(`${to} exists already. To replace it, delete it first.`);
    this.byFile.set(target.file, { ...from, file: target.file }).set(from.file, { file: from.file });
  }

  /** Removals come last, so that a file that moves is never in neither place. */
  list(): Change[] {
    const changes = [...this.byFile.values()];
    for (const { file } of changes) {
      for (let folder = dirname(file); folder !== '/'; folder = dirname(folder)) {
        if (this.byFile.has(folder)) throw new ToolError('One path is given both as a file and as a folder.');
      }
    }
    return changes.sort((a, b) => Number(!a.after) - Number(!b.after));
  }

  private at(path: string): Change {
    const entry = resolveEntry(this.dir, path);
    const file = this.byFile.has(entry) ? entry : resolveFile(this.dir, path);
    const known = this.byFile.get(file);
    if (known?.after) return known;
    // A file that is removed and made anew is replaced, and keeps its mode.
    const isFile = !known || lstatSync(file, { throwIfNoEntry: false })?.isFile();
    const found = isFile ? readBytes(file, path) : undefined;
    return { file, before: found?.bytes, after: known ? undefined : found?.bytes, mode: found?.mode };
  }
}
