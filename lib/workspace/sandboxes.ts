import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { closeSandbox } from '../sandbox/sandbox';

const PREFIX = 'sandbox-';

/** Where one of a workspace's sandboxes keeps its jobs. The name is how `closeSandboxesUnder` finds it again. */
export function sandboxDir(jobsDir: string, purpose: string): string {
  return join(jobsDir, `${PREFIX}${purpose}`);
}

/** Closes sandboxes whoever opened them, a worker that has died included, but none of an attempt after `epoch`. */
export async function closeSandboxesUnder(dir: string, epoch?: number): Promise<void> {
  const entries = existsSync(dir) ? await readdir(dir, { withFileTypes: true }) : [];
  await Promise.all(
    entries
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => (name.startsWith(PREFIX) ? closeSandbox : closeSandboxesUnder)(join(dir, name), epoch)),
  );
}
