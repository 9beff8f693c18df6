// A small filesystem for the home, so that filling it touches no other.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { statfsSync } from 'node:fs';

const INSIDE = 'SEPTET_CHAOS_OWN_MOUNTS';
const ROOMY = 2 ** 31;

/** Starts this program again with mounts of its own, which end with it, and returns its exit code. Inside, nothing. */
export async function withOwnMounts(): Promise<number | undefined> {
  if (process.env[INSIDE]) return undefined;
  const options = process.getuid() === 0 ? ['--mount'] : ['--mount', '--map-root-user'];
  if (spawnSync('unshare', [...options, 'true']).status !== 0) {
    throw new Error('The fault fill-disk needs unshare and a mount namespace. Name the others with --faults.');
  }
  const child = spawn('unshare', [...options, process.execPath, ...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, [INSIDE]: '1' },
    stdio: 'inherit',
  });
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.on(name, () => child.kill(name));
  const [code] = await once(child, 'exit');
  return code ?? 2;
}

export class Disk {
  full = false;

  constructor(private readonly dir: string) {
    if (!process.env[INSIDE]) throw new Error('The disk is mounted only in a namespace of its own.');
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${ROOMY}`, 'septet-chaos', dir]);
  }

  /** Shrinks it to what it holds, which takes no memory. That is refused if something was written meanwhile. */
  fill(): void {
    for (let slack = 0; !this.full && slack < 1000; slack++) {
      const { blocks, bfree, bsize } = statfsSync(this.dir);
      this.full = this.resize((blocks - bfree + slack) * bsize);
    }
    if (!this.full) throw new Error('The disk could not be filled.');
  }

  free(): void {
    this.full = !this.resize(ROOMY);
  }

  unmount(): void {
    execFileSync('umount', ['--lazy', this.dir]);
  }

  private resize(bytes: number): boolean {
    return spawnSync('mount', ['--options-mode=ignore', '-o', `remount,size=${bytes}`, this.dir]).status === 0;
  }
}
