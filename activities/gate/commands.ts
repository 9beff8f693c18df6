import { z } from 'zod';
import { GateCommands } from '../../domain/gate';
import { parseYaml } from '../../infra/config';
import type { Site } from '../workspace/types';
import { detectCommands } from './detect';

const RepositoryFile = z.strictObject({ gate: GateCommands.default({}) });

/** The operator's `gate`, over the commit's septet.yaml, over what its files show. Each key stands alone. */
export async function gateCommands(site: Site, commit: string): Promise<GateCommands> {
  const [detected, written] = await Promise.all([
    detectCommands(site.repository, commit),
    writtenCommands(site, commit),
  ]);
  return { ...detected, ...written };
}

export async function writtenCommands({ repository, config }: Site, commit: string): Promise<GateCommands> {
  const file = await repository.readFile(commit, 'septet.yaml');
  return { ...(file && parseYaml(file.toString(), RepositoryFile, 'septet.yaml').gate), ...config.gate };
}
