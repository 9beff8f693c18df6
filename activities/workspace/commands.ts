import { builtFile } from '../../infra/stack/build';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { commandTimeoutMs } from '../../domain/gate';
import { isGitUrl } from '../../infra/git';
import { closeSandbox, openSandbox } from '../jobs/sandbox';
import { toolsetPaths } from '../jobs/toolchains';
import type { CommandResult, Sandbox, SandboxSpec } from '../jobs/types';
import { workspaceEnv } from './dependencies';
import { readRecord, removeFolder, writeAtomically } from './files';
import { DatabaseFailure, databasePaths, databaseUrl, planDatabase, startDatabase, type Database } from './postgres';
import { closeSandboxesUnder, sandboxDir } from './sandboxes';
import { borrowedPaths } from './submodules';
import type { WorkspaceParts } from './workspace';

/** A lasting sandbox for the seat, and one for each run of the commit hooks. Each has services of its own. */
type Purpose = 'commands' | 'hooks';

/** The sandboxes of one workspace. Only those of `setup` and `install` have the network. */
export class Commands {
  readonly timeoutMs: number;

  constructor(private readonly parts: WorkspaceParts) {
    this.timeoutMs = commandTimeoutMs(parts.commands);
  }

  open(): Promise<Sandbox> {
    return this.withServices('commands', this.spec('commands'));
  }

  /** Tools such as lint-staged find git's folder by themselves and write to it, so here it is writable. */
  openForHooks(): Promise<Sandbox> {
    const { viewDir, hooksDir } = this.parts.checkout;
    const spec = this.spec('hooks');
    return this.withServices('hooks', {
      ...spec,
      readable: [...spec.readable.filter((path) => path !== viewDir), hooksDir],
      writable: [...spec.writable, viewDir],
    });
  }

  async endHooks(): Promise<void> {
    await closeSandbox(sandboxDir(this.parts.jobsDir, 'hooks'), this.parts.epoch);
    await this.dropDatabase('hooks');
  }

  async setup(command: string, signal: AbortSignal): Promise<CommandResult> {
    signal.throwIfAborted();
    const spec = this.networkSpec('setup');
    await endEarlier(spec);
    const sandbox = await openSandbox(spec);
    try {
      const result = await sandbox.run({ command, timeoutMs: this.timeoutMs, signal });
      if (result.ending === 'lost' || result.ending === 'stopped') throw new Error('The setup command was cut off.');
      return result;
    } finally {
      await sandbox.close();
    }
  }

  /** An install whose wait is abandoned goes on, for a retry to find by its id. */
  async install(command: { id: string; command: string; signal?: AbortSignal }): Promise<CommandResult> {
    const purpose = `install-${createHash('sha256').update(command.id).digest('hex').slice(0, 12)}`;
    const sandbox = await openSandbox(this.networkSpec(purpose));
    try {
      const result = await sandbox.run({ ...command, timeoutMs: this.timeoutMs });
      await sandbox.close();
      return result;
    } finally {
      sandbox.detach();
    }
  }

  async stop(): Promise<void> {
    const { jobsDir, epoch, checkout } = this.parts;
    await closeSandboxesUnder(jobsDir, epoch);
    if (checkout.fence.superseded) return;
    await Promise.all([this.dropDatabase('commands'), this.dropDatabase('hooks')]);
  }

  private async withServices(purpose: Purpose, spec: SandboxSpec): Promise<Sandbox> {
    const { commands, home, site } = this.parts;
    if (!commands.services?.includes('postgres')) return openSandbox(spec);
    const { record, dataDir } = this.databasePlaces(purpose);
    let database = await readRecord<Database>(record);
    if (!database) {
      // A supervisor keeps the variables that it started with, and one that is there lacks this database's URL.
      await endEarlier(spec);
      database = await planDatabase(home, site.env);
      await writeAtomically(record, JSON.stringify(database));
    }
    const sandbox = await openSandbox({
      ...spec,
      env: { ...spec.env, DATABASE_URL: databaseUrl(database) },
      readable: [...spec.readable, ...databasePaths(database)],
    });
    try {
      await startDatabase(sandbox, database, dataDir);
      return sandbox;
    } catch (error) {
      sandbox.detach();
      // The port may have been taken in the meantime, so the next attempt chooses again.
      if (error instanceof DatabaseFailure) await rm(record, { force: true });
      throw error;
    }
  }

  private databasePlaces(purpose: Purpose): { record: string; dataDir: string } {
    const { root, scratchDir } = this.parts.checkout;
    return { record: join(root, `postgres-${purpose}.json`), dataDir: join(scratchDir, `postgres-${purpose}`) };
  }

  private async dropDatabase(purpose: Purpose): Promise<void> {
    const { record, dataDir } = this.databasePlaces(purpose);
    await rm(record, { force: true });
    await removeFolder(dataDir);
  }

  private networkSpec(purpose: string): SandboxSpec {
    const spec = this.spec(purpose);
    const network = spec.network === 'host' ? 'host' : 'setup';
    return { ...spec, network, env: { ...spec.env, ...this.parts.supplies.setupEnv } };
  }

  private spec(purpose: string): SandboxSpec {
    const { site, home, supplies, checkout, jobsDir, epoch, tied } = this.parts;
    return {
      dir: checkout.dir,
      stateDir: sandboxDir(jobsDir, purpose),
      ...site.config.sandbox,
      env: workspaceEnv(checkout, this.parts.commands, supplies.env),
      searchPaths: toolsetPaths(site.config, site.env),
      readable: [checkout.viewDir, ...borrowedPaths(checkout.clone)],
      writable: [checkout.scratchDir],
      // Septet may be installed among the toolchains, and its evaluation tasks hold their hidden tests.
      hidden: [home.dir, site.dir, builtFile('../eval'), ...(isGitUrl(site.source) ? [] : [site.source])],
      secrets: supplies.secrets,
      epoch,
      tied,
    };
  }
}

/** Goes through the sandbox's own fence, so that an attempt can end only what came before it. */
async function endEarlier(spec: SandboxSpec): Promise<void> {
  if (existsSync(spec.stateDir)) await (await openSandbox(spec)).close();
}
