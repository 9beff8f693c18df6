import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Config, Env } from '../../../domain/config';
import type { GateCommands } from '../../../domain/gate/gate';
import { inspectSource } from '../../../infra/git';
import type { Home } from '../../../infra/home';
import { findProgram } from '../../../infra/path-search';
import { gateCommands } from '../../../lib/gate/commands';
import { programsNeeded, toolchainWarnings } from '../../../lib/gate/pins';
import { openWorkArea, removeWorkArea } from '../../../lib/workspace/work-area';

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
    const area = await openWorkArea({ ...setting, dir, source, commit, forModels: false });
    const [commands, warnings] = await Promise.all([gateCommands(area, area.base), toolchainWarnings(area, area.base)]);
    const needed = programsNeeded(commands);
    const programs = {
      found: needed.filter((name) => findProgram(name)),
      missing: needed.filter((name) => !findProgram(name)),
    };
    return { repo: source, commands, programs, warnings };
  } finally {
    await removeWorkArea(dir);
  }
}
