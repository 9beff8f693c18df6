// A home keeps two logs of each process, and a worker that dies is started again. A campaign must miss neither.
import { closeSync, fstatSync, mkdirSync, openSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../infra/home';
import { isRunning, type ProcessId } from '../infra/stack/processes';
import { workerDaemon } from '../infra/stack/worker';

const LOOK_MS = 200;

export class Witness {
  /** Of workers that the harness did not end. */
  readonly deaths: string[] = [];
  /** By inode. An open file outlasts its name. */
  private readonly logs = new Map<number, { name: string; file: number }>();
  private readonly ended = new Set<number>();
  private worker?: ProcessId;
  private readonly timer = setInterval(() => this.look(), LOOK_MS).unref();

  constructor(private readonly home: Home) {}

  expectEnd(pid: number): void {
    this.ended.add(pid);
  }

  /** Writes every log that there has been to `dir`, numbered in the order of their starts. */
  close(dir: string): void {
    clearInterval(this.timer);
    this.look();
    mkdirSync(dir, { recursive: true });
    for (const [at, { name, file }] of [...this.logs.values()].entries()) {
      writeFileSync(join(dir, `${String(at + 1).padStart(3, '0')}-${name}`), readFileSync(file));
      closeSync(file);
    }
  }

  private look(): void {
    const { worker } = this;
    if (worker && !this.ended.has(worker.pid) && !isRunning(worker)) {
      this.ended.add(worker.pid);
      this.deaths.push(`The worker ${worker.pid} had ended by itself at ${new Date().toISOString()}.`);
    }
    try {
      this.worker = workerDaemon(this.home).last();
      const dir = join(this.home.dir, 'logs');
      for (const name of readdirSync(dir).filter((name) => !this.logs.has(statSync(join(dir, name)).ino))) {
        const file = openSync(join(dir, name), 'r');
        this.logs.set(fstatSync(file).ino, { name, file });
      }
    } catch {
      // There is no log yet, or one is being renamed. The next look finds it.
    }
  }
}
