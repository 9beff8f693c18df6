import { commandTimeoutMs } from '../../domain/gate/gate';
import { isGitUrl } from '../../infra/git';
import { digest } from '../../infra/hash';
import { builtFile } from '../../infra/stack/build';
import { closeSandbox, openSandbox } from '../sandbox/sandbox';
import { toolsetPaths } from '../sandbox/toolchains';
import type { CommandResult, Sandbox, SandboxSpec } from '../sandbox/types';
import { workspaceEnv } from './dependencies/env';
import { keyPaths } from './git/signing';
import { borrowedPaths } from './git/submodules';
import type { WorkspaceParts } from './parts';
import { noteRefused } from './refused-hosts';
import { closeSandboxesUnder, sandboxDir } from './sandboxes';
import { hookRepositories } from './saved-hooks';
import { dropServices, endEarlier, openWithServices } from './services/services';

/**
 * The sandboxes of one workspace. Only those of `setup` and `install` reach package hosts. The seat's
 * lasting one, and the one for each run of the commit hooks, have services of their own.
 */
export class Commands {
  readonly timeoutMs: number;

  constructor(private readonly parts: WorkspaceParts) {
    this.timeoutMs = commandTimeoutMs(parts.commands);
  }

  open(): Promise<Sandbox> {
    return openWithServices(this.parts, 'commands', this.spec('commands'));
  }

  openForHooks(): Promise<Sandbox> {
    const spec = this.spec('hooks');
    return openWithServices(this.parts, 'hooks', {
      ...spec,
      readable: [...spec.readable, this.parts.checkout.hooksDir],
    });
  }

  async endHooks(): Promise<void> {
    await closeSandbox(sandboxDir(this.parts.jobsDir, 'hooks'), this.parts.epoch);
    await dropServices(this.parts, 'hooks');
  }

  async setup(command: string, signal: AbortSignal): Promise<CommandResult> {
    signal.throwIfAborted();
    const spec = this.networkSpec('setup');
    await endEarlier(spec);
    const sandbox = await openSandbox(spec);
    try {
      const result = await sandbox.run({ command, timeoutMs: this.timeoutMs, signal });
      if (result.ending === 'lost' || result.ending === 'stopped') throw new Error('The setup command was cut off.');
      return await noteRefused(this.parts.area.dir, result);
    } finally {
      await sandbox.close();
    }
  }

  /** An install whose wait is abandoned goes on, for a retry to find by its id. */
  async install(command: { id: string; command: string; signal?: AbortSignal }): Promise<CommandResult> {
    const purpose = `install-${digest(command.id, 12)}`;
    const sandbox = await openSandbox(this.networkSpec(purpose));
    try {
      const result = await sandbox.run({ ...command, timeoutMs: this.timeoutMs });
      await sandbox.close();
      return await noteRefused(this.parts.area.dir, result);
    } finally {
      sandbox.detach();
    }
  }

  async stop(): Promise<void> {
    const { jobsDir, epoch, checkout } = this.parts;
    await closeSandboxesUnder(jobsDir, epoch);
    if (checkout.fence.superseded) return;
    await Promise.all([dropServices(this.parts, 'commands'), dropServices(this.parts, 'hooks')]);
  }

  private networkSpec(purpose: string): SandboxSpec {
    const spec = this.spec(purpose);
    const network = spec.network === 'host' ? 'host' : 'setup';
    const { clone, viewDir, scratchDir } = this.parts.checkout;
    // Installs do not write git's folder: the hooks that some put there would run at a seat's every trial commit.
    const readable = [...spec.readable, viewDir, hookRepositories(clone)];
    const { hosts, setupEnv } = this.parts.repoSettings;
    return { ...spec, network, hosts, readable, writable: [scratchDir], env: { ...spec.env, ...setupEnv } };
  }

  private spec(purpose: string): SandboxSpec {
    const { area, home, repoSettings, checkout, jobsDir, epoch, endsWithCaller } = this.parts;
    return {
      dir: checkout.dir,
      stateDir: sandboxDir(jobsDir, purpose),
      ...area.config.sandbox,
      env: workspaceEnv(checkout, this.parts.commands, repoSettings.env),
      searchPaths: toolsetPaths(area.config, area.env),
      readable: borrowedPaths(checkout.clone),
      writable: [checkout.scratchDir, checkout.viewDir],
      layers: () => this.parts.layers.list(),
      moved: this.parts.moved,
      // Septet may be installed among the toolchains, and its evaluation tasks hold their hidden tests.
      hidden: [
        home.dir,
        area.dir,
        builtFile('../eval'),
        ...(isGitUrl(area.source) ? [] : [area.source]),
        ...keyPaths(checkout.clone),
      ],
      secrets: repoSettings.secrets,
      epoch,
      endsWithCaller,
    };
  }
}
