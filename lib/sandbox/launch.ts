import { randomBytes } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { findProgram } from '../../infra/path-search';
import { capsOf } from './caps';
import type { Backend } from './confinement/backend';
import { cleanEnvironment } from './environment';
import { planProxy } from './network/plan';
import type { Launch } from './protocol';
import { certificatesNamedIn, publicSettings } from './settings';
import { toolchainPaths } from './toolchains';
import type { SandboxSpec } from './types';

/** Without a back end, commands run unconfined. */
export async function planLaunch(spec: SandboxSpec, backend?: Backend): Promise<Launch> {
  const shell = findProgram('bash');
  if (!shell) throw new UsageError('Septet runs commands with bash, which is not on the PATH. Install bash.');
  const env = { ...cleanEnvironment(), SHELL: shell, ...spec.env };
  const pipes = join(realpathSync(spec.stateDir), 'pipes');
  const { dir, endsWithCaller = false } = spec;
  const launch = { dir, shell, owner: randomBytes(12).toString('hex'), env, pipes, caps: capsOf(spec), endsWithCaller };
  if (!backend) return launch;
  if (dir === '/') throw new UsageError('Commands cannot be confined to /. Start Septet in a project folder.');

  const settings = publicSettings();
  const toolchains = [...toolchainPaths(env, spec.searchPaths), ...[...settings.values()].flatMap(certificatesNamedIn)];
  const { proxy, ...inside } =
    spec.network === 'setup'
      ? await planProxy({ spec, env, settings, folder: backend.ownFolder(spec) })
      : { proxy: undefined, env, files: settings };
  const registryPorts = proxy?.loopbackPorts ?? [];
  return { ...launch, proxy, ...(await backend.confine({ spec, pipes, toolchains, registryPorts, ...inside })) };
}
