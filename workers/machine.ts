// What `septet init` and `septet doctor` need to know from the activities' side.
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gateCommands } from '../activities/gate/commands';
import { programsNeeded, toolchainWarnings } from '../activities/gate/pins';
import { findProgram } from '../activities/jobs/environment';
import { openSite, removeSite } from '../activities/workspace/site';
import type { Config, Env } from '../domain/config';
import type { GateCommands } from '../domain/gate';
import { inspectSource } from '../infra/git';
import type { Home } from '../infra/home';

export { isConfined } from '../activities/jobs/sandbox';

/** The gate that a run on `folder` would start with. Nothing of the repository is run. */
export async function detectGate(
  folder: string,
  setting: { config: Config; env: Env; home: Home },
): Promise<{
  repo: string;
  commands: GateCommands;
  programs: { found: string[]; missing: string[] };
  warnings: string[];
}> {
  const { source, commit } = await inspectSource(folder);
  const dir = await mkdtemp(join(tmpdir(), 'septet-init-'));
  try {
    const site = await openSite({ ...setting, dir, source, commit });
    const [commands, warnings] = await Promise.all([gateCommands(site, site.base), toolchainWarnings(site, site.base)]);
    const needed = programsNeeded(commands);
    const programs = { found: needed.filter(findProgram), missing: needed.filter((name) => !findProgram(name)) };
    return { repo: source, commands, programs, warnings };
  } finally {
    await removeSite(dir);
  }
}
