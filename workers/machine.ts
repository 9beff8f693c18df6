// What `septet init` and `septet doctor` need to know from the activities' side.
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gateCommands } from '../activities/gate/commands';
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
): Promise<{ repo: string; commands: GateCommands }> {
  const { source, commit } = await inspectSource(folder);
  const dir = await mkdtemp(join(tmpdir(), 'septet-init-'));
  try {
    const site = await openSite({ ...setting, dir, source, commit });
    return { repo: source, commands: await gateCommands(site, site.base) };
  } finally {
    await removeSite(dir);
  }
}
