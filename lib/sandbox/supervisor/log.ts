import { closeSync, openSync, readdirSync, readSync, rmSync, statSync, writeSync } from 'node:fs';
import { basename, dirname } from 'node:path';

const SEGMENT_BYTES = 1024 * 1024;
const HEAD_SEGMENTS = 2;
const TAIL_SEGMENTS = 8;

/** A stretch of the output, in bytes from its start. */
export interface Range {
  from: number;
  to: number;
}

/** A command's output, in the files `path`, `path.1`, `path.2`… Past 10 MB the middle is dropped. */
export class Log {
  private open?: number;
  private length = 0;

  constructor(private readonly path: string) {}

  /** The log as an earlier supervisor left it. */
  static recover(path: string): Log {
    const log = new Log(path);
    const name = basename(path);
    const segments = readdirSync(dirname(path))
      .filter((file) => file === name || file.startsWith(`${name}.`))
      .map((file) => Number(file.slice(name.length + 1)))
      .filter(Number.isInteger);
    const last = Math.max(...segments);
    if (segments.length > 0) log.length = last * SEGMENT_BYTES + statSync(log.file(last)).size;
    return log;
  }

  get bytes(): number {
    return this.length;
  }

  /** What is still on disk: everything, or the head and the tail. */
  get kept(): Range[] {
    const firstOfTail = Math.ceil(this.length / SEGMENT_BYTES) - TAIL_SEGMENTS;
    if (firstOfTail <= HEAD_SEGMENTS) return [{ from: 0, to: this.length }];
    return [
      { from: 0, to: HEAD_SEGMENTS * SEGMENT_BYTES },
      { from: firstOfTail * SEGMENT_BYTES, to: this.length },
    ];
  }

  append(text: string): void {
    const size = Buffer.byteLength(text);
    // Writing a string as it is leaves no buffer behind, which keeps memory flat under a flood.
    if (size > 0 && size <= this.room()) return this.advance(writeSync(this.segment(), text));
    let rest = Buffer.from(text);
    while (rest.length > 0) {
      const written = writeSync(this.segment(), rest.subarray(0, this.room()));
      this.advance(written);
      rest = rest.subarray(written);
    }
  }

  /** Reads within what is `kept`, and leaves out a character that either end would cut. */
  read({ from, to }: Range): Range & { text: string } {
    const limit = this.kept.find((range) => from < range.to)?.to ?? from;
    const bytes = this.readBytes(from, Math.min(to + 1, limit));
    const continues = (at: number): boolean => ((bytes[at] ?? 0) & 0xc0) === 0x80;
    let start = 0;
    let end = Math.min(to - from, bytes.length);
    while (start < end && continues(start)) start++;
    while (end > start && continues(end)) end--;
    return { from: from + start, to: from + end, text: bytes.toString('utf8', start, end) };
  }

  close(): void {
    if (this.open !== undefined) closeSync(this.open);
    this.open = undefined;
  }

  private readBytes(from: number, to: number): Buffer {
    const bytes = Buffer.alloc(Math.max(0, to - from));
    for (let at = from; at < to; at += SEGMENT_BYTES - (at % SEGMENT_BYTES)) {
      const file = openSync(this.file(Math.floor(at / SEGMENT_BYTES)), 'r');
      readSync(file, bytes, at - from, to - at, at % SEGMENT_BYTES);
      closeSync(file);
    }
    return bytes;
  }

  private room(): number {
    return SEGMENT_BYTES - (this.length % SEGMENT_BYTES);
  }

  private advance(written: number): void {
    this.length += written;
    if (this.length % SEGMENT_BYTES === 0) this.close();
  }

  private segment(): number {
    if (this.open !== undefined) return this.open;
    const index = Math.floor(this.length / SEGMENT_BYTES);
    if (index - TAIL_SEGMENTS >= HEAD_SEGMENTS) rmSync(this.file(index - TAIL_SEGMENTS), { force: true });
    return (this.open = openSync(this.file(index), this.length % SEGMENT_BYTES === 0 ? 'w' : 'a'));
  }

  private file(index: number): string {
    return index === 0 ? this.path : `${this.path}.${index}`;
  }
}
