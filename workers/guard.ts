import { spawn } from 'node:child_process';
import type { Env } from '../domain/config';
import { builtFile } from '../infra/stack/build';

/** All that it takes to start the worker again as it was. */
export interface Will {
  pid: number;
  homeDir: string;
  configFile?: string;
  /** With the keys that commands have handed over, which are on no disk. */
  env: Env;
  writtenAt: number;
}

/** Keeps the last line that it is sent. When the worker's end closes the pipe, a line that is not empty is acted on. */
const SCRIPT = 'while IFS= read -r line; do will=$line; done; [ -z "$will" ] || printf %s "$will" | "$@"';

/**
 * A shell that waits beside a background worker, and starts another if that one ends unasked. No handler in the worker
 * can do this: Node aborts on some errors, and the kernel kills without a word when memory runs out.
 */
export class Guard {
  private readonly pipe: NodeJS.WritableStream;

  constructor(private readonly worker: Pick<Will, 'homeDir' | 'configFile'>) {
    const command = ['-c', SCRIPT, 'septet-guard', process.execPath, builtFile('workers/revive.js')];
    const shell = spawn('/bin/sh', command, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    // A worker without a guard is still a worker.
    shell.on('error', () => undefined).unref();
    this.pipe = shell.stdin.on('error', () => undefined);
  }

  remember(env: Env): void {
    const will: Will = { ...this.worker, pid: process.pid, env, writtenAt: Date.now() };
    this.pipe.write(`${JSON.stringify(will)}\n`);
  }

  dismiss(): void {
    if (this.pipe.writable) this.pipe.end('\n');
  }
}
