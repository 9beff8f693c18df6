import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify, isRunning } from './processes';

/**
 * Runs `work` while no other caller, in any process, holds the lock at `path`.
 *
 * The lock is a folder with one file, named after its holder. Renaming a folder onto another succeeds only while that
 * one is empty, and a dead holder's file is removed by its own name, so a takeover cannot evict a living holder.
 * Nothing expires by the clock: a slow install keeps its lock, and a killed command frees it at once.
 */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const { pid, birth } = identify(process.pid);
  const holder = `${pid}_${birth}_${randomBytes(4).toString('hex')}`;
  while (!(evictDeadHolders(path) && claim(path, holder))) await sleep(30);
  try {
    return await work();
  } finally {
    rmSync(join(path, holder), { force: true });
  }
}

/** Returns whether the lock is free afterwards. */
function evictDeadHolders(path: string): boolean {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  for (const holder of readdirSync(path)) {
    const [pid, birth = ''] = holder.split('_');
    if (isRunning({ pid: Number(pid), birth })) return false;
    rmSync(join(path, holder), { force: true, recursive: true });
  }
  return true;
}

function claim(path: string, holder: string): boolean {
  const offer = `${path}.${holder}`;
  mkdirSync(offer);
  try {
    writeFileSync(join(offer, holder), '');
    renameSync(offer, path);
    return true;
  } catch (error) {
    rmSync(offer, { recursive: true });
    if (['ENOTEMPTY', 'EEXIST'].includes((error as NodeJS.ErrnoException).code ?? '')) return false;
    throw error;
  }
}
