import { commandTimeoutMs } from '../../domain/gate/gate';
import { isGitUrl } from '../../infra/git';
import { digest } from '../../infra/hash';
import { builtFile } from '../../infra/stack/build';
import { closeSandbox, openSandbox } from '../sandbox/sandbox';
import { toolsetPaths } from '../sandbox/toolchains';
import type { CommandResult, Sandbox, SandboxSpec } from '../sandbox/types';
import { workspaceEnv } from './dependencies/provide';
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

  /** Tools such as lint-staged find git's folder by themselves and write to it, so here it is writable. */
  openForHooks(): Promise<Sandbox> {
    const { viewDir, hooksDir } = this.parts.checkout;
    const spec = this.spec('hooks');
    return openWithServices(this.parts, 'hooks', {
      ...spec,
      readable: [...spec.readable.filter((path) => path !== viewDir), hooksDir],
      writable: [...spec.writable, viewDir],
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
    const readable = [...spec.readable, hookRepositories(this.parts.checkout.clone)];
    const { hosts, setupEnv } = this.parts.repoSettings;
    return { ...spec, network, hosts, readable, env: { ...spec.env, ...setupEnv } };
  }

  private spec(purpose: string): SandboxSpec {
    const { area, home, repoSettings, checkout, jobsDir, epoch, endsWithCaller } = this.parts;
    return {
      dir: checkout.dir,
      stateDir: sandboxDir(jobsDir, purpose),
      ...area.config.sandbox,
      env: workspaceEnv(checkout, this.parts.commands, repoSettings.env),
      searchPaths: toolsetPaths(area.config, area.env),
      readable: [checkout.viewDir, ...borrowedPaths(checkout.clone)],
      writable: [checkout.scratchDir],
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
