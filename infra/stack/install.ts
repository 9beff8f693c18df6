import { execFile } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UsageError } from '../../domain/errors';
import type { StackOptions } from './daemon';
import { withLock } from './lock';

const INSTALL_TIMEOUT_MS = 15 * 60_000;

/** One way to get a program into the home. */
export interface Source {
  title: string;
  /** Its folder under the home's programs/, and the way from there to the program's own folder. */
  folder: string;
  bin: string;
  /** Absent where this machine lacks it. */
  installer: string | undefined;
  args(dir: string): string[];
}

/** The `bin` folder of the first source that is installed already, or else of the first that can be. */
export async function install(options: StackOptions, sources: Source[], advice: string): Promise<string> {
  const dirOf = (source: Source): string => join(options.home.dir, 'programs', source.folder);
  const present = sources.find((source) => existsSync(markOf(dirOf(source))));
  if (present) return join(dirOf(present), present.bin);

  const failures = [];
  for (const source of sources) {
    const { installer } = source;
    if (!installer) continue;
    const dir = dirOf(source);
    try {
      await installOnce(dir, async () => {
        options.progress?.(`Installing ${source.title} into ${dir} (only once)`);
        await promisify(execFile)(installer, source.args(dir), { env: options.env, timeout: INSTALL_TIMEOUT_MS });
      });
      return join(dir, source.bin);
    } catch (error) {
      const lastLines = ((error as { stderr?: string }).stderr || messageOf(error)).trim().split('\n').slice(-3);
      failures.push(`Installing ${source.title} failed: ${lastLines.join(' ')}`);
    }
  }
  throw new UsageError([advice, ...failures].join('\n'));
}

/** conda writes the folder's path into the programs, so they cannot be made elsewhere and moved in when whole. */
function installOnce(dir: string, fill: () => Promise<void>): Promise<void> {
  return withLock(`${dir}.lock`, async () => {
    if (existsSync(markOf(dir))) return;
    rmSync(dir, { recursive: true, force: true });
    await fill();
    writeFileSync(markOf(dir), '');
  });
}

function markOf(dir: string): string {
  return join(dir, '.installed');
}
