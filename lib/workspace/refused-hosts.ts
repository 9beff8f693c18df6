// An install often goes on without what it could not fetch, and then the tests fail for no reason that they can name.
import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CommandResult } from '../sandbox/types';

const FILE = 'refused-hosts';
const MAX_NAMED = 10;

export async function noteRefused(areaDir: string, result: CommandResult): Promise<CommandResult> {
  if (result.refused) await appendFile(join(areaDir, FILE), `${result.refused.join('\n')}\n`);
  return result;
}

/** One for each host that an install of this work area was refused, and that the person has not allowed since. */
export async function refusedWarnings(areaDir: string, allowed: string[]): Promise<string[]> {
  const noted = await readFile(join(areaDir, FILE), 'utf8').catch(() => '');
  const hosts = [...new Set(noted.split('\n'))].filter((host) => host && !allowed.includes(host));
  return hosts
    .slice(0, MAX_NAMED)
    .map((host) => `An install was refused ${host}. If it should reach that, add it to hosts in the repos entry.`);
}
