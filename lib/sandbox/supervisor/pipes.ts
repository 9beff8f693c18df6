import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { join } from 'node:path';

const BATCH = 8;
/** More than a pipe holds, so that a child that goes on printing cannot prolong the drain. */
const DRAIN_READS = 32;
const buffer = Buffer.alloc(64 * 1024);

export interface Pipe {
  name: string;
  /** Lets go of the writing end, once the command has it. Until then a pipe with no writer would look ended. */
  handOver(): void;
  /** Delivers at once what has been written so far. */
  drain(): void;
}

export interface PipeReader {
  /** The chunk is valid only during the call. */
  onData(chunk: Buffer): void;
  /** No process holds the pipe any more. */
  onEnd(): void;
}

/** Named pipes carry output out of the sandbox. Unlike Node's own, they let a command open /dev/stderr. */
export class Pipes {
  private readonly free: string[] = [];
  private made = 0;

  constructor(private readonly dir: string) {
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir);
    this.makeMore();
  }

  open({ onData, onEnd }: PipeReader): Pipe {
    const name = this.free.pop() ?? this.makeMore().pop()!;
    const fd = openSync(join(this.dir, name), constants.O_RDONLY | constants.O_NONBLOCK);
    const writer = openSync(join(this.dir, name), constants.O_WRONLY);
    const onread = { buffer, callback: (size: number) => onData(buffer.subarray(0, size)) };
    const socket = new Socket({ fd, readable: true, writable: false, onread } as SocketConstructorOpts);
    socket.on('error', () => socket.destroy());
    socket.on('close', () => {
      this.free.push(name);
      onEnd();
    });
    socket.resume();

    const drain = (): void => {
      for (let reads = 0; reads < DRAIN_READS && !socket.destroyed; reads++) {
        const size = readWaiting(fd);
        if (size === undefined) return;
        if (size === 0) socket.destroy();
        else onread.callback(size);
      }
    };
    return { name, drain, handOver: () => closeSync(writer) };
  }

  private makeMore(): string[] {
    const names = Array.from({ length: BATCH }, () => String(this.made++));
    execFileSync('mkfifo', names, { cwd: this.dir });
    this.free.push(...names);
    return this.free;
  }
}

function readWaiting(fd: number): number | undefined {
  try {
    return readSync(fd, buffer);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return undefined;
    throw error;
  }
}
